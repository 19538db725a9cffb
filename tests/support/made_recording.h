#pragma once

#include "support/recording.h"

namespace perfsift::test {

// Each record is a nanosecond later than the one before, each process has one thread, and each sample a
// call chain.
class MadeRecording : public RecordingWriter {
 public:
  static constexpr uint64_t base = 0x400000;

  explicit MadeRecording(const std::string& event = "cycles", size_t copies = 1)
      : RecordingWriter(std::vector<Event>(copies, {.name = event, .has_call_chains = true})) {}

  // It counts only in a pipe, before the first sample.
  void add_feature(uint64_t feature, const std::string& contents) {
    record(perfdata::RecordType::Feature, pack(feature) + contents);
  }
  void name(int32_t pid, std::string_view name) { comm(next(pid), name); }
  void map(int32_t pid, std::string_view path, uint64_t start = base, uint64_t size = 1 << 20) {
    mmap(next(pid), start, size, 0, path);
  }
  // `callers` are innermost first.
  void hit(int32_t pid, uint64_t ip, std::vector<uint64_t> callers = {}, size_t event = 0) {
    callers.insert(callers.begin(), {perfdata::marker::user, ip});
    sample(next(pid), {.ip = ip, .chain = std::move(callers), .event = event});
  }
  At next(int32_t pid) { return {++time_, pid}; }

 private:
  uint64_t time_ = 0;
};

}  // namespace perfsift::test
