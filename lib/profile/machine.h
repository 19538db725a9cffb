#pragma once

#include <deque>
#include <span>
#include <string>

#include "base/hash.h"
#include "perfdata/change.h"
#include "perfdata/header.h"
#include "profile/address_space.h"
#include "profile/mapped_binary.h"
#include "symbols/binary_set.h"
#include "symbols/jit_history.h"

namespace perfsift::profile {

using NameId = Id<struct Name>;
// One thread from its start to its end. A reused tid is another task.
using TaskId = Id<struct Task>;

// A thread as it was at some moment.
struct TaskState {
  TaskId task;  // none for a thread that the recording never announced
  NameId name;
  const AddressSpace* space = nullptr;
  // While the kernel finishes an exec, user frames are still those of the old program.
  const AddressSpace* before_exec = nullptr;
  LayoutId layout;
  LayoutId kernel_layout;
  Interval valid;
  // Where a JIT reuses addresses, `layout` changes with each piece of code, often a hundred times a second.
  // An address that has its last code already can do with one that lasts.
  LayoutId lasting_layout;
  const symbols::JitHistory* jit_history = nullptr;  // null unless it alone makes the difference
  uint32_t certain_jit_lines = 0;

  LayoutId layout_of(RuntimeAddress address) const {
    const bool is_settled = jit_history != nullptr &&
                            jit_history->lines_to_settle(ElfAddress(address.value)) <= certain_jit_lines;
    return is_settled ? lasting_layout : layout;
  }
};

// The recorded machine's threads and maps over time. Between calls of apply(), any number of threads may
// ask about the moments that the last call's changes span.
class Machine {
 public:
  Machine(const perfdata::Header& header, symbols::BinarySet& binaries);

  // `changes` are in order, and no moment before `oldest_needed` will be asked for again.
  void apply(std::span<const perfdata::Change> changes, Moment oldest_needed);

  TaskState state_at(int32_t pid, int32_t tid, Moment moment) const;
  const AddressSpace& kernel() const { return kernel_; }
  // Null for a machine without a plugin.
  const isa::Arch* arch() const;
  // Saves reading JIT maps when no names are wanted.
  void ignore_jit_maps() { dates_jit_code_ = false; }
  // The kernel's image, once it has been mapped.
  const symbols::Binary* kernel_image() const { return kernel_image_; }

  // ":TID" for a thread without a name.
  std::string name_of(NameId name, int32_t tid) const;
  NameId last_name(TaskId task) const;
  TaskId main_thread(TaskId task) const;
  std::string_view cgroup_path(uint64_t id) const;

 private:
  struct Task {
    Timeline<NameId> names;
    TaskId main_thread;
    bool has_exited = false;
  };
  struct Image {
    std::shared_ptr<AddressSpace> space = std::make_shared<AddressSpace>();
    std::shared_ptr<const AddressSpace> before_exec;
  };
  struct Process {
    Timeline<Image> images;
    size_t live_threads = 0;
    uint64_t start_time = 0;  // 0 if it is older than the recording
    uint64_t exit_time = 0;
  };

  void apply(const perfdata::Mmap& map, const perfdata::Change& change);
  void apply(const perfdata::Comm& comm, const perfdata::Change& change);
  void apply(const perfdata::TaskEdge& edge, const perfdata::Change& change);
  void apply(const perfdata::KernelSymbol& symbol, const perfdata::Change& change);
  void apply(const perfdata::Cgroup& cgroup, const perfdata::Change& change);

  void fork(const perfdata::TaskEdge& edge, Moment moment);
  void exit(const perfdata::TaskEdge& edge, Moment moment);
  void forget_dead_processes();
  TaskId start_task(int32_t pid, int32_t tid, Moment moment);
  TaskId latest_task(int32_t tid) const;
  TaskId known_task(int32_t pid, int32_t tid, Moment moment);
  const Image& image_of(int32_t pid);
  void map_kernel_code(const perfdata::Mmap& map, Moment moment);
  void map_user_code(const perfdata::Mmap& map, const perfdata::Change& change);
  void select_member(MappedBinary& mapped);
  void unmap_kernel_code(RuntimeAddress start, RuntimeAddress end, Moment moment);
  const symbols::Binary& add_mapping(AddressSpace& space, MappedBinary mapped, Moment moment);
  void date_jit_code(TaskState& state, Moment moment) const;

  const perfdata::Header& header_;
  symbols::BinarySet& binaries_;
  Interner<std::string, NameId> names_;
  std::vector<Task> tasks_;
  HashMap<int32_t, Timeline<TaskId>> tasks_by_tid_;
  HashMap<int32_t, Process> processes_;
  std::deque<std::pair<uint64_t, int32_t>> exits_;  // time and pid
  HashMap<uint64_t, std::string> cgroups_;
  AddressSpace kernel_;
  const symbols::Binary* kernel_image_ = nullptr;
  size_t layout_count_ = 0;
  size_t build_ids_listed_ = 0;
  Moment oldest_needed_;
  Lazy<const isa::Arch*> arch_;

  // Where a JIT changed its code, a layout has a variant for each period. Their ids count down from the top.
  bool dates_jit_code_ = true;
  mutable std::mutex dated_layouts_mutex_;
  // By layout and start of the period.
  mutable HashMap<std::pair<LayoutId, uint64_t>, LayoutId> dated_layouts_;
};

}  // namespace perfsift::profile
