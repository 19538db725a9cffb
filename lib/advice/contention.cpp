#include "advice/contention.h"

#include <algorithm>

#include "sharing/findings.h"

namespace perfsift::advice {
namespace {

using sharing::Slot;

// What all threads write together, such as a lock and its data, is best in one line.
bool gains_by_parting(const Slot& written, const Slot& used) {
  const auto leaves_written_alone = [&](const sharing::Thread& thread) {
    return std::ranges::count(written.threads, thread.tid, &sharing::Thread::tid) == 0;
  };
  return written.writes > 0 && disturb_each_other(written, used) &&
         (used.writes == 0 || std::ranges::any_of(used.threads, leaves_written_alone));
}

}  // namespace

Contention contention_in(const Shape& shape, const sharing::Findings& findings, OffsetFinder& offsets) {
  constexpr double least_false_percent = 0.5;
  Contention contention;
  for (const sharing::Finding& finding : findings.lines) {
    if (finding.false_percent < least_false_percent) continue;
    std::vector<std::pair<const Slot*, uint64_t>> own;  // with the offset in the type
    for (const Slot& slot : finding.slots)
      if (const auto offset = slot.typed != nullptr ? offsets.offset_of(*slot.typed) : std::nullopt)
        own.emplace_back(&slot, *offset);
    for (const auto& [written, written_offset] : own) {
      for (const auto& [used, used_offset] : own) {
        if (written == used || !gains_by_parting(*written, *used)) continue;
        const bool is_one_object = written->offset - written_offset == used->offset - used_offset ||
                                   written->typed->is_indexed() || used->typed->is_indexed();
        const std::pair pieces(shape.piece_at(written_offset), shape.piece_at(used_offset));
        if (!is_one_object)
          contention.is_between_objects = true;
        else if (pieces.first != pieces.second)
          contention.rivals.insert(pieces);
      }
    }
  }
  return contention;
}

}  // namespace perfsift::advice
