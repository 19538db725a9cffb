#include "datatype/evidence.h"

#include <algorithm>

#include "datatype/arguments.h"

namespace perfsift::datatype {
namespace {

bool is_only_links(const Type& record, typeinfo::Types& types) {
  return std::ranges::all_of(types.members(record), [&](const typeinfo::Member& member) {
    return member.type->kind == Type::Kind::Pointer && types.same(types.target(*member.type), record);
  });
}

}  // namespace

const Evidence::Call* Evidence::call_at(size_t index) const {
  const auto found = calls_.find(index);
  return found != calls_.end() ? &found->second : nullptr;
}

void Evidence::index_by_value() {
  as_address_.clear();
  as_argument_.clear();
  const auto add = [&](std::vector<ValueUse>& uses, Value value, size_t index) {
    if (value.base >= ValueNumber::FirstFree && values_[value].kind != AbstractValue::Kind::Stack)
      uses.push_back({value.base, static_cast<uint32_t>(index)});
  };
  for (size_t index = 0; index < accesses_.size(); ++index) add(as_address_, accesses_[index].address, index);
  for (const auto& [index, call] : calls_)
    if (call.prototype != nullptr)
      for (const Value& argument : call.arguments) add(as_argument_, argument, index);
  for (auto* uses : {&as_address_, &as_argument_})
    std::ranges::sort(*uses, {},
                      [](ValueUse use) { return static_cast<uint64_t>(use.value) << 32 | use.index; });
  std::ranges::stable_sort(variables_, {}, &VariableUse::value);
}

std::span<const Evidence::ValueUse> Evidence::uses_of(const std::vector<ValueUse>& uses, ValueNumber value) {
  return std::ranges::equal_range(uses, value, {}, &ValueUse::value);
}

// The limit bounds the work for a pointer that a long function uses throughout.
std::span<const Evidence::ValueUse> Evidence::first_accesses_through(ValueNumber value) const {
  constexpr size_t most_uses = 64;
  const std::span<const ValueUse> uses = uses_of(as_address_, value);
  return uses.first(std::min(uses.size(), most_uses));
}

// A parameter that points at void gives a view without a type.
std::vector<Evidence::VariableUse> Evidence::views_as_argument(ValueNumber value) {
  constexpr size_t most_calls = 8;
  const isa::CallingConvention& convention = graph_.arch().calling_convention();
  const std::span<const ValueUse> uses = uses_of(as_argument_, value);
  std::vector<VariableUse> found;
  for (const ValueUse& use : uses.first(std::min(uses.size(), most_calls))) {
    const Call& call = calls_.at(use.index);
    const std::vector<RegisterParameter> parameters =
        register_parameters(*call.prototype, fields_.types(), convention);
    for (size_t place = 0; place < std::min(parameters.size(), most_arguments); ++place) {
      const Value argument = call.arguments[place];
      if (argument.base != value || parameters[place].type->kind != Type::Kind::Pointer) continue;
      const Type& target = fields_.types().target(*parameters[place].type);
      found.push_back(
          {value, use.index, {target.is_record() ? &target : nullptr, gap(argument.distance, 0), 0, true}});
    }
  }
  return found;
}

bool Evidence::loads_pointer(size_t index) {
  const ValueNumber loaded = accesses_[index].loaded;
  return loaded != ValueNumber::Zero &&
         (pointers_.contains(loaded) || !uses_of(as_address_, loaded).empty() ||
          std::ranges::binary_search(variables_, loaded, {}, &VariableUse::value) ||
          !views_as_argument(loaded).empty());
}

std::optional<Value> Evidence::refine(size_t index, const FieldRef& found) {
  if (found) return is_node_links(*found.type) ? as_node(index, found) : without_misfits(index);
  const std::optional<Value> described = with_later_views(index);
  return described ? described : with_cast(index);
}

// If the access and a variable or a call are on one path, what that says of the value holds for the access.
std::optional<Value> Evidence::with_later_views(size_t index) {
  const Value address = address_at(index);
  std::optional<Value> best;
  FieldRef best_field;
  bool has_conflict = false;
  const auto consider = [&](const VariableUse& use, bool is_call) {
    const Value known = values_.with_view({address.base, address.facts}, use.view).plus(address.distance);
    const FieldRef field = values_.locate(known, access_at(index));
    if (!field || (is_call && field.fit != FieldRef::Fit::Exact)) return;
    if (!graph_.leads_to(index, use.index) && !(is_call && graph_.leads_to(use.index, index))) return;
    if (!best || fields_.is_better(field, best_field)) {
      best = known;
      best_field = field;
    } else if (!fields_.is_better(best_field, field)) {
      // Different paths may cast one pointer to different types.
      has_conflict = has_conflict || field.type != best_field.type || field.offset != best_field.offset;
    }
  };
  for (const VariableUse& use : std::ranges::equal_range(variables_, address.base, {}, &VariableUse::value))
    consider(use, false);
  if (!best)
    for (const VariableUse& use : views_as_argument(address.base))
      if (use.view.type != nullptr) consider(use, true);
  return has_conflict ? std::nullopt : best;
}

// Whether, with this view of its value number, an access is exactly a field that suits what becomes of it.
bool Evidence::suits_cast(View view, size_t index) {
  const FieldRef field = fields_.locate(view.shifted(address_at(index).distance), access_at(index), false);
  if (field.fit != FieldRef::Fit::Exact) return false;
  const Pointee& pointee = fields_.pointee(*field.type, field.offset);
  if (pointee.why_not == Verdict::FromNumber && loads_pointer(index)) return false;
  const auto stride = strides_.find(accesses_[index].loaded);
  if (stride == strides_.end()) return true;
  const auto suits_stride = [&](const View& target) {
    return target.type->size == 0 || stride->second % target.type->size == 0;
  };
  // A number that is added to a scaled index is an address, whatever its declared type.
  return pointee.why_not != Verdict::FromNumber &&
         (pointee.count == 0 || std::ranges::any_of(pointee.views(), suits_stride));
}

std::optional<Value> Evidence::with_cast(size_t index) {
  const Value address = address_at(index);
  const AbstractValue facts = values_[address];
  const std::span<const ValueUse> uses = first_accesses_through(address.base);
  if (facts.view_count == 0 || uses.empty()) return std::nullopt;
  // Those that run only together with this access go through the same cast, or through a compatible one.
  std::vector<size_t> accesses{index};
  for (const ValueUse& use : uses)
    if (access_at(use.index).is_integer &&
        (graph_.always_precedes(use.index, index) || graph_.always_precedes(index, use.index)))
      accesses.push_back(use.index);

  std::vector<View> fitting;
  for (const View& declared : facts.views()) {
    if (declared.type->kind != Type::Kind::Struct || declared.stride != 0 || declared.type->size <= 1)
      continue;
    const auto suits_all = [&](const View& view) {
      return std::ranges::all_of(accesses, [&](size_t access) {
        return suits_cast(view, access) ||
               (access != index &&
                fields_.locate(declared.shifted(address_at(access).distance), access_at(access), false));
      });
    };
    // The next element of an array explains the accesses without any cast. But what lies before a list's
    // links is the struct that holds them.
    const bool is_before_links =
        declared.shifted(address.distance).offset < 0 && is_only_links(*declared.type, fields_.types());
    if (!is_before_links &&
        suits_all({declared.type, declared.offset, static_cast<uint32_t>(declared.type->size)}))
      return std::nullopt;
    for (const View& outer : fields_.enclosing_records(*declared.type))
      if (const View view = outer.shifted(declared.offset); suits_all(view)) fitting.push_back(view);
  }
  if (fitting.empty()) return std::nullopt;
  // Several may fit, if all the others are built on the smallest.
  const View smallest =
      *std::ranges::min_element(fitting, {}, [](const View& view) { return view.type->size; });
  const bool is_settled = std::ranges::all_of(fitting, [&](const View& view) {
    return fields_.contains(*view.type, gap(smallest.offset, view.offset), *smallest.type) ||
           (view.offset == smallest.offset && fields_.extends(*view.type, *smallest.type));
  });
  return is_settled ? std::optional(values_.only_view(address, smallest)) : std::nullopt;
}

std::optional<Value> Evidence::as_node(size_t index, const FieldRef& in_links) {
  const Value address = address_at(index);
  for (const ValueNumber value : {accesses_[index].loaded, address.base})
    for (const VariableUse& use : std::ranges::equal_range(variables_, value, {}, &VariableUse::value))
      if (const Type* own = links_of_node(fields_.types(), *use.view.type);
          own != nullptr && own->name == in_links.type->name)
        return values_.with_view(address, {use.view.type, static_cast<int64_t>(in_links.offset)});
  return std::nullopt;
}

std::optional<Value> Evidence::without_misfits(size_t index) {
  const Value address = address_at(index);
  const AbstractValue facts = values_[address];
  const std::span<const ValueUse> uses = first_accesses_through(address.base);
  std::optional<Value> best;
  FieldRef best_field;
  for (const View& view : facts.views()) {
    const auto field_at = [&](size_t access) {
      return fields_.locate(view.shifted(address_at(access).distance), access_at(access), false);
    };
    const FieldRef field = field_at(index);
    const bool fits_all =
        std::ranges::all_of(uses, [&](ValueUse use) { return static_cast<bool>(field_at(use.index)); });
    if (field.fit < FieldRef::Fit::Partial || !fits_all || !fields_.is_better(field, best_field)) continue;
    best = values_.only_view(address, view);
    best_field = field;
  }
  return best;
}

}  // namespace perfsift::datatype
