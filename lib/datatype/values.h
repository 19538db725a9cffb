#pragma once

// The values of the data-flow pass, and their arithmetic. flow.h explains the lattice.

#include "base/id.h"
#include "datatype/statics.h"

namespace perfsift::datatype {

// Names a run-time value that is not known: the result of one instruction, or what several paths bring to one
// block. Two registers with the same value number hold the same bits. The first four stand for zero, the
// binary's load address, the thread pointer and the kernel's per-CPU base.
enum class ValueNumber : uint32_t { Zero, Image, Thread, Cpu, FirstFree };

// What is known of the value that a value number names.
struct AbstractValue {
  enum class Kind : uint8_t {
    Opaque,
    Number,      // a multiple of `multiple`
    Difference,  // between addresses of different types: adding it to one gives the other
    Stack,
    // These three count from a fixed place, give or take a multiple of `multiple`.
    Static,
    PerCpu,
    ThreadLocal,
  };

  std::span<const View> views() const { return std::span(all_views).first(view_count); }
  bool is_fixed() const { return kind >= Kind::Static; }
  bool has_certain_view() const { return view_count > 0 && all_views[0].is_certain(); }
  bool is_address() const { return has_certain_view() || kind >= Kind::Stack; }
  bool operator==(const AbstractValue&) const = default;

  Kind kind = Kind::Opaque;
  Verdict why_not = Verdict::NoVariable;  // the reason if there are no views
  uint8_t view_count = 0;
  uint32_t multiple = 0;
  uint32_t step = 0;  // by which a loop advances it
  // Compilers multiply by shifting and adding. Unless `times` is 0, the number is `root` times that.
  ValueNumber root = ValueNumber::Zero;
  int32_t times = 0;
  uint32_t largest_stride = 0;             // of the indexes and loops that went into it
  std::array<View, most_views> all_views;  // the latest first; all certain, or all members of a union
};
size_t hash_value(const AbstractValue& facts);

// The value named `base`, plus `distance`. The facts are about the base, so all copies share them.
struct Value {
  ValueNumber base = ValueNumber::Zero;
  Id<AbstractValue> facts{0};
  int64_t distance = 0;

  bool is_constant() const { return base == ValueNumber::Zero; }
  bool is_copy_of(const Value& other) const { return base == other.base && distance == other.distance; }
  Value plus(int64_t more) const { return {base, facts, wrapping_sum(distance, more)}; }
  bool operator==(const Value&) const = default;
};

// The arithmetic of values in one function. `result` is the value number to use if the answer needs a new
// one.
class Values {
 public:
  Values(Fields& fields, Statics& statics);

  const AbstractValue& operator[](const Value& value) const { return table_[value.facts]; }

  static Value constant(int64_t number) { return Value().plus(number); }
  Value start_of(isa::Space space);
  Value number(ValueNumber result, uint64_t multiple = 1);
  Value opaque(ValueNumber result, Verdict why_not);
  Value stack(ValueNumber result);
  Value pointer(ValueNumber result, const Pointee& pointee);
  // The same value, also known to have this view.
  Value with_view(Value value, View view);
  // The same value, no longer known to point into a `type`.
  Value without_view(Value value, const Type& type);
  // The same value, with no other view.
  Value only_view(Value value, View view);

  Value sum(Value a, Value b, ValueNumber result);
  Value difference(Value a, Value b, ValueNumber result);
  Value product(Value value, int64_t factor, ValueNumber result);
  Value narrowed(Value value, ValueNumber result);
  Value masked(Value value, int64_t mask, ValueNumber result);
  // The join of the lattice: one or the other.
  Value either(Value a, Value b, ValueNumber result);
  // `start`, advanced by `step` any number of times.
  Value advanced(Value start, int64_t step, ValueNumber result);

  // Where an access through this address lands, by the best of its views.
  FieldRef locate(Value address, const isa::MemoryAccess& access);

 private:
  struct Scaled {
    ValueNumber root;
    int64_t times;
    uint64_t root_multiple;
    uint64_t root_stride = 0;  // the root's largest_stride
  };

  Scaled as_scaled(Value value) const;
  Value scaled(Scaled term, ValueNumber result);
  Value make(ValueNumber base, const AbstractValue& facts, int64_t distance = 0);
  StaticView variable_at(Value address);
  // Its views, fixed places included, as seen from the value itself and not from its base.
  AbstractValue own_views(Value value);
  AbstractValue common_views(const AbstractValue& a, const AbstractValue& b);
  FieldRef locate_bucket(Value address, const isa::MemoryAccess& access);
  FieldRef locate_in_union(Value address, const isa::MemoryAccess& access);
  void add_view(AbstractValue& facts, View view);
  Value indexed(Value address, uint32_t stride, uint32_t largest_stride, int64_t distance,
                ValueNumber result);

  Fields& fields_;
  Statics& statics_;
  Interner<AbstractValue, Id<AbstractValue>> table_;
  Id<AbstractValue> any_number_;
  // Most values have one of a few sets of facts, which are slow to build and look up again.
  std::array<Id<AbstractValue>, verdict_count> opaque_;
  Id<AbstractValue> stack_;
  Id<AbstractValue> image_;
  // The results of either(), by the facts and distances of the two values.
  HashMap<std::pair<uint64_t, std::pair<int64_t, int64_t>>, Id<AbstractValue>> joins_;
  HashMap<uint64_t, Id<AbstractValue>> joins_of_copies_;
  const Type* bucket_ = nullptr;  // of the last hash table that the function was seen to use
};

}  // namespace perfsift::datatype
