#include <algorithm>

#include "datatype/fields.h"

namespace perfsift::datatype {

using typeinfo::Member;

// The pointers that share one word of a type: several only in a union. Numbers there do not count, since
// the answer matters only if the word is used as an address.
struct Fields::Pointers {
  std::vector<View> targets;
  View companion;  // a second object that a library keeps beside the target, if it has a type
  bool has_void = false;
  bool is_virtual_table = false;
};

void Fields::find_pointers(const Type& type, uint64_t offset, Pointers& found) {
  const auto add = [&](const Type& target) {
    const auto is_target = [&](const View& known) { return types_.same(*known.type, target); };
    if (target.kind == Type::Kind::Void)
      found.has_void = true;
    else if (std::ranges::none_of(found.targets, is_target))
      found.targets.push_back({.type = &target, .is_single = type.is_reference});
  };
  if (!take_step()) return;
  if (type.kind == Type::Kind::Pointer && offset == 0) add(*without_shells(&types_.target(type)));
  if (type.kind == Type::Kind::Array) find_pointers(*type.element, offset % type.element->size, found);
  if (!type.is_record()) return;

  const Type* erased = erased_element_of(types_, type);
  Pointers hidden;
  for (const Member& member : types_.members(type)) {
    if (!holds(member, type, offset)) continue;
    if (member.is_virtual_table_pointer())
      found.is_virtual_table = true;
    else
      find_pointers(*member.type, offset - member.offset, erased != nullptr ? hidden : found);
  }
  if (!hidden.targets.empty()) add(*erased);
  if (found.targets.size() != 1) return;
  const Type& target = *found.targets[0].type;
  if (const Type* bucket = bucket_of(types_, type))
    found.companion = {.type = bucket, .kind = View::Kind::Bucket};
  if (const Type* element = target.is_record() ? element_after_links(types_, type) : nullptr)
    found.companion = {element, -static_cast<int64_t>(target.size), 0, true};
}

const Type* Fields::without_shells(const Type* type) {
  if (!type->is_record() || !is_shell(*type) || !take_step()) return type;
  for (const Member& member : types_.members(*type))
    if (member.size == type->size && type->size != 0) return without_shells(member.type);
  return type;
}

// The type of the nodes that the links at `offset` of `type` lead to, if a container around them tells.
const Type* Fields::node_around(const Type& type, uint64_t offset, const Type& links) {
  start_query();
  for (const Type* part = &type; take_step();) {
    if (part->kind == Type::Kind::Array) {
      part = part->element;
      offset %= part->size;
      continue;
    }
    const auto [known, is_new] = nodes_.try_emplace(part);
    if (is_new) known->second = node_of(types_, *part);
    const Type* node = known->second;
    const std::vector<const Member*> members = choose(*part, offset, {.size = types_.pointer_size()});
    // A node's payload may be a container of other nodes.
    const bool is_in_payload = node == part && offset >= links.size;
    const Type* node_links = node != nullptr && !is_in_payload ? links_of_node(types_, *node) : nullptr;
    if (node_links != nullptr && node_links->name == links.name) return node;
    if (members.size() != 1) break;
    part = members[0]->type;
    offset -= members[0]->offset;
  }
  return nullptr;
}

const Pointee& Fields::pointee(const Type& type, uint64_t offset) {
  if (const auto known = pointees_.find(std::pair(&type, offset)); known != pointees_.end())
    return *known->second;
  Pointee& pointee = all_pointees_.emplace_back();
  pointees_[{&type, offset}] = &pointee;
  Pointers found;
  start_query();
  find_pointers(type, offset, found);

  if (found.targets.size() + (found.has_void ? 1 : 0) > 1) {
    pointee.why_not = Verdict::AmbiguousUnion;
    std::erase_if(found.targets, [](const View& view) { return view.type->kind == Type::Kind::Function; });
    for (View& view : found.targets) {
      view.kind = found.has_void ? View::Kind::UnionMemberBesideVoid : View::Kind::UnionMember;
      if (found.targets.size() <= most_views) pointee.add(view);
    }
  } else if (found.is_virtual_table || found.has_void) {
    pointee.why_not = found.has_void ? Verdict::UntypedPointer : Verdict::VirtualTable;
  } else if (!found.targets.empty()) {
    const View& target = found.targets[0];
    const Type* node = is_node_links(*target.type) ? node_around(type, offset, *target.type) : nullptr;
    pointee.why_not = Verdict::NoVariable;
    pointee.add(node != nullptr ? View{node} : target);
    if (node == nullptr && found.companion.type != nullptr) pointee.add(found.companion);
  }
  return pointee;
}

Pointee Fields::pointee(const FieldRef& field) {
  Pointee found = pointee(*field.type, field.offset);
  if (field.to_alternative != 0) {
    const Pointee& other = pointee(*field.type, field.offset + field.to_alternative);
    if (!std::ranges::equal(found.views(), other.views()) || found.why_not != other.why_not)
      return {Verdict::PathsDiffer};
  }
  if (found.count == 0) return found;
  View& view = found.all_views[0];
  const Referrer* earlier = field.type->is_record() ? nullptr : referrer_of(field.referrer);
  // The buckets of a hash table are an array of pointers to links.
  if (earlier != nullptr && earlier->record != nullptr && is_node_links(*view.type))
    if (const Type* node = node_around(*earlier->record, earlier->offset, *view.type)) view.type = node;
  if (!view.type->is_scalar()) return found;
  if (field.type->is_record())
    view.referrer = id_of({field.type, field.offset});
  else if (!field.variable.empty())
    view.referrer = id_of({.variable = field.variable});
  else if (earlier != nullptr)
    view.referrer = id_of({earlier->record, earlier->offset, earlier->variable, earlier->indirections + 1});
  return found;
}

ReferrerId Fields::id_of(const Referrer& referrer) {
  constexpr size_t most_referrers = 1024;
  const auto index = static_cast<size_t>(std::ranges::find(referrers_, referrer) - referrers_.begin());
  if (index == most_referrers) return ReferrerId::None;
  if (index == referrers_.size()) referrers_.push_back(referrer);
  return ReferrerId(index + 1);
}

bool Fields::extends(const Type& outer, const Type& header) {
  const std::span<const Member> prefix = types_.members(header);
  const std::span<const Member> members = types_.members(outer);
  const auto is_same = [](const Member& a, const Member& b) {
    return !a.name.empty() && a.name == b.name && a.offset == b.offset && a.size == b.size;
  };
  return prefix.size() > 1 && members.size() > prefix.size() &&
         std::ranges::equal(prefix, members.first(prefix.size()), is_same);
}

std::span<const View> Fields::enclosing_records(const Type& record) {
  constexpr size_t most_records = 48;
  if (const auto known = enclosing_.find(&record); known != enclosing_.end()) return known->second;
  std::vector<View> found{{.type = &record, .is_single = true}};
  for (size_t next = 0; next < found.size() && found.size() <= most_records; ++next) {
    const View inner = found[next];
    const auto add = [&](const Type* outer, uint64_t offset) {
      const View view{outer, inner.offset + static_cast<int64_t>(offset), 0, true};
      if (std::ranges::count(found, view) == 0) found.push_back(view);
    };
    for (const Type* outer : types_.records_around(*inner.type)) {
      if (found.size() > most_records) break;
      if (extends(*outer, *inner.type)) add(outer, 0);
      for (const Member& member : types_.members(*outer))
        if (member.type->size == inner.type->size && types_.same(*member.type, *inner.type))
          add(outer, member.offset);
    }
  }
  found.erase(found.begin(), found.size() > most_records ? found.end() : found.begin() + 1);
  return enclosing_[&record] = std::move(found);
}

}  // namespace perfsift::datatype
