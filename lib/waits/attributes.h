// What the samples of the measures have besides a thread and a stack.
#pragma once

#include <array>

#include "profile/profile.h"

namespace perfsift::waits {

struct Stretch;

// Their values come in this order.
enum class Value : uint8_t { State, Wait, Waker, Parallelism, Lock, LockAddress, StallStart, StallEnd };
inline constexpr std::array<std::string_view, 8> attribute_names = {
    "state", "wait", "waker", "parallelism", "data_address", "addr", "stall_start", "stall_end"};
using Values = std::array<uint64_t, attribute_names.size()>;

// A wait is a stall if it lasts `least_stall`.
Values values_of(const Stretch& stretch, uint64_t least_stall);

profile::NamedNumber identify_state(uint64_t number, const profile::Session& session);
profile::NamedNumber identify_wait(uint64_t number, const profile::Session& session);
// The number is a thread's id, or 0 where the name is that of no thread.
profile::NamedNumber identify_waker(uint64_t number, const profile::Session& session);

constexpr profile::Attribute attribute_of(Value value,
                                          decltype(profile::Attribute::identify) identify = nullptr) {
  return {.name = attribute_names[static_cast<size_t>(value)],
          .requirement = {profile::Requirement::stage},
          .identify = identify};
}

constexpr profile::Attribute state_attribute = attribute_of(Value::State, identify_state);
constexpr profile::Attribute wait_attribute = attribute_of(Value::Wait, identify_wait);
constexpr profile::Attribute waker_attribute = attribute_of(Value::Waker, identify_waker);
constexpr profile::Attribute parallelism_attribute = attribute_of(Value::Parallelism);
// The times of a wait that lasts at least one step of the time key, and 0 for all else.
constexpr profile::Attribute stall_start_attribute = attribute_of(Value::StallStart);
constexpr profile::Attribute stall_end_attribute = attribute_of(Value::StallEnd);

// "runnable", "disk" or "sleeping: lock"; empty for running time. The profile has both state and wait.
std::string describe_waiting(const profile::Profile& profile, profile::AttributeSetId set);

}  // namespace perfsift::waits
