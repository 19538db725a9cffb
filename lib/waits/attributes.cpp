#include "waits/attributes.h"

#include "profile/task_attributes.h"
#include "waits/stretch.h"

namespace perfsift::waits {
namespace {

// A waker that is no thread has its kind in place of a task, and the idle task's id.
uint64_t number_of(const Waker& waker) {
  return waker.kind == Waker::Kind::Thread ? waker.task : static_cast<uint64_t>(waker.kind) << 32;
}

}  // namespace

Values values_of(const Stretch& stretch, uint64_t least_stall) {
  const bool is_stall = stretch.state != State::Running && stretch.until - stretch.from >= least_stall;
  return {static_cast<uint64_t>(stretch.state),
          static_cast<uint64_t>(stretch.wait == Wait::Futex ? Wait::Lock : stretch.wait),
          number_of(stretch.waker),
          stretch.parallelism,
          stretch.located_lock,
          stretch.lock.value,
          is_stall ? stretch.from : 0,
          is_stall ? stretch.until : 0};
}

profile::NamedNumber identify_state(uint64_t number, const profile::Session&) {
  constexpr std::string_view names[] = {"running", "runnable", "sleeping", "disk", "unknown"};
  return {number, std::string(names[number])};
}

profile::NamedNumber identify_wait(uint64_t number, const profile::Session&) {
  constexpr std::string_view names[] = {"-",      "unknown", "lock",  "lock", "timer",     "pipe",
                                        "socket", "poll",    "child", "disk", "page fault"};
  return {number, std::string(names[number])};
}

profile::NamedNumber identify_waker(uint64_t number, const profile::Session& session) {
  if (static_cast<uint32_t>(number) != 0) return profile::task_readers::identify_task(number, session);
  constexpr std::string_view names[] = {"[unknown]", "-", "[unknown]", "[timer]", "[interrupt]"};
  return {0, std::string(names[number >> 32])};
}

std::string describe_waiting(const profile::Profile& profile, profile::AttributeSetId set) {
  const profile::AttributeValues& states = *profile.values_of(state_attribute);
  const profile::AttributeValues& causes = *profile.values_of(wait_attribute);
  if (static_cast<State>(states.number_of(set)) == State::Running) return "";
  const auto wait = static_cast<Wait>(causes.number_of(set));
  const bool adds_nothing = wait == Wait::None || wait == Wait::Unknown || wait == Wait::Disk;
  return adds_nothing ? states.text_of(set) : states.text_of(set) + ": " + causes.text_of(set);
}

}  // namespace perfsift::waits
