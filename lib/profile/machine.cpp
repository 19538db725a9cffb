#include "profile/machine.h"

#include <fmt/core.h>

namespace perfsift::profile {

using perfdata::Change;

Machine::Machine(const perfdata::Header& header, symbols::BinarySet& binaries)
    : header_(header), binaries_(binaries) {
  tasks_[start_task(0, 0, {}).index()].names.set({}, names_.intern("swapper"), {});
}

void Machine::apply(std::span<const Change> changes, Moment oldest_needed) {
  oldest_needed_ = oldest_needed;
  forget_dead_processes();
  for (const Change& change : changes) {
    std::visit(
        [&](const auto& what) {
          if constexpr (requires { this->apply(what, change); }) apply(what, change);
        },
        change.what);
  }
}

TaskState Machine::state_at(int32_t pid, int32_t tid, Moment moment) const {
  TaskState state;
  state.kernel_layout = kernel_.layout_at(moment, state.valid);
  if (const auto tasks = tasks_by_tid_.find(tid); tasks != tasks_by_tid_.end()) {
    if (const TaskId* task = tasks->second.at(moment, state.valid)) {
      state.task = *task;
      if (const NameId* name = tasks_[task->index()].names.at(moment, state.valid)) state.name = *name;
    }
  }
  if (const auto process = processes_.find(pid); process != processes_.end()) {
    if (const Image* image = process->second.images.at(moment, state.valid)) {
      state.space = image->space.get();
      state.before_exec = image->before_exec.get();
      state.layout = image->space->layout_at(moment, state.valid);
    }
  }
  return state;
}

std::string Machine::name_of(NameId name, int32_t tid) const {
  return name ? names_[name] : fmt::format(":{}", tid);
}

NameId Machine::last_name(TaskId task) const {
  const NameId* name = task ? tasks_[task.index()].names.latest() : nullptr;
  return name != nullptr ? *name : NameId();
}

TaskId Machine::main_thread(TaskId task) const { return task ? tasks_[task.index()].main_thread : TaskId(); }

std::string_view Machine::cgroup_path(uint64_t id) const {
  const auto found = cgroups_.find(id);
  return found != cgroups_.end() ? std::string_view(found->second) : "N/A";
}

void Machine::apply(const perfdata::Mmap& map, const Change& change) {
  const perfdata::CpuMode mode = perfdata::mode_of(change.stamp.misc);
  if (mode == perfdata::CpuMode::Kernel) {
    const symbols::Binary& binary = add_mapping(kernel_, identify_kernel_map(map, header_), change.moment);
    if (binary.identity().kind == symbols::BinaryKind::Kernel) kernel_image_ = &binary;
  } else if (mode < perfdata::CpuMode::GuestKernel) {
    known_task(map.pid, map.tid, change.moment);
    const Image image = image_of(map.pid);
    add_mapping(*image.space, identify_user_map(map, header_), change.moment);
    // The kernel maps the vDSO last, just before the new program starts.
    if (image.before_exec && map.path == "[vdso]")
      processes_[map.pid].images.set(change.moment, {image.space}, oldest_needed_);
  }
}

void Machine::apply(const perfdata::Comm& comm, const Change& change) {
  const TaskId task = known_task(comm.pid, comm.tid, change.moment);
  tasks_[task.index()].names.set(change.moment, names_.intern(comm.name), oldest_needed_);
  if ((change.stamp.misc & perfdata::misc::comm_exec) == 0) return;
  // A thread that calls exec takes over the tid of the main thread, which has just exited.
  tasks_[task.index()].has_exited = false;
  Image image{.before_exec = image_of(comm.pid).space};
  image.space->start_layout(LayoutId(layout_count_++));
  processes_[comm.pid].images.set(change.moment, std::move(image), oldest_needed_);
}

void Machine::apply(const perfdata::TaskEdge& edge, const Change& change) {
  if (change.type == perfdata::RecordType::Exit) {
    exit(edge, change.moment);
  } else if ((change.stamp.misc & perfdata::misc::fork_synthesized) != 0 ||
             (change.stamp.time == 0 && header_[change.stamp.event].stamps_all_records() &&
              header_[change.stamp.event].has(perfdata::field::time))) {
    // perf made it up for a task that is older than the recording, and lists that task's own maps.
    known_task(edge.pid, edge.tid, change.moment);
  } else {
    fork(edge, change.moment);
  }
}

void Machine::apply(const perfdata::KernelSymbol& symbol, const Change& change) {
  const RuntimeAddress end = symbol.start + symbol.size;
  if (symbol.removed) {
    kernel_.map({symbol.start, end}, change.moment, LayoutId(layout_count_++), oldest_needed_);
    return;
  }
  const symbols::BinaryIdentity identity{.kind = symbols::BinaryKind::Bpf,
                                         .path = symbol.name,
                                         .load_address = symbol.start,
                                         .size = symbol.size};
  add_mapping(kernel_, {identity, symbol.start, end}, change.moment);
}

void Machine::apply(const perfdata::Cgroup& cgroup, const Change&) { cgroups_[cgroup.id] = cgroup.path; }

void Machine::fork(const perfdata::TaskEdge& edge, Moment moment) {
  const NameId name = last_name(latest_task(edge.parent_tid));
  if (edge.pid != edge.parent_pid && edge.pid == edge.tid) {
    Image image{std::make_shared<AddressSpace>(image_of(edge.parent_pid).space->fork())};
    Process& process = processes_[edge.pid];
    process.images.set(moment, std::move(image), oldest_needed_);
    process.live_threads = 0;
  }
  const TaskId task = start_task(edge.pid, edge.tid, moment);
  tasks_[task.index()].names.set(moment, name, oldest_needed_);
}

void Machine::exit(const perfdata::TaskEdge& edge, Moment moment) {
  const TaskId task = latest_task(edge.tid);
  if (!task || std::exchange(tasks_[task.index()].has_exited, true)) return;
  Process& process = processes_[edge.pid];
  if (process.live_threads == 0) return;
  if (--process.live_threads > 0) return;
  process.exit_time = moment.time;
  exits_.emplace_back(moment.time, edge.pid);
}

void Machine::forget_dead_processes() {
  // A process is still sampled after its exit record, while the kernel frees its memory.
  constexpr uint64_t grace = 10'000'000'000;
  for (; !exits_.empty() && exits_.front().first + grace < oldest_needed_.time; exits_.pop_front()) {
    const auto process = processes_.find(exits_.front().second);
    if (process != processes_.end() && process->second.live_threads == 0 &&
        process->second.exit_time == exits_.front().first)
      processes_.erase(process);
  }
}

TaskId Machine::start_task(int32_t pid, int32_t tid, Moment moment) {
  const TaskId task(tasks_.size());
  tasks_.push_back({.main_thread = pid == tid ? task : latest_task(pid)});
  tasks_by_tid_[tid].set(moment, task, oldest_needed_);
  ++processes_[pid].live_threads;
  return task;
}

TaskId Machine::latest_task(int32_t tid) const {
  const auto tasks = tasks_by_tid_.find(tid);
  return tasks != tasks_by_tid_.end() ? *tasks->second.latest() : TaskId();
}

TaskId Machine::known_task(int32_t pid, int32_t tid, Moment moment) {
  const TaskId task = latest_task(tid);
  return task ? task : start_task(pid, tid, moment);
}

const Machine::Image& Machine::image_of(int32_t pid) {
  Timeline<Image>& images = processes_[pid].images;
  if (images.latest() == nullptr) images.set({}, {}, {});
  return *images.latest();
}

const symbols::Binary& Machine::add_mapping(AddressSpace& space, const MappedBinary& mapped, Moment moment) {
  const symbols::Binary& binary = binaries_[binaries_.intern(mapped.identity)];
  space.map({mapped.start, mapped.end, mapped.offset, &binary, mapped.is_injected}, moment,
            LayoutId(layout_count_++), oldest_needed_);
  return binary;
}

}  // namespace perfsift::profile
