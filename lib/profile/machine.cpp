#include "profile/machine.h"

#include <fmt/format.h>

#include "base/text.h"
#include "elf/file.h"
#include "profile/recorded_arch.h"
#include "profile/survey.h"
#include "symbols/jit_dump.h"
#include "symbols/names.h"
#include "symbols/zip_archive.h"

namespace perfsift::profile {
namespace {

// perf, and older kernels, give each of these the length of a page, though several may share one.
bool is_bpf_trampoline(std::string_view name) {
  return name.starts_with("bpf_trampoline_") || name.starts_with("bpf_dispatcher_");
}

// Records call every vDSO "[vdso]". One that a 32-bit process can reach goes by the process's program.
void identify_vdso(MappedBinary& vdso, const symbols::Binary* program) {
  if (vdso.mapping.start.value > UINT32_MAX) return;
  const elf::File* image = program != nullptr ? program->image() : nullptr;
  if (image != nullptr && image->address_size() == 8) return;
  vdso.identity.path = "[vdso32]";
  if (image != nullptr) vdso.identity.machine = image->machine();
}

}  // namespace

using perfdata::Change;
using symbols::BinaryKind;

Machine::Machine(const perfdata::Header& header, symbols::BinarySet& binaries)
    : header_(header), binaries_(binaries) {
  tasks_[start_task(0, 0, {}).index()].names.set({}, names_.intern("swapper"), {});
  const perfdata::RecordingFile& file = header.file;
  std::function<symbols::Survey()> survey;
  if (!file.path.empty())
    survey = [path = file.path, workers = binaries.options().workers] { return take_survey(path, workers); };
  const bool is_monotonic = std::ranges::any_of(header.events, &perfdata::Event::has_monotonic_times);
  binaries.evidence().describe({file.created, file.modified, header.clock_start, is_monotonic},
                               std::move(survey));
}

const isa::Arch* Machine::arch() const {
  return arch_.get([&] { return find_recorded_arch(header_, binaries_.options()); });
}

void Machine::apply(std::span<const Change> changes, Moment oldest_needed) {
  oldest_needed_ = oldest_needed;
  forget_dead_processes();
  for (; build_ids_listed_ < header_.build_ids.size(); ++build_ids_listed_) {
    const auto& [path, id] = header_.build_ids[build_ids_listed_];
    binaries_.evidence().list_build_id(build_ids_listed_, path, id);
  }
  if (header_.has_injected_build_ids) binaries_.evidence().note_injected_build_ids();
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
      state.lasting_layout = state.layout = image->space->layout_at(moment, state.valid);
      date_jit_code(state, moment);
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
  switch (owner_of(map, change.stamp)) {
    case MapOwner::Kernel: map_kernel_code(map, change.moment); break;
    case MapOwner::Process: map_user_code(map, change); break;
    case MapOwner::Guest: break;
  }
}

void Machine::map_kernel_code(const perfdata::Mmap& map, Moment moment) {
  // `perf inject --mmap2-buildids` repeats BPF programs as if they were modules.
  if (map.path.starts_with("bpf_")) return;
  const symbols::Binary& binary = add_mapping(kernel_, identify_kernel_map(map, header_), moment);
  if (binary.identity().kind == BinaryKind::Kernel) kernel_image_ = &binary;
}

void Machine::map_user_code(const perfdata::Mmap& map, const Change& change) {
  known_task(map.pid, map.tid, change.moment);
  const Image image = image_of(map.pid);
  MappedBinary mapped = identify_user_map(map);
  symbols::BinaryIdentity& identity = mapped.identity;
  if (identity.kind == BinaryKind::Vdso) identify_vdso(mapped, image.space->program());
  if (identity.kind == BinaryKind::Jit || identity.kind == BinaryKind::JitDump)
    identity.time = processes_[identity.pid].start_time;
  if (identity.kind == BinaryKind::File && !mapped.mapping.is_injected) {
    identity.time = mapped.mapping.time = change.stamp.time;
    select_member(mapped);
  }
  const bool is_vdso = identity.kind == BinaryKind::Vdso;
  add_mapping(*image.space, std::move(mapped), change.moment);
  // The kernel maps the vDSO last, just before the new program starts.
  if (image.before_exec && is_vdso)
    processes_[map.pid].images.set(change.moment, {image.space}, oldest_needed_);
}

// Each library in a zip file is a binary of its own.
void Machine::select_member(MappedBinary& mapped) {
  auto& [identity, mapping] = mapped;
  // simpleperf has done this already.
  if (const size_t mark = identity.path.find(".apk!/"); mark != std::string::npos) {
    identity.archive = identity.path.substr(0, identity.path.find(symbols::member_mark, mark));
    return;
  }
  if (!identity.build_id.empty() || mapping.offset == FileOffset() ||
      symbols::is_library_name(base_name(identity.path)) ||
      !binaries_.evidence().listed_build_ids(identity.path).empty())
    return;
  const symbols::StoredMember* member = binaries_.member_at(identity, mapping.offset);
  if (member == nullptr) return;
  identity.archive = identity.path;
  identity.path.append(symbols::member_mark).append(member->name);
  identity.code_map.offset = mapping.offset = mapping.offset - member->start.value;
}

void Machine::apply(const perfdata::Comm& comm, const Change& change) {
  const TaskId task = known_task(comm.pid, comm.tid, change.moment);
  tasks_[task.index()].names.set(change.moment, names_.intern(comm.name), oldest_needed_);
  if ((change.stamp.misc & perfdata::misc::comm_exec) == 0) return;
  // A thread that calls exec takes over the tid of the main thread, which has just exited.
  tasks_[task.index()].has_exited = false;
  // perf forks the command that it records before it starts recording.
  if (uint64_t& start = processes_[comm.pid].start_time; start == 0) start = change.stamp.time;
  Image image{.before_exec = image_of(comm.pid).space};
  image.space->start_layout(LayoutId(layout_count_++));
  processes_[comm.pid].images.set(change.moment, std::move(image), oldest_needed_);
}

void Machine::apply(const perfdata::TaskEdge& edge, const Change& change) {
  if (change.type == perfdata::RecordType::Exit) {
    exit(edge, change.moment);
  } else if (is_synthesized(change, header_[change.stamp.event])) {
    known_task(edge.pid, edge.tid, change.moment);
  } else {
    fork(edge, change.moment);
  }
}

void Machine::apply(const perfdata::KernelSymbol& symbol, const Change& change) {
  const MapTree maps = kernel_.latest();
  const Mapping* holder = maps.find(symbol.start);
  RuntimeAddress end = symbol.start + symbol.size;
  if (is_bpf_trampoline(symbol.name)) {
    const Mapping* next = maps.first_ending_after(holder != nullptr ? holder->end : symbol.start);
    if (next != nullptr) end = std::min(end, next->start);
  }
  // Whatever starts inside a trampoline shows that it ends before there.
  if (!symbol.removed && holder != nullptr && is_bpf_trampoline(holder->binary->identity().path))
    unmap_kernel_code(symbol.start, holder->end, change.moment);
  if (symbol.removed) {
    unmap_kernel_code(symbol.start, end, change.moment);
    return;
  }
  add_mapping(kernel_,
              {{.kind = BinaryKind::Bpf,
                .path = symbol.name,
                .load_address = symbol.start,
                .size = end - symbol.start},
               {symbol.start, end}},
              change.moment);
}

void Machine::unmap_kernel_code(RuntimeAddress start, RuntimeAddress end, Moment moment) {
  kernel_.map({start, end}, moment, LayoutId(layout_count_++), oldest_needed_);
}

void Machine::apply(const perfdata::Cgroup& cgroup, const Change&) { cgroups_[cgroup.id] = cgroup.path; }

void Machine::fork(const perfdata::TaskEdge& edge, Moment moment) {
  const NameId name = last_name(latest_task(edge.parent_tid));
  if (edge.pid != edge.parent_pid && edge.pid == edge.tid) {
    Image image{std::make_shared<AddressSpace>(image_of(edge.parent_pid).space->fork(moment))};
    if (!image.space->jit_maps().empty() || !image.space->jit_dumps().empty()) {
      symbols::BinaryIdentity own = jit_map_of(edge.pid);
      own.time = moment.time;
      image.space->set_own_jit_map(binaries_[binaries_.intern(own)], LayoutId(layout_count_++));
    }
    Process& process = processes_[edge.pid];
    process.start_time = moment.time;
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
  // perf record --off-cpu adds samples of any process after the end.
  if (std::ranges::any_of(header_.events, &perfdata::Event::is_off_cpu_time)) return;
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

const symbols::Binary& Machine::add_mapping(AddressSpace& space, MappedBinary mapped, Moment moment) {
  mapped.mapping.binary = &binaries_[binaries_.intern(mapped.identity)];
  space.map(mapped.mapping, moment, LayoutId(layout_count_++), oldest_needed_);
  return *mapped.mapping.binary;
}

void Machine::date_jit_code(TaskState& state, Moment moment) const {
  uint64_t period_start = 0;
  size_t changing_sources = 0;
  const auto narrow_to = [&](const auto& period) {
    state.valid.from = std::max(state.valid.from, Moment{period.from, 0});
    state.valid.until = std::min(state.valid.until, Moment{period.until, 0});
    period_start = std::max(period_start, period.from);
    const bool changes = period.from != 0 || period.until != UINT64_MAX;
    changing_sources += changes ? 1 : 0;
    return changes;
  };
  for (const symbols::Binary* map : state.space->jit_maps()) {
    const symbols::JitHistory* history = dates_jit_code_ ? map->jit_history() : nullptr;
    if (history == nullptr) continue;
    if (const symbols::JitHistory::Period period = history->period_at(moment.time); narrow_to(period)) {
      state.jit_history = history;
      state.certain_jit_lines = period.certain_lines;
    }
  }
  for (const AddressSpace::MappedDump& mapped : state.space->jit_dumps())
    if (mapped.is_written_at(moment) && mapped.binary->jit_dump() != nullptr)
      narrow_to(mapped.binary->jit_dump()->period_at(moment.time));
  if (changing_sources == 0) return;
  if (changing_sources > 1) state.jit_history = nullptr;
  const std::scoped_lock lock(dated_layouts_mutex_);
  const LayoutId unused(UINT32_MAX - 1 - dated_layouts_.size());
  state.layout = dated_layouts_.try_emplace({state.layout, period_start}, unused).first->second;
}

}  // namespace perfsift::profile
