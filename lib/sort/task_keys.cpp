// Who ran, where and when.
#include <fmt/format.h>

#include <algorithm>

#include "profile/session.h"
#include "profile/task_attributes.h"
#include "sort/key_tables.h"

namespace perfsift::sort {
namespace {

namespace field = perfdata::field;
using profile::SampleView;

Value task(const Subject& s) {
  constexpr size_t id_width = 7;
  const std::string number = std::to_string(static_cast<int32_t>(s.number));
  return {.text = fmt::format("{}:{}", number, s.text),
          .order = s.number,
          .indent = static_cast<uint8_t>(id_width - std::min(number.size(), id_width))};
}

Identity identify_task(const Subject& s) { return {.number = s.number, .name = s.text}; }

Value command_without_digits(const Subject& s) {
  Value value;
  const auto is_digit = [&](size_t index) { return s.text[index] >= '0' && s.text[index] <= '9'; };
  for (size_t index = 0; index < s.text.size(); ++index) {
    if (!is_digit(index)) {
      value.text += s.text[index];
    } else if (index == 0 || !is_digit(index - 1)) {
      value.text += "<N>";
    }
  }
  return value;
}

Value three_digits(const Subject& s) {
  return {fmt::format("{:03}", static_cast<int32_t>(s.number)), s.number};
}

uint64_t read_socket(const SampleView& view) {
  const std::vector<int32_t>& sockets = view.session.header().topology.sockets;
  const auto cpu = static_cast<size_t>(view.sample.cpu);
  return static_cast<uint64_t>(cpu < sockets.size() ? sockets[cpu] : -1);
}

Value time_slice(const Subject& s) {
  const uint64_t time = s.number;
  if (time % 1000 != 0) return {fmt::format("{}.{:09}", time / 1'000'000'000, time % 1'000'000'000), time};
  return {fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000), time};
}

constexpr profile::Attribute cgroup_attribute{
    .name = "cgroup",
    .number = [](const SampleView& view) { return view.sample.cgroup; },
    .requirement = {field::cgroup, "--all-cgroups"},
    .identify =
        [](uint64_t id, const profile::Session& session) {
          return profile::NamedNumber{0, std::string(session.machine().cgroup_path(id))};
        }};

constexpr Key task_table[] = {
    attribute_key("comm", "Command", "The thread's name at the time of the sample.", Kind::Command,
                  profile::command_attribute, describe_text, identify_text),
    attribute_key("comm_nodigit", "CommandNoDigit",
                  "That name with <N> for each number, which joins a pool's threads.", Kind::Command,
                  profile::command_attribute, command_without_digits),
    attribute_key("pid", "    Pid:Command", "The thread, as in perf. For the process, see tgid.", Kind::Task,
                  profile::thread_attribute, task, identify_task),
    attribute_key("tid", "    Tid:Command", "The thread, with the last name it had.", Kind::Task,
                  profile::thread_attribute, task, identify_task),
    attribute_key("tgid", "   Tgid:Command", "The process.", Kind::Task, profile::process_attribute, task,
                  identify_task),
    number_key(
        "cpu", "CPU", "The CPU.",
        [](const SampleView& view) { return static_cast<uint64_t>(view.sample.cpu); },
        {field::cpu, "--sample-cpu"}, three_digits),
    number_key("socket", "Socket", "That CPU's socket; -01 where the recording does not say.", read_socket,
               {field::cpu, "--sample-cpu"}, three_digits),
    attribute_key("time", "Time", "The time, in steps of --time-quantum.", Kind::Time,
                  profile::time_attribute, time_slice, identify_number),
    attribute_key("cgroup", "Cgroup", "The control group.", Kind::Text, cgroup_attribute, describe_text,
                  identify_text),
};

}  // namespace

std::span<const Key> task_keys() { return task_table; }

}  // namespace perfsift::sort
