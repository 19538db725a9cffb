#pragma once

#include <span>
#include <string>
#include <utility>

#include "perfdata/format.h"

namespace perfsift::test {

// A recording in the format of pipes, for what perf cannot be made to record. Each record is a nanosecond
// later than the one before, and each process has one thread.
class MadeRecording {
 public:
  static constexpr uint64_t base = 0x400000;

  // With one event of that name.
  explicit MadeRecording(std::string_view event = "cycles");

  // Returns its id. Events come before all else; the first has id 1.
  uint64_t add_event(std::string_view name);
  void add_feature(uint64_t feature, std::string_view contents);
  void add_record(perfdata::RecordType type, std::string_view body, uint16_t misc = 2);

  void name(int32_t pid, std::string_view comm);
  void map(int32_t pid, std::string_view path, uint64_t start = base, uint64_t size = 1 << 20);
  void fork(int32_t parent, int32_t child);
  void lose(uint64_t samples);
  // `callers` are innermost first.
  void sample(int32_t pid, uint64_t ip, std::span<const uint64_t> callers = {}, uint64_t event = 1);

  const std::string& bytes() const { return bytes_; }
  // Leaves bytes() empty.
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  void add_stamped(perfdata::RecordType type, int32_t pid, const std::string& body);

  std::string bytes_;
  uint64_t events_ = 0;
  uint64_t time_ = 1;
};

}  // namespace perfsift::test
