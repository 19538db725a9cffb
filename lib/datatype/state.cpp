#include "datatype/state.h"

#include <algorithm>

namespace perfsift::datatype {

const Value* State::slot_at(ValueNumber base, int64_t distance) const {
  const auto found = std::ranges::lower_bound(slots, std::pair(base, distance), {}, &Slot::address);
  return found != slots.end() && found->base == base && found->distance == distance ? &found->value : nullptr;
}

void State::set_slot(Value address, Value value) {
  // Each block keeps a copy of the state, so it must stay small.
  constexpr size_t most_slots = 96;
  forget_slots(address, word_size);
  if (slots.size() == most_slots) return;
  const auto place =
      std::ranges::lower_bound(slots, std::pair(address.base, address.distance), {}, &Slot::address);
  slots.insert(place, {address.base, address.distance, value});
}

void State::forget_slots(Value address, uint64_t size) {
  const auto first_from = [&](int64_t offset) {
    return std::ranges::lower_bound(slots, std::pair(address.base, address.plus(offset).distance), {},
                                    &Slot::address);
  };
  const auto first = first_from(1 - word_size);
  slots.erase(first, std::max(first, first_from(static_cast<int64_t>(size))));
}

void State::share(Value value) {
  for (Value& other : registers)
    if (other.base == value.base) other.facts = value.facts;
  for (Slot& slot : slots)
    if (slot.value.base == value.base) slot.value.facts = value.facts;
}

}  // namespace perfsift::datatype
