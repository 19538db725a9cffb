#include "script/change_text.h"

#include <fmt/format.h>

namespace perfsift::script {
namespace {

namespace misc = perfdata::misc;
using perfdata::Change;

// As printf's %#x, which gives zero no prefix.
std::string hex(uint64_t number) { return number == 0 ? "0" : fmt::format("{:#x}", number); }

std::string details_of(const perfdata::Mmap& map, const Change& change) {
  const std::string range = fmt::format(" {}/{}: [{}({}) @ {}", map.pid, map.tid, hex(map.start.value),
                                        hex(map.size), hex(map.offset.value));
  if (change.type == perfdata::RecordType::Mmap)
    return fmt::format("{}]: {} {}", range, map.executable ? 'x' : 'r', map.path);
  const std::string file = (change.stamp.misc & misc::mmap_build_id) != 0
                               ? fmt::format("<{}>", map.build_id.hex())
                               : fmt::format("{:02x}:{:02x} {} {}", map.device_major, map.device_minor,
                                             map.inode, map.inode_generation);
  return fmt::format("{} {}]: {} {}", range, file, protection_of(map), map.path);
}

std::string details_of(const perfdata::Comm& comm, const Change& change) {
  return fmt::format("{}: {}:{}/{}", (change.stamp.misc & misc::comm_exec) != 0 ? " exec" : "", comm.name,
                     comm.pid, comm.tid);
}

std::string details_of(const perfdata::TaskEdge& edge, const Change&) {
  return fmt::format("({}:{}):({}:{})", edge.pid, edge.tid, edge.parent_pid, edge.parent_tid);
}

std::string details_of(const perfdata::ContextSwitch& context_switch, const Change& change) {
  const bool is_out = (change.stamp.misc & misc::switch_out) != 0;
  const bool is_forced = (change.stamp.misc & misc::switch_preempt) != 0;
  std::string direction = fmt::format(" {:11}", !is_out ? "IN" : is_forced ? "OUT preempt" : "OUT");
  if (change.type == perfdata::RecordType::Switch) return direction;
  return fmt::format("{}  {} pid/tid: {:5}/{:<5}", direction, is_out ? "next" : "prev",
                     context_switch.other_pid, context_switch.other_tid);
}

std::string details_of(const perfdata::Loss& loss, const Change&) {
  return fmt::format(" lost {}", loss.count);
}

}  // namespace

std::string describe(const Change& change) {
  const auto details = [&](const auto& what) -> std::string {
    if constexpr (requires { details_of(what, change); }) return details_of(what, change);
    return "";
  };
  return fmt::format("PERF_RECORD_{}{}", name_of(change.type), std::visit(details, change.what));
}

}  // namespace perfsift::script
