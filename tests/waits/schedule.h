#pragma once

#include <fmt/format.h>

#include <map>

#include "support/scripted.h"

namespace perfsift::test {

// A sandbox for made-up recordings of a scheduler. Times are milliseconds, and each process has one thread.
class Schedule : public Scripted {
 public:
  enum class Style : uint8_t {
    Threads,       // switch records, sched_switch, sched_waking, the futex tracepoint and a timer
    Cpus,          // as perf sched record: the tracepoints alone
    Unprivileged,  // switch records and a timer
  };
  // sched_switch's prev_state.
  static constexpr uint64_t preempted = 0x100;
  static constexpr uint64_t asleep = 1;
  static constexpr uint64_t uninterruptible = 2;
  static constexpr uint64_t dead = 0x10;
  // A tracepoint's flags.
  static constexpr uint8_t hard_interrupt = 0x08;
  static constexpr uint8_t soft_interrupt = 0x10;

  // Stacks are kernel functions with blanks between, the innermost first.
  explicit Schedule(Style style = Style::Threads) { start(style); }
  void start(Style style, std::endian order = std::endian::little);

  void exec(double time, int32_t tid, std::string_view name);
  void fork(double time, int32_t tid, int32_t parent, std::string_view name);
  void exit(double time, int32_t tid, int32_t parent = 1);
  void sample(double time, int32_t tid, std::string_view stack);
  void switch_out(double time, int32_t tid, uint64_t state, std::string_view stack = "", int32_t next = 0);
  void switch_in(double time, int32_t tid);
  void wake(double time, int32_t waker, int32_t tid, uint8_t flags = 0, std::string_view stack = "");
  void futex(double time, int32_t tid, uint64_t address);
  void lose(double time);

  // Saves the recording, and returns the arguments that read it.
  std::string saved(const std::string& name = "perf.data");
  // The milliseconds of each row, by its keys with blanks between.
  using Times = std::map<std::string, double>;
  Times times(const std::string& arguments);

  uint32_t cpu = 0;             // of the records that follow
  int32_t namespace_shift = 0;  // what the kernel's own ids are larger by

 private:
  RecordingWriter::At at(double time, int32_t tid) const;
  void trace(double time, int32_t tid, size_t event, uint8_t flags, const std::string& fields,
             std::string_view stack);
  RecordingWriter::Sample sample_of(size_t event, std::string_view stack);

  Style style_ = Style::Threads;
  std::endian order_ = std::endian::little;
  std::vector<std::string> functions_;
};

// The same for any report, whose `command` lacks only the format.
Schedule::Times times_in(const Sandbox& sandbox, const std::string& command);

}  // namespace perfsift::test
