// What a thread did with its time, for the measures of lib/waits.
#include <fmt/format.h>

#include "sort/key_tables.h"
#include "waits/attributes.h"

namespace perfsift::sort {
namespace {

Value in_listed_order(const Subject& s) { return {std::string(s.text), s.number}; }

Value waker(const Subject& s) {
  return {s.number != 0 ? fmt::format("{}:{}", s.number, s.text) : std::string(s.text), s.number};
}

constexpr Key wait_table[] = {
    attribute_key("state", "State", "With --wall and its kin: running, runnable, sleeping, disk or unknown.",
                  Kind::Text, waits::state_attribute, in_listed_order),
    attribute_key(
        "wait", "Wait",
        "What a thread waited for: lock, timer, pipe, socket, poll, child, disk, page fault or unknown.",
        Kind::Text, waits::wait_attribute, in_listed_order),
    attribute_key("waker", "Waker", "The thread that ended the wait, or [timer] or [interrupt].", Kind::Task,
                  waits::waker_attribute, waker),
    attribute_key("parallelism", "Parallelism", "The number of recorded threads that were running.",
                  Kind::Number, waits::parallelism_attribute,
                  [](const Subject& s) {
                    return Value{std::to_string(s.number), s.number};
                  }),
};

}  // namespace

std::span<const Key> wait_keys() { return wait_table; }

}  // namespace perfsift::sort
