#pragma once

#include <string>
#include <vector>

#include "perfdata/format.h"
#include "support/packed.h"

namespace perfsift::test {

// Writes recordings that perf cannot be made to: any byte order, any order of records, any fields.
class RecordingWriter {
 public:
  struct Event {
    std::string name = "cycles";
    uint64_t more_fields = 0;  // besides identifier, ip, tid, time, cpu, period and callchain
    uint64_t read_format = 0;
    uint64_t branch_sample_type = 0;
    uint64_t user_registers = 0;
    bool has_call_chains = false;
    bool defers_call_chains = false;
    uint32_t attr_size = 136;
    uint32_t type = 0;
    uint64_t config = 0;
    uint64_t period = 1;
    bool records_switches = false;
    bool has_monotonic_times = false;
  };
  // Who and when.
  struct At {
    uint64_t time = 0;
    int32_t pid = 1;
    int32_t tid = pid;
    uint32_t cpu = 0;
  };
  struct Sample {
    uint64_t ip = 0;
    uint64_t period = 1;
    std::vector<uint64_t> chain = {};  // innermost first, with markers where they are wanted
    size_t event = 0;
    perfdata::CpuMode mode = perfdata::CpuMode::User;
    std::vector<uint64_t> before_chain = {};  // counter values
    std::vector<uint64_t> after_chain = {};
  };

  struct Map {
    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t offset = 0;
    std::string path;
    uint32_t device_major = 0;
    uint32_t device_minor = 0;
    uint64_t inode = 0;
    uint64_t generation = 0;
    std::string build_id = {};  // its bytes, in place of the four before
    uint32_t protection = 5;    // read and execute
    uint32_t flags = 2;         // private
    perfdata::CpuMode mode = perfdata::CpuMode::User;
  };

  explicit RecordingWriter(std::vector<Event> events, std::endian order = std::endian::little);
  RecordingWriter() : RecordingWriter({Event()}) {}

  static uint64_t id_of(size_t event) { return 100 + event; }

  void sample(At at, const Sample& sample);
  void comm(At at, std::string_view name, bool is_exec = false);
  void mmap(At at, uint64_t start, uint64_t size, uint64_t offset, std::string_view path);
  void mmap2(At at, const Map& map);
  void kernel_symbol(At at, uint64_t start, uint32_t size, std::string_view name, bool is_removed = false);
  // In a file's trailer. `id` is its bytes.
  void list_build_id(std::string_view path, std::string_view id);
  void fork(At child, int32_t parent, bool is_synthesized = false);
  void exit(At at, int32_t parent = 1);
  // `misc` has the flags for out and for preemption.
  void context_switch(At at, uint16_t misc);
  void lose(At at, uint64_t samples);
  void deferred_chain(At at, uint64_t cookie, const std::vector<uint64_t>& frames);
  void end_round() { record(perfdata::RecordType::FinishedRound, ""); }
  void record(perfdata::RecordType type, std::string_view body, uint16_t misc = 0);
  // Bytes that no record's size covers.
  void raw(std::string_view bytes) { records_ += bytes; }

  std::string as_file() const;
  std::string as_pipe() const;
  // Makes the records so far one zstd stream, in pieces of `piece_size` bytes.
  void compress(perfdata::RecordType type, size_t piece_size);

  template <class... Numbers>
  std::string pack(Numbers... numbers) const {
    return packed(order_, numbers...);
  }

 private:
  std::string pack_all(const std::vector<uint64_t>& words) const;
  std::string attr_of(const Event& event) const;
  std::string event_names() const;
  std::string framed(perfdata::RecordType type, std::string_view body, uint16_t misc = 0) const;
  void stamped(perfdata::RecordType type, At at, const std::string& body, uint16_t misc = 2);

  std::vector<Event> events_;
  std::endian order_;
  std::string records_;
  std::string build_ids_;
};

}  // namespace perfsift::test
