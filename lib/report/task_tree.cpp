#include "report/task_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "profile/mapped_binary.h"

namespace perfsift::report {

TaskTree::TaskTree(const perfdata::Header& header, bool keeps_maps)
    : header_(header), keeps_maps_(keeps_maps) {
  tasks_[start_task(0, 0)].name = "swapper";
}

void TaskTree::add(const perfdata::Change& change) {
  if (const auto* comm = std::get_if<perfdata::Comm>(&change.what)) {
    const size_t task = known_task(comm->pid, comm->tid);
    tasks_[task].name = comm->name;
    if ((change.stamp.misc & perfdata::misc::comm_exec) != 0) pieces_of(task).clear();
  } else if (change.type == perfdata::RecordType::Fork) {
    fork(std::get<perfdata::TaskEdge>(change.what), is_synthesized(change, header_[change.stamp.event]));
  } else if (const auto* mapped = std::get_if<perfdata::Mmap>(&change.what)) {
    if (profile::owner_of(*mapped, change.stamp) == profile::MapOwner::Process) map(*mapped);
  }
}

size_t TaskTree::start_task(int32_t pid, int32_t tid) {
  const size_t main_thread = pid == tid ? tasks_.size() : known_task(pid, pid);
  tasks_.push_back({.pid = pid, .tid = tid, .main_thread = main_thread});
  return latest_by_tid_[tid] = tasks_.size() - 1;
}

size_t TaskTree::known_task(int32_t pid, int32_t tid) {
  const auto known = latest_by_tid_.find(tid);
  return known != latest_by_tid_.end() ? known->second : start_task(pid, tid);
}

void TaskTree::fork(const perfdata::TaskEdge& edge, bool is_synthesized) {
  const size_t parent = known_task(edge.parent_pid, edge.parent_tid);
  // perf may have named an old task as another's parent before it lists that task itself.
  const size_t child = is_synthesized ? known_task(edge.pid, edge.tid) : start_task(edge.pid, edge.tid);
  for (std::optional<size_t> above = parent; is_synthesized && above; above = tasks_[*above].parent)
    if (above == child) return;
  tasks_[child].parent = parent;
  if (is_synthesized) return;
  tasks_[child].name = tasks_[parent].name;
  if (edge.pid == edge.tid) pieces_of(child) = pieces_of(parent);
}

// Older maps keep their parts outside the new one.
void TaskTree::map(const perfdata::Mmap& map) {
  Pieces& pieces = pieces_of(known_task(map.pid, map.tid));
  const RuntimeAddress end = map.start + map.size;
  if (!keeps_maps_ || end <= map.start) return;
  for (const RuntimeAddress bound : {map.start, end}) {
    const auto after = pieces.lower_bound(bound);
    if (after == pieces.begin()) continue;
    if (auto& [start, piece] = *std::prev(after); piece.end > bound)
      pieces[bound] = {std::exchange(piece.end, bound), piece.offset + (bound - start), piece.map};
  }
  pieces.erase(pieces.lower_bound(map.start), pieces.lower_bound(end));
  pieces[map.start] = {end, map.offset, maps_.size()};
  maps_.push_back(map);
}

void TaskTree::write(RowSink sink) const {
  // As in perf, the idle task stands alone at the top, and all others without a parent a level below it.
  std::vector<std::vector<size_t>> children(tasks_.size());
  for (size_t task = 1; task < tasks_.size(); ++task)
    children[tasks_[task].parent.value_or(0)].push_back(task);

  sink(Row("#      pid      tid     ppid  comm", Style::Faint));
  for (std::vector<std::pair<size_t, size_t>> waiting = {{0, 0}}; !waiting.empty();) {
    const auto [task, level] = waiting.back();
    waiting.pop_back();
    write_task(tasks_[task], level, sink);
    std::ranges::stable_sort(children[task], {}, [&](size_t child) { return tasks_[child].tid; });
    for (const size_t child : children[task] | std::views::reverse) waiting.emplace_back(child, level + 1);
  }
}

void TaskTree::write_task(const Task& task, size_t level, RowSink sink) const {
  const std::string start =
      fmt::format("  {:8} {:8} {:8} |", task.pid, task.tid, task.parent ? tasks_[*task.parent].tid : -1);
  sink(Row(start).add_blanks(level).add(task.name.empty() ? fmt::format(":{}", task.tid) : task.name));
  for (const auto& [address, piece] : tasks_[task.main_thread].pieces) {
    const perfdata::Mmap& map = maps_[piece.map];
    const auto listed =
        std::ranges::find(header_.build_ids, map.path, &std::pair<std::string, BuildId>::first);
    const BuildId id =
        map.build_id.empty() && listed != header_.build_ids.end() ? listed->second : map.build_id;
    sink(Row()
             .add_blanks(start.size() + 2 + level)
             .add(fmt::format("{:x}-{:x} {} {:08x} {} {}", address.value, piece.end.value, protection_of(map),
                              piece.offset.value, id.hex(), map.path)));
  }
}

}  // namespace perfsift::report
