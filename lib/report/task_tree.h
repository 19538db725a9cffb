#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/row.h"
#include "perfdata/change.h"
#include "perfdata/header.h"

namespace perfsift::report {

// Who started whom, for --tasks, and what each process had mapped in the end, for --mmaps. Unlike
// profile::Machine it forgets no task, and knows no time but the end.
class TaskTree {
 public:
  TaskTree(const perfdata::Header& header, bool keeps_maps);

  // In time order.
  void add(const perfdata::Change& change);
  // In perf's layout: each task under its parent, by tid.
  void write(RowSink sink) const;

 private:
  struct Piece {
    RuntimeAddress end;
    FileOffset offset;
    size_t map = 0;  // in maps_
  };
  using Pieces = std::map<RuntimeAddress, Piece>;  // by start
  struct Task {
    int32_t pid = 0;
    int32_t tid = 0;
    std::string name = {};
    std::optional<size_t> parent = {};
    size_t main_thread = 0;
    Pieces pieces = {};  // of a main thread
  };

  size_t start_task(int32_t pid, int32_t tid);
  size_t known_task(int32_t pid, int32_t tid);
  Pieces& pieces_of(size_t task) { return tasks_[tasks_[task].main_thread].pieces; }
  void fork(const perfdata::TaskEdge& edge, bool is_synthesized);
  void map(const perfdata::Mmap& map);
  void write_task(const Task& task, size_t level, RowSink sink) const;

  const perfdata::Header& header_;
  const bool keeps_maps_;
  std::vector<Task> tasks_;
  HashMap<int32_t, size_t> latest_by_tid_;
  std::vector<perfdata::Mmap> maps_;
};

}  // namespace perfsift::report
