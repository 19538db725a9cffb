#pragma once

#include "datatype/values.h"

namespace perfsift::datatype {

// The registers, and the words on the stack, at one point of a function.
struct State {
  struct Slot {
    ValueNumber base;  // of its address
    int64_t distance;
    Value value;

    std::pair<ValueNumber, int64_t> address() const { return {base, distance}; }
    bool operator==(const Slot&) const = default;
  };

  const Value* slot_at(ValueNumber base, int64_t distance) const;
  void set_slot(Value address, Value value);
  void forget_slots(Value address, uint64_t size);
  // Copies the value's facts to every register and slot with the same value number.
  void share(Value value);

  bool operator==(const State&) const = default;

  uint8_t word_size = 8;
  std::vector<Value> registers;  // empty where nothing arrives
  std::vector<Slot> slots;       // in order of address
};

}  // namespace perfsift::datatype
