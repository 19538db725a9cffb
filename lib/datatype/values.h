#pragma once

// What the data-flow pass knows of a register. A value is some unknown number, its origin, plus a known
// distance. Knowledge is about the origin, so what is learnt of one copy holds for all.

#include "base/id.h"
#include "datatype/statics.h"

namespace perfsift::datatype {

// Equal origins are equal numbers, where both are in one state.
enum class Origin : uint32_t { Zero, Image, Thread, Cpu, FirstFree };

struct Knowledge {
  enum class Sort : uint8_t {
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
  bool is_fixed() const { return sort >= Sort::Static; }
  bool is_address() const { return view_count > 0 || sort >= Sort::Stack; }
  bool operator==(const Knowledge&) const = default;

  Sort sort = Sort::Opaque;
  Verdict why_not = Verdict::NoVariable;  // the reason if there are no views
  uint8_t view_count = 0;
  uint32_t multiple = 0;
  uint32_t step = 0;  // by which a loop advances it
  // Compilers multiply by shifting and adding. Unless `times` is 0, the number is `root` times that.
  Origin root = Origin::Zero;
  int32_t times = 0;
  std::array<View, 4> all_views;  // the latest first
};
size_t hash_value(const Knowledge& knowledge);

struct Value {
  Origin origin = Origin::Zero;
  Id<Knowledge> knowledge{0};
  int64_t distance = 0;

  bool is_constant() const { return origin == Origin::Zero; }
  bool is_copy_of(const Value& other) const { return origin == other.origin && distance == other.distance; }
  Value plus(int64_t more) const { return {origin, knowledge, wrapping_sum(distance, more)}; }
  bool operator==(const Value&) const = default;
};

// The arithmetic of values in one function. `result` is the origin to use if the answer needs a new one.
class Values {
 public:
  Values(Fields& fields, Statics& statics);

  const Knowledge& operator[](const Value& value) const { return table_[value.knowledge]; }

  static Value constant(int64_t number) { return Value().plus(number); }
  Value start_of(isa::Space space);
  Value number(Origin result, uint64_t multiple = 1);
  Value opaque(Origin result, Verdict why_not);
  Value stack(Origin result);
  Value pointer(Origin result, const Pointee& pointee);
  // The same value, also known to have this view.
  Value with_view(Value value, View view);

  Value sum(Value a, Value b, Origin result);
  Value difference(Value a, Value b, Origin result);
  Value product(Value value, int64_t factor, Origin result);
  Value narrowed(Value value, Origin result);
  Value masked(Value value, int64_t mask, Origin result);
  // One or the other.
  Value either(Value a, Value b, Origin result);
  // `start`, advanced by `step` any number of times.
  Value advanced(Value start, int64_t step, Origin result);

  // Where an access through this address lands, by the best of its views.
  Spot locate(Value address, const isa::MemoryAccess& access);

 private:
  struct Scaled {
    Origin root;
    int64_t times;
    uint64_t root_multiple;
  };

  Scaled as_scaled(Value value) const;
  Value scaled(Scaled term, Origin result);
  Value make(Origin origin, const Knowledge& knowledge, int64_t distance = 0);
  StaticView variable_at(Value address);
  // Its views, fixed places included, as seen from the value itself and not from its origin.
  Knowledge own_views(Value value);
  Knowledge common_views(const Knowledge& a, const Knowledge& b);
  void add_view(Knowledge& knowledge, View view);
  Value indexed(Value address, uint32_t stride, int64_t distance, Origin result);

  Fields& fields_;
  Statics& statics_;
  Interner<Knowledge, Id<Knowledge>> table_;
  Id<Knowledge> any_number_;
};

}  // namespace perfsift::datatype
