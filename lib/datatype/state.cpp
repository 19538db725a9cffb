#include "datatype/state.h"

#include <algorithm>

namespace perfsift::datatype {
namespace {

std::pair<Origin, int64_t> address_of_slot(const State::Slot& slot) { return {slot.origin, slot.distance}; }

}  // namespace

const Value* State::slot_at(Origin origin, int64_t distance) const {
  const auto found = std::ranges::lower_bound(slots, std::pair(origin, distance), {}, address_of_slot);
  return found != slots.end() && found->origin == origin && found->distance == distance ? &found->value
                                                                                        : nullptr;
}

void State::set_slot(Value address, Value value) {
  // Each block keeps a copy of the state, so it must stay small.
  constexpr size_t most_slots = 96;
  forget_slots(address, 8);
  if (slots.size() == most_slots) return;
  const auto place =
      std::ranges::lower_bound(slots, std::pair(address.origin, address.distance), {}, address_of_slot);
  slots.insert(place, {address.origin, address.distance, value});
}

void State::forget_slots(Value address, uint64_t size) {
  const auto first_from = [&](int64_t offset) {
    return std::ranges::lower_bound(slots, std::pair(address.origin, address.plus(offset).distance), {},
                                    address_of_slot);
  };
  const auto first = first_from(-7);
  slots.erase(first, std::max(first, first_from(static_cast<int64_t>(size))));
}

void State::share(Value value) {
  for (Value& other : registers)
    if (other.origin == value.origin) other.knowledge = value.knowledge;
  for (Slot& slot : slots)
    if (slot.value.origin == value.origin) slot.value.knowledge = value.knowledge;
}

}  // namespace perfsift::datatype
