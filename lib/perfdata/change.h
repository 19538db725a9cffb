#pragma once

// The records that say how tasks and their maps change.

#include <string>
#include <variant>

#include "base/build_id.h"
#include "perfdata/sample.h"

namespace perfsift::perfdata {

struct Mmap {
  int32_t pid = 0;
  int32_t tid = 0;
  RuntimeAddress start;
  uint64_t size = 0;
  FileOffset offset;
  std::string path;
  BuildId build_id;
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  bool readable = true;
  bool writable = false;
  bool executable = false;
  bool shared = false;
  bool has_huge_pages = false;  // of hugetlbfs
};

// Such as "r-xp".
std::string protection_of(const Mmap& map);

struct Comm {
  int32_t pid = 0;
  int32_t tid = 0;
  std::string name;
};

// FORK or EXIT.
struct TaskEdge {
  int32_t pid = 0;
  int32_t parent_pid = 0;
  int32_t tid = 0;
  int32_t parent_tid = 0;
};

// Code that the kernel generated or dropped, such as a BPF program.
struct KernelSymbol {
  RuntimeAddress start;
  uint32_t size = 0;
  bool removed = false;
  std::string name;
};

struct Cgroup {
  uint64_t id = 0;
  std::string path;
};

struct ContextSwitch {
  int32_t other_pid = -1;  // known in system-wide recordings
  int32_t other_tid = -1;
};

struct Loss {
  uint64_t count = 0;
};

struct Change {
  RecordType type{};
  Stamp stamp;
  Moment moment;
  std::variant<Mmap, Comm, TaskEdge, KernelSymbol, Cgroup, ContextSwitch, Loss> what;
};

// The pid and tid that a change is about. In the records that perf makes up, the stamp does not say.
std::pair<int32_t, int32_t> task_of(const Change& change);

// Whether perf made a FORK up for a task that is older than the recording. It then lists that task's own
// maps. `event` is the one of its stamp.
bool is_synthesized(const Change& fork, const Event& event);

inline size_t stamp_size(const Event& event) {
  size_t size = 0;
  for (const uint64_t each :
       {field::tid, field::time, field::id, field::stream_id, field::cpu, field::identifier})
    size += event.has(each) ? 8U : 0U;
  return event.stamps_all_records() ? size : 0;
}
// Splits the stamp of `event` off the end of a record's body. Throws Error if the body is too short.
Stamp take_stamp(Record& record, const Event& event, std::endian order);
// `record` is without its stamp. Empty for the types that are no changes; throws Error for a damaged one.
std::optional<Change> decode_change(const Record& record, std::endian order);

}  // namespace perfsift::perfdata
