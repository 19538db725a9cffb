#include "datatype/values.h"

#include <algorithm>
#include <numeric>

#include "datatype/libraries.h"

namespace perfsift::datatype {
namespace {

using Kind = AbstractValue::Kind;

uint64_t magnitude(int64_t number) {
  return number < 0 ? -static_cast<uint64_t>(number) : static_cast<uint64_t>(number);
}

// Anything is a multiple of 1, so that stands in for what is too large.
uint32_t common_stride(uint64_t a, uint64_t b) {
  const uint64_t stride = std::gcd(a, b);
  return stride <= INT32_MAX ? static_cast<uint32_t>(stride) : 1;
}

// Whether a loop with this step goes from one object of the type to another.
bool walks_over(const View& view, uint32_t step) {
  return step != 0 && view.type->size != 0 && step % view.type->size == 0;
}

// What holds for an address that has one of two views of the same type.
View join_views(const View& one, const View& other) {
  const uint64_t apart = magnitude(gap(one.offset, other.offset));
  View joined{one.type,
              std::min(one.offset, other.offset),
              common_stride(common_stride(one.stride, other.stride), apart),
              apart == 0 ? one.is_single && other.is_single : one.is_single || other.is_single,
              std::max(one.kind, other.kind),
              one.referrer == other.referrer ? one.referrer : ReferrerId::None};
  if (joined.kind > View::Kind::TwoFields) return joined;
  const auto is_one_of_two = [&](const View& view) {
    const uint64_t from_first = magnitude(gap(joined.offset, view.offset));
    if (view.stride == 0) return from_first == 0 || from_first == joined.stride;
    return view.kind == View::Kind::TwoFields && from_first == 0 && view.stride == joined.stride;
  };
  const bool has_two = joined.stride != 0 && is_one_of_two(one) && is_one_of_two(other);
  joined.kind = has_two ? View::Kind::TwoFields : View::Kind::Plain;
  return joined;
}

uint32_t multiple_of(const AbstractValue& facts) { return facts.kind == Kind::Number ? facts.multiple : 1; }

}  // namespace

size_t hash_value(const AbstractValue& facts) {
  uint64_t hash =
      hash_mix(uint64_t{facts.multiple} << 32 | facts.step,
               static_cast<uint64_t>(facts.kind) << 24 | static_cast<uint64_t>(facts.why_not) << 16);
  hash = hash_mix(hash, uint64_t{facts.largest_stride} << 32 | static_cast<uint64_t>(facts.root));
  for (const View& view : facts.views())
    hash = hash_mix(hash_mix(hash, reinterpret_cast<uintptr_t>(view.type)),
                    static_cast<uint64_t>(view.offset) << 20 ^ view.stride);
  return hash;
}

Values::Values(Fields& fields, Statics& statics) : fields_(fields), statics_(statics) {
  table_.intern({.kind = Kind::Number, .why_not = Verdict::FromNumber});  // of constants
  any_number_ = table_.intern({.kind = Kind::Number, .why_not = Verdict::FromNumber, .multiple = 1});
  stack_ = table_.intern({.kind = Kind::Stack, .why_not = Verdict::Stack});
  image_ = table_.intern({.kind = Kind::Static});
}

Value Values::make(ValueNumber base, const AbstractValue& facts, int64_t distance) {
  return {base, table_.intern(facts), distance};
}

Value Values::start_of(isa::Space space) {
  switch (space) {
    case isa::Space::Image: return {ValueNumber::Image, image_};
    case isa::Space::Thread:
      return make(ValueNumber::Thread, {.kind = Kind::ThreadLocal}, statics_.thread_pointer_offset());
    case isa::Space::Cpu: return make(ValueNumber::Cpu, {.kind = Kind::PerCpu});
    case isa::Space::Task:
    case isa::Space::Plain: break;
  }
  return {};
}

Value Values::number(ValueNumber result, uint64_t multiple) {
  if (multiple <= 1) return {result, any_number_};
  return make(result,
              {.kind = Kind::Number, .why_not = Verdict::FromNumber, .multiple = common_stride(multiple, 0)});
}

Values::Scaled Values::as_scaled(Value value) const {
  const AbstractValue& facts = (*this)[value];
  if (facts.times == 0) return {value.base, 1, multiple_of(facts), facts.largest_stride};
  return {facts.root, facts.times, std::max<uint64_t>(facts.multiple / magnitude(facts.times), 1),
          facts.largest_stride / magnitude(facts.times)};
}

Value Values::scaled(Scaled term, ValueNumber result) {
  if (magnitude(term.times) > INT32_MAX) return number(result);
  return make(result, {.kind = Kind::Number,
                       .why_not = Verdict::FromNumber,
                       .multiple = common_stride(term.root_multiple * magnitude(term.times), 0),
                       .root = term.root,
                       .times = static_cast<int32_t>(term.times),
                       .largest_stride = common_stride(term.root_stride * magnitude(term.times), 0)});
}

Value Values::opaque(ValueNumber result, Verdict why_not) {
  Id<AbstractValue>& facts = opaque_[static_cast<size_t>(why_not)];
  if (!facts) facts = table_.intern({.why_not = why_not});
  return {result, facts};
}

Value Values::stack(ValueNumber result) { return {result, stack_}; }

Value Values::pointer(ValueNumber result, const Pointee& pointee) {
  for (const View& view : pointee.views())
    if (view.kind == View::Kind::Bucket) bucket_ = view.type;
  if (pointee.count != 0)
    return make(result,
                {.why_not = pointee.why_not, .view_count = pointee.count, .all_views = pointee.all_views});
  return pointee.why_not == Verdict::FromNumber ? number(result) : opaque(result, pointee.why_not);
}

void Values::add_view(AbstractValue& facts, View view) {
  auto& views = facts.all_views;
  if (facts.view_count > 0 && view.is_certain() != facts.has_certain_view()) {
    if (!view.is_certain()) return;
    facts.view_count = 0;
    views = {};
  }
  const auto is_same_object = [&](const View& known) {
    return known.offset == view.offset && fields_.types().same(*known.type, *view.type);
  };
  for (View& known : std::span(views).first(facts.view_count)) {
    if (!is_same_object(known)) continue;
    known.is_single = known.is_single && view.is_single;
    if (known.referrer == ReferrerId::None) known.referrer = view.referrer;
    if (walks_over(known, known.stride)) return;
    known.stride = view.stride;
    known.kind = view.kind;
    return;
  }
  size_t place = facts.view_count;
  if (place < views.size()) {
    ++facts.view_count;
  } else {
    // The smallest is most likely a part of another.
    place = static_cast<size_t>(
        std::ranges::min_element(views, {}, [](const View& known) { return known.type->size; }) -
        views.begin());
    if (view.type->size < views[place].type->size) return;
  }
  std::shift_right(views.begin(), views.begin() + static_cast<ptrdiff_t>(place) + 1, 1);
  views[0] = view;
}

Value Values::with_view(Value value, View view) {
  if (view.kind == View::Kind::Bucket) bucket_ = view.type;
  view = view.shifted(gap(value.distance, 0));
  const AbstractValue& known = table_[value.facts];
  const auto is_known = [&](View other) {
    if (other.referrer != ReferrerId::None) other.referrer = view.referrer;
    return other == view;
  };
  if (value.is_constant() || std::ranges::any_of(known.views(), is_known)) return value;
  AbstractValue facts = known;
  if (walks_over(view, facts.step))
    view = {view.type, view.offset, facts.step, false, view.kind, view.referrer};
  add_view(facts, view);
  return make(value.base, facts, value.distance);
}

Value Values::without_view(Value value, const Type& type) {
  AbstractValue facts = table_[value.facts];
  const std::span views = std::span(facts.all_views).first(facts.view_count);
  const auto dropped =
      std::ranges::remove_if(views, [&](const View& view) { return fields_.types().same(*view.type, type); });
  if (dropped.empty()) return value;
  std::ranges::fill(dropped, View());
  facts.view_count = static_cast<uint8_t>(views.size() - dropped.size());
  if (facts.view_count == 0 && facts.kind == Kind::Opaque) facts.why_not = Verdict::UntypedPointer;
  return make(value.base, facts, value.distance);
}

Value Values::only_view(Value value, View view) {
  AbstractValue facts = table_[value.facts];
  facts.view_count = 1;
  facts.all_views = {view};
  return make(value.base, facts, value.distance);
}

Value Values::indexed(Value address, uint32_t stride, uint32_t largest_stride, int64_t distance,
                      ValueNumber result) {
  AbstractValue facts = table_[address.facts];
  if (facts.is_fixed()) facts.multiple = common_stride(facts.multiple, stride);
  facts.step = 0;
  facts.largest_stride = std::max({facts.largest_stride, stride, largest_stride});
  for (View& view : std::span(facts.all_views).first(facts.view_count)) {
    view.stride = common_stride(view.stride, stride);
    if (view.kind == View::Kind::TwoFields) view.kind = View::Kind::Plain;
  }
  return make(result, facts, address.distance).plus(distance);
}

Value Values::sum(Value a, Value b, ValueNumber result) {
  if (b.is_constant()) return a.plus(b.distance);
  if (a.is_constant()) return b.plus(a.distance);
  // A thread's or a CPU's base turns the address of a variable into that of its own copy.
  const auto is_base = [](const Value& value) {
    return value.base == ValueNumber::Thread || value.base == ValueNumber::Cpu;
  };
  if (is_base(b) || (!is_base(a) && (*this)[b].is_address())) std::swap(a, b);
  const AbstractValue& first = (*this)[a];
  const AbstractValue& second = (*this)[b];
  if (is_base(a)) {
    const int64_t offset =
        a.base == ValueNumber::Thread ? gap(statics_.thread_pointer_offset(), a.distance) : a.distance;
    if (second.is_address())
      return Value{b.base == ValueNumber::Image ? b.base : result, b.facts, b.distance}.plus(offset);
    // A small offset is that of a field, behind a pointer that is not known.
    if (second.kind != Kind::Number || (second.multiple == 1 && offset >= 0 && offset < 4096))
      return opaque(result, second.why_not);
  }
  if (second.is_address() || first.kind == Kind::Difference || second.kind == Kind::Difference)
    return opaque(result, Verdict::FromNumber);
  if (first.is_address()) {
    // a[i - 1] is as much in its array as a[i].
    const uint32_t stride = multiple_of(second);
    const bool steps_back = b.distance < 0 && stride > 1 && magnitude(b.distance) % stride == 0;
    return indexed(a, stride, second.largest_stride, steps_back ? 0 : b.distance, result);
  }
  if (const Scaled one = as_scaled(a), other = as_scaled(b);
      one.root == other.root && one.times + other.times != 0)
    return scaled({one.root, one.times + other.times, one.root_multiple}, result)
        .plus(a.distance)
        .plus(b.distance);
  AbstractValue total{.why_not = first.kind == Kind::Number ? second.why_not : first.why_not,
                      .largest_stride = std::max(
                          {first.largest_stride, second.largest_stride, first.multiple, second.multiple})};
  if (first.kind != Kind::Number || second.kind != Kind::Number) return make(result, total);
  total.kind = Kind::Number;
  total.multiple = std::max(common_stride(first.multiple, second.multiple), 1U);
  return make(result, total, a.distance).plus(b.distance);
}

Value Values::difference(Value a, Value b, ValueNumber result) {
  if (a.base == b.base) return constant(gap(b.distance, a.distance));
  const AbstractValue& first = (*this)[a];
  const AbstractValue& second = (*this)[b];
  if (!first.is_address() && !second.is_address() && as_scaled(a).root == as_scaled(b).root)
    return sum(a, product(b, -1, result), result);
  if (!second.is_address() && (second.kind == Kind::Number || !first.is_address()))
    return sum(a, second.kind == Kind::Number ? product(b, -1, result) : opaque(result, second.why_not),
               result);
  for (const View& one : first.views())
    for (const View& other : second.views())
      if (gap(one.shifted(a.distance).offset, other.shifted(b.distance).offset) %
                  static_cast<int64_t>(std::max<uint64_t>(one.type->size, 1)) ==
              0 &&
          fields_.types().same(*one.type, *other.type))
        return number(result, one.type->size);
  return make(result, {.kind = Kind::Difference, .why_not = Verdict::FromNumber});
}

Value Values::product(Value value, int64_t factor, ValueNumber result) {
  if (factor == 1) return value;
  const auto distance =
      static_cast<int64_t>(static_cast<uint64_t>(value.distance) * static_cast<uint64_t>(factor));
  if (value.is_constant() || factor == 0) return constant(distance);
  if ((*this)[value].is_address() || magnitude(factor) > INT32_MAX) return number(result, magnitude(factor));
  Scaled term = as_scaled(value);
  term.times *= factor;
  return scaled(term, result).plus(distance);
}

Value Values::narrowed(Value value, ValueNumber result) {
  const AbstractValue& facts = (*this)[value];
  if (value.is_constant() || value.base == ValueNumber::Image) return value;
  if (facts.is_address()) return number(result);
  return facts.kind == Kind::Number ? value : number(result).plus(value.distance);
}

Value Values::masked(Value value, int64_t mask, ValueNumber result) {
  if (value.is_constant()) return constant(value.distance & mask);
  const AbstractValue& facts = (*this)[value];
  if (facts.kind == Kind::Stack && mask < 0) return stack(result);
  // Pointers keep flags in their low bits.
  const bool clears_flags = mask == -2 || mask == -4 || mask == -8;
  if (clears_flags && facts.has_certain_view()) return make(result, own_views(value));
  const uint64_t lowest_bit = static_cast<uint64_t>(mask) & -static_cast<uint64_t>(mask);
  return number(result, lowest_bit);
}

StaticView Values::variable_at(Value address) {
  const AbstractValue& facts = (*this)[address];
  const auto offset = static_cast<uint64_t>(address.distance);
  StaticView found =
      facts.kind == Kind::ThreadLocal ? statics_.thread_local_at(offset) : statics_.at(ElfAddress(offset));
  found.view.stride = facts.multiple;
  return found;
}

AbstractValue Values::own_views(Value value) {
  AbstractValue facts = (*this)[value];
  for (View& view : std::span(facts.all_views).first(facts.view_count)) view = view.shifted(value.distance);
  if (facts.is_fixed()) {
    const StaticView variable = variable_at(value);
    if (variable.view.type != nullptr) add_view(facts, variable.view);
    facts.why_not = variable.why_not;
  }
  if (facts.kind != Kind::Stack) facts.kind = Kind::Opaque;
  facts.multiple = facts.step = 0;
  facts.times = 0;
  return facts;
}

AbstractValue Values::common_views(const AbstractValue& a, const AbstractValue& b) {
  AbstractValue common{.kind = a.kind == b.kind ? a.kind : Kind::Opaque,
                       .why_not = a.view_count == 0 ? a.why_not : b.why_not,
                       .largest_stride = std::max(a.largest_stride, b.largest_stride)};
  if (common.why_not == Verdict::Stack && common.kind != Kind::Stack) common.why_not = Verdict::PathsDiffer;
  // A container's head has links and no payload, and counts as one of its nodes.
  const auto is_node_or_head = [&](const View& node, const View& head) {
    const Type* links =
        node.stride == 0 && head.stride == 0 ? links_of_node(fields_.types(), *node.type) : nullptr;
    return links != nullptr && links_of_node(fields_.types(), *head.type) == nullptr &&
           fields_.contains(*head.type, gap(node.offset, head.offset), *links);
  };
  for (size_t index = a.view_count; index-- > 0;) {
    const View& one = a.all_views[index];
    std::optional<View> nearby;
    for (const View& other : b.views()) {
      const uint32_t stride = common_stride(one.stride, other.stride);
      const int64_t apart = gap(one.offset, other.offset);
      // The smaller of two objects is what both addresses are known to point at.
      const auto add_smaller = [&](const View& part) {
        const View::Kind kind = std::max(one.kind, other.kind);
        add_view(common, {part.type, part.offset, stride, part.is_single,
                          kind == View::Kind::TwoFields ? View::Kind::Plain : kind, part.referrer});
      };
      if (fields_.types().same(*one.type, *other.type)) {
        if (!nearby || apart == 0) nearby = join_views(one, other);
      } else if (is_node_or_head(one, other)) {
        add_view(common, one);
      } else if (is_node_or_head(other, one)) {
        add_view(common, other);
      } else if (fields_.contains(*other.type, apart, *one.type)) {
        add_smaller(one);
      } else if (fields_.contains(*one.type, gap(other.offset, one.offset), *other.type)) {
        add_smaller(other);
      }
    }
    if (nearby) add_view(common, *nearby);
  }
  if (common.view_count == 0 && a.view_count > 0 && b.view_count > 0) common.why_not = Verdict::PathsDiffer;
  return common;
}

Value Values::either(Value a, Value b, ValueNumber result) {
  if (a == b) return a;
  const AbstractValue& first = (*this)[a];
  const AbstractValue& second = (*this)[b];
  if (a.is_copy_of(b)) {
    Id<AbstractValue>& known = joins_of_copies_[pair_of(a.facts, b.facts)];
    if (known) return {a.base, known, a.distance};
    AbstractValue common = common_views(first, second);
    common.multiple = common_stride(first.multiple, second.multiple);
    common.step = common_stride(first.step, second.step);
    known = table_.intern(common);
    return {a.base, known, a.distance};
  }
  if (first.kind == Kind::Number && second.kind == Kind::Number && !first.is_address() &&
      !second.is_address()) {
    const uint32_t multiple =
        common_stride(common_stride(first.multiple, second.multiple), magnitude(gap(a.distance, b.distance)));
    return number(result, multiple).plus(multiple > 1 ? std::min(a.distance, b.distance) : 0);
  }
  // Null and error codes are never followed.
  if (a.is_constant()) return {result, b.facts, b.distance};
  if (b.is_constant()) return {result, a.facts, a.distance};
  if (a.facts == opaque_[static_cast<size_t>(first.why_not)] && first.why_not != Verdict::Stack &&
      second.largest_stride == 0)
    return {result, a.facts};
  Id<AbstractValue>& known = joins_[{pair_of(a.facts, b.facts), {a.distance, b.distance}}];
  if (!known) known = table_.intern(common_views(own_views(a), own_views(b)));
  return {result, known};
}

Value Values::advanced(Value start, int64_t step, ValueNumber result) {
  const uint32_t stride = common_stride(magnitude(step), 0);
  AbstractValue facts = (*this)[indexed(start, stride, 0, 0, result)];
  if (facts.kind == Kind::Number) facts.multiple = common_stride(facts.multiple, stride);
  facts.step = stride;
  facts.times = 0;
  for (View& view : std::span(facts.all_views).first(facts.view_count))
    view.is_single = view.is_single && !walks_over(view, stride);
  return make(result, facts, start.distance);
}

// The answer is the one member of the union whose target has a field of exactly the access's shape.
FieldRef Values::locate_in_union(Value address, const isa::MemoryAccess& access) {
  FieldRef found{Verdict::AmbiguousUnion};
  for (const View& member : (*this)[address].views()) {
    const View view = member.shifted(address.distance);
    // Most casts of a void pointer start with a word, and so do most structs.
    if (view.kind == View::Kind::UnionMemberBesideVoid && (view.offset == 0 || !view.type->is_record()))
      continue;
    const FieldRef field = fields_.locate(view, access, statics_.unit_relies_on_others());
    if (field.verdict == Verdict::OnlyDeclared) return {Verdict::AmbiguousUnion};
    if (field.fit != FieldRef::Fit::Exact &&
        (field.fit != FieldRef::Fit::Scalar || field.type->size != access.size))
      continue;
    if (found) return {Verdict::AmbiguousUnion};
    found = field;
  }
  return found;
}

// A table that is being built is only a pointer to bytes. Steps back from it by the size of a bucket show
// what it is.
FieldRef Values::locate_bucket(Value address, const isa::MemoryAccess& access) {
  const AbstractValue& facts = (*this)[address];
  const auto is_bytes = [](const View& view) { return view.type->size == 1; };
  if (facts.largest_stride != bucket_->size || address.distance >= 0 || !facts.has_certain_view() ||
      !std::ranges::all_of(facts.views(), is_bytes))
    return {};
  return fields_.locate({bucket_, address.distance, facts.largest_stride, false, View::Kind::Bucket}, access,
                        false);
}

FieldRef Values::locate(Value address, const isa::MemoryAccess& access) {
  const AbstractValue& facts = (*this)[address];
  const bool seeks_definitions = statics_.unit_relies_on_others();
  FieldRef best{facts.why_not};
  if (facts.is_fixed()) {
    const StaticView variable = variable_at(address);
    best = variable.view.type != nullptr ? fields_.locate(variable.view, access, seeks_definitions)
                                         : FieldRef{variable.why_not};
    best.variable = variable.name;
    if (best || facts.multiple == 0) return best;
  }
  if (facts.view_count > 0 && !facts.has_certain_view()) return locate_in_union(address, access);
  if (const FieldRef bucket =
          bucket_ != nullptr && bucket_->size > 1 ? locate_bucket(address, access) : FieldRef())
    return bucket;
  for (const View& view : facts.views()) {
    const FieldRef field =
        fields_.locate(view.shifted(address.distance), access, seeks_definitions, facts.largest_stride);
    if (fields_.is_better(field, best) || (!best && &view == facts.views().data()))
      best = field;
    else if (field.fit == best.fit && field.fit >= FieldRef::Fit::Partial &&
             !fields_.is_better(best, field) && !fields_.types().same(*field.type, *best.type))
      best.is_contested = true;
  }
  return !best && facts.kind == Kind::Stack ? FieldRef{Verdict::Stack} : best;
}

}  // namespace perfsift::datatype
