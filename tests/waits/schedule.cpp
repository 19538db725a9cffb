#include "schedule.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace perfsift::test {
namespace {

constexpr uint64_t kernel_start = 0xffffffff81000000;
constexpr uint64_t function_size = 0x100;
enum EventNumber : uint8_t { TimerEvent, SwitchEvent, WakingEvent, FutexEvent };

std::string format_text(std::string_view name, int id, std::string_view fields) {
  return fmt::format("name: {}\nID: {}\nformat:\n{}\nprint fmt: \"\"\n", name, id, fields);
}

std::string scheduler_formats(std::endian order) {
  const auto sized = [&](const std::string& text) { return packed(order, uint64_t{text.size()}) + text; };
  const auto text = [](std::string_view word) { return std::string(word) + '\0'; };
  std::string data = "\027\010Dtracing" + text("0.6") +
                     packed(order, uint8_t{order == std::endian::big}, uint8_t{8}, uint32_t{4096}) +
                     text("header_page") + sized("") + text("header_event") + sized("") +
                     packed(order, uint32_t{0}, uint32_t{2}) + text("sched") + packed(order, uint32_t{2});
  data += sized(format_text("sched_switch", SwitchEvent,
                            "\tfield:long prev_state;\toffset:8;\tsize:8;\tsigned:1;\n"
                            "\tfield:pid_t next_pid;\toffset:16;\tsize:4;\tsigned:1;\n"));
  data +=
      sized(format_text("sched_waking", WakingEvent, "\tfield:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;\n"));
  data += text("syscalls") + packed(order, uint32_t{1});
  data += sized(
      format_text("sys_enter_futex", FutexEvent, "\tfield:u32 * uaddr;\toffset:8;\tsize:8;\tsigned:0;\n"));
  data += packed(order, uint32_t{0}, uint32_t{0});
  return data.append(-data.size() % 8, '\0');
}

}  // namespace

void Schedule::start(Style style, std::endian order) {
  style_ = style;
  order_ = order;
  std::vector<RecordingWriter::Event> events = {{.name = style == Style::Cpus ? "dummy" : "cpu-clock",
                                                 .has_call_chains = true,
                                                 .type = 1,
                                                 .config = style == Style::Cpus ? 9U : 0U,
                                                 .period = 10'000'000,
                                                 .records_switches = style != Style::Cpus}};
  if (style != Style::Unprivileged)
    for (const char* name : {"sched:sched_switch", "sched:sched_waking", "syscalls:sys_enter_futex"})
      events.push_back({.name = name,
                        .more_fields = perfdata::field::raw,
                        .has_call_chains = true,
                        .type = 2,
                        .config = events.size()});
  recording = RecordingWriter(events, order);
  const std::string formats = scheduler_formats(order);
  recording.record(perfdata::RecordType::TracingData,
                   recording.pack(static_cast<uint32_t>(formats.size()), 0));
  recording.raw(formats);
  recording.mmap({0, -1, 0}, kernel_start, 1 << 20, kernel_start, "[kernel.kallsyms]_text");
}

RecordingWriter::At Schedule::at(double time, int32_t tid) const {
  return {static_cast<uint64_t>(std::llround((1000 + time) * 1e6)), tid, tid, cpu};
}

void Schedule::exec(double time, int32_t tid, std::string_view name) {
  recording.comm(at(time, tid), name, true);
}

void Schedule::fork(double time, int32_t tid, int32_t parent, std::string_view name) {
  recording.fork(at(time, tid), parent);
  recording.comm(at(time, tid), name);
}

void Schedule::exit(double time, int32_t tid, int32_t parent) { recording.exit(at(time, tid), parent); }

RecordingWriter::Sample Schedule::sample_of(size_t event, std::string_view stack) {
  std::vector<uint64_t> chain = {perfdata::marker::kernel};
  for (const std::string_view name : split(stack, ' ')) {
    const auto index = static_cast<uint64_t>(std::ranges::find(functions_, name) - functions_.begin());
    if (index == functions_.size()) functions_.emplace_back(name);
    chain.push_back(kernel_start + (index + 1) * function_size + 8);
  }
  return {.ip = chain[1], .chain = chain, .event = event, .mode = perfdata::CpuMode::Kernel};
}

void Schedule::sample(double time, int32_t tid, std::string_view stack) {
  RecordingWriter::Sample sample = sample_of(TimerEvent, stack);
  sample.period = 10'000'000;
  if (style_ != Style::Cpus) recording.sample(at(time, tid), sample);
}

void Schedule::trace(double time, int32_t tid, size_t event, uint8_t flags, const std::string& fields,
                     std::string_view stack) {
  if (style_ == Style::Unprivileged) return;
  constexpr uint32_t raw_size = 20;
  std::string raw = recording.pack(raw_size, static_cast<uint16_t>(event), flags, uint8_t{0},
                                   tid == 0 ? 0 : tid + namespace_shift) +
                    fields;
  raw.resize(4 + raw_size);
  RecordingWriter::Sample sample = sample_of(event, stack);
  for (size_t offset = 0; offset < raw.size(); offset += 8)
    sample.after_chain.push_back(load<uint64_t>(&bytes_of(raw)[offset], order_));
  recording.sample(at(time, tid), sample);
}

void Schedule::switch_out(double time, int32_t tid, uint64_t state, std::string_view stack, int32_t next) {
  trace(time, tid, SwitchEvent, 0, recording.pack(state, next),
        fmt::format("__schedule schedule {} start", stack));
  if (style_ == Style::Cpus || tid == 0) return;
  recording.context_switch(
      at(time, tid), perfdata::misc::switch_out | (state == preempted ? perfdata::misc::switch_preempt : 0));
  if (next != 0) switch_in(time, next);
}

void Schedule::switch_in(double time, int32_t tid) {
  if (style_ == Style::Cpus) {
    switch_out(time, 0, 0, "", tid);
  } else {
    recording.context_switch(at(time, tid), 0);
  }
}

void Schedule::wake(double time, int32_t waker, int32_t tid, uint8_t flags, std::string_view stack) {
  trace(time, waker, WakingEvent, flags, recording.pack(tid + namespace_shift),
        fmt::format("try_to_wake_up {}", stack));
}

void Schedule::futex(double time, int32_t tid, uint64_t address) {
  trace(time, tid, FutexEvent, 0, recording.pack(address), "start");
}

void Schedule::lose(double time) { recording.lose(at(time, 0), 5); }

std::string Schedule::saved(const std::string& name) {
  std::string symbols = fmt::format("{:x} T _text\n", kernel_start);
  for (size_t index = 0; index < functions_.size(); ++index)
    symbols += fmt::format("{:x} T {}\n", kernel_start + (index + 1) * function_size, functions_[index]);
  write("kallsyms", symbols + fmt::format("{:x} T _etext\n", kernel_start + (1 << 20)));
  write(name, recording.as_pipe());
  return fmt::format(" --kallsyms kallsyms -i {} ", name);
}

Schedule::Times Schedule::times(const std::string& arguments) {
  return times_in(*this, "perfsift report" + saved() + arguments);
}

Schedule::Times times_in(const Sandbox& sandbox, const std::string& command) {
  const auto report = nlohmann::json::parse(sandbox.run(command + " --format json --no-children -g none"));
  Schedule::Times times;
  for (const auto& row : report.at("events").at(0).at("rows")) {
    std::string keys;
    for (const auto& key : report.at("keys"))
      keys.append(keys.empty() ? "" : " ").append(row.at(key.get<std::string>()).get<std::string>());
    times[keys] = row.at("period").get<double>() / 1e6;
  }
  return times;
}

}  // namespace perfsift::test
