#include <fmt/core.h>

#include "sort/key.h"

namespace perfsift::sort {
namespace {

namespace field = perfdata::field;

Value task(int32_t id, std::string_view name) {
  constexpr size_t id_width = 7;
  const std::string number = std::to_string(id);
  return {.text = fmt::format("{}:{}", number, name),
          .order = static_cast<uint64_t>(id),
          .indent = static_cast<uint8_t>(id_width - std::min(number.size(), id_width))};
}

Value thread(const Subject& s) { return task(s.context->tid, s.context->thread_name); }

Value time_slice(const Subject& s) {
  const uint64_t time = s.context->time;
  if (time % 1000 != 0) return {fmt::format("{}.{:09}", time / 1'000'000'000, time % 1'000'000'000), time};
  return {fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000), time};
}

constexpr Key context_table[] = {
    {"comm",
     "Command",
     "The thread's name at the time of the sample.",
     Part::Context,
     {},
     [](const Subject& s) { return Value{s.context->comm}; }},
    {"pid",
     "    Pid:Command",
     "The thread, as in perf. For the process, see tgid.",
     Part::Context,
     {.threads = true},
     thread},
    {"tid",
     "    Tid:Command",
     "The thread, with the last name it had.",
     Part::Context,
     {.threads = true},
     thread},
    {"tgid",
     "   Tgid:Command",
     "The process.",
     Part::Context,
     {.threads = true},
     [](const Subject& s) { return task(s.context->pid, s.context->process_name); }},
    {.name = "cpu",
     .heading = "CPU",
     .help = "The CPU.",
     .part = Part::Context,
     .needs = {.cpus = true},
     .describe =
         [](const Subject& s) {
           return Value{fmt::format("{:03}", s.context->cpu), static_cast<uint64_t>(s.context->cpu)};
         },
     .sample_fields = field::cpu,
     .record_option = "--sample-cpu"},
    {.name = "time",
     .heading = "Time",
     .help = "The time, in steps of --time-quantum.",
     .part = Part::Context,
     .needs = {.times = true},
     .describe = time_slice,
     .sample_fields = field::time,
     .record_option = "-T"},
    {.name = "cgroup",
     .heading = "Cgroup",
     .help = "The control group.",
     .part = Part::Context,
     .needs = {.cgroups = true},
     .describe = [](const Subject& s) { return Value{s.context->cgroup}; },
     .sample_fields = field::cgroup,
     .record_option = "--all-cgroups"},
};

}  // namespace

std::span<const Key> context_keys() { return context_table; }

}  // namespace perfsift::sort
