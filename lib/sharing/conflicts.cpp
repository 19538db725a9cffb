// Samples never show two accesses at one moment, so "at the same time" must be read from their order. Call
// the touches of one thread to the same bytes in the same way a stream. A touch is in conflict if it falls
// between two touches of another thread's stream, which are on another CPU and not far apart, that thread is
// around, and either side writes. Threads that take turns meet that test too, whenever a turn is short. So a
// conflict is evidence only if the gap that it fell into is an ordinary one for that stream, and the other
// thread was running throughout or the line's samples show the threads at one instant. A line is contended if
// for two threads a good part of the conflicts are evidence.

#include "sharing/conflicts.h"

#include <algorithm>

namespace perfsift::sharing {
namespace {

using Conflict = Touch::Conflict;

constexpr uint64_t longest_span = 100'000'000;  // nanoseconds
// Of a stream's time, 92% lies in gaps of up to this many medians if its samples come at random.
constexpr uint64_t ordinary_medians = 6;
constexpr size_t least_evidence_one_in = 4;
constexpr size_t most_open_gaps = 64;  // bounds the work for a line that hundreds of threads use

// What follows a touch in its stream.
struct StreamGap {
  const Touch* from = nullptr;
  const Touch* to = nullptr;  // null if the stream ends, or pauses for too long
  bool is_ordinary = false;
  Activity::Stretch stretch = {};  // of its thread, as last looked up
};

std::vector<StreamGap> gaps_after(std::span<const Touch> touches) {
  const auto stream_of = [](const Touch* touch) {
    return std::tuple(touch->tid, touch->offset, touch->size, touch->writes);
  };
  std::vector<const Touch*> by_stream;
  by_stream.reserve(touches.size());
  for (const Touch& touch : touches) by_stream.push_back(&touch);
  std::ranges::stable_sort(by_stream, {}, stream_of);

  std::vector<StreamGap> gaps(touches.size());
  std::vector<uint64_t> lengths;
  for (size_t first = 0, end = 0; first < by_stream.size(); first = end) {
    lengths.clear();
    for (end = first + 1; end < by_stream.size() && stream_of(by_stream[end]) == stream_of(by_stream[first]);
         ++end)
      lengths.push_back(by_stream[end]->time - by_stream[end - 1]->time);
    const uint64_t median = std::min(median_gap(lengths), longest_span);
    for (size_t index = first + 1; index < end; ++index) {
      const Touch* from = by_stream[index - 1];
      if (const uint64_t length = by_stream[index]->time - from->time; length <= longest_span)
        gaps[static_cast<size_t>(from - touches.data())] = {from, by_stream[index],
                                                            length <= ordinary_medians * median};
    }
  }
  return gaps;
}

bool is_in_conflict(const Touch& touch, const StreamGap& gap) {
  return touch.may_disturb(*gap.from) && touch.may_disturb(*gap.to);
}

// Threads that fight over a lock are often in the kernel or asleep, as are those that hand work back and
// forth. But only the first are sampled at nearly one instant as often as chance has it.
bool are_seen_at_once(std::span<const Touch> touches, uint64_t running_gap) {
  constexpr uint64_t instants_in_reach = 16;
  constexpr size_t most_in_reach = 256;
  constexpr size_t least_pairs = 8;
  const uint64_t instant = running_gap / 10;
  size_t at_once = 0;
  size_t within_reach = 0;
  for (size_t index = 1; index < touches.size(); ++index) {
    for (size_t back = 1; back <= std::min(index, most_in_reach); ++back) {
      const uint64_t distance = touches[index].time - touches[index - back].time;
      if (distance / instants_in_reach > instant) break;
      if (!touches[index].may_disturb(touches[index - back])) continue;
      ++within_reach;
      at_once += distance <= instant ? 1 : 0;
    }
  }
  return at_once >= least_pairs && 2 * at_once * instants_in_reach >= within_reach;
}

void open_gap(std::vector<StreamGap>& open, const StreamGap& gap) {
  if (open.size() < most_open_gaps) {
    open.push_back(gap);
  } else if (gap.from->writes) {
    const auto reader =
        std::ranges::find_if(open, [](const StreamGap& other) { return !other.from->writes; });
    if (reader != open.end()) *reader = gap;
  }
}

// The threads that did something to a byte, as far as it takes to tell whether another than one given did.
struct ByteUsers {
  void add(int32_t tid) {
    has_many = has_other_than(tid);
    last = tid;
  }
  bool has_other_than(int32_t tid) const { return has_many || (last && *last != tid); }

  std::optional<int32_t> last;
  bool has_many = false;
};

}  // namespace

size_t judge_by_times(std::span<Touch> touches, const Activity& activity, profile::EventId event,
                      uint64_t running_gap) {
  using enum Activity::Stretch::State;
  // It takes A B A B for each of two threads to fall between the other's touches.
  if (touches.size() < 4 || std::ranges::none_of(touches, &Touch::writes) ||
      std::ranges::all_of(touches, [&](const Touch& touch) { return touch.tid == touches[0].tid; }))
    return 0;
  struct Tally {
    size_t conflicts = 0;
    size_t evidence = 0;
  };
  HashMap<int32_t, Tally> by_thread;
  const std::vector<StreamGap> gaps = gaps_after(touches);
  const bool is_at_once = touches[0].cpu >= 0 && are_seen_at_once(touches, running_gap);
  std::vector<StreamGap> open;
  for (size_t index = 0; index < touches.size(); ++index) {
    Touch& touch = touches[index];
    std::erase_if(open, [&](const StreamGap& gap) { return gap.to == &touch; });
    Conflict proven = Conflict::None;
    for (StreamGap& gap : open) {
      if (!is_in_conflict(touch, gap)) continue;
      if (touch.time >= gap.stretch.end) gap.stretch = activity.at(event, gap.from->tid, touch.time);
      if (gap.stretch.state == Away) continue;
      const Conflict conflict = touch.overlaps(*gap.from) ? Conflict::SameBytes : Conflict::OtherBytes;
      touch.conflict = std::max(touch.conflict, conflict);
      if (gap.is_ordinary && (is_at_once || gap.stretch.state == Running))
        proven = std::max(proven, conflict);
    }
    if (gaps[index].to != nullptr) open_gap(open, gaps[index]);
    if (touch.conflict == Conflict::None) continue;
    Tally& tally = by_thread[touch.tid];
    ++tally.conflicts;
    if (proven == Conflict::None) continue;
    ++tally.evidence;
    touch.conflict = proven;
  }
  size_t threads = 0;
  size_t evidence = 0;
  for (const auto& [tid, tally] : by_thread) {
    if (least_evidence_one_in * tally.evidence < tally.conflicts) continue;
    ++threads;
    evidence += tally.evidence;
  }
  return threads >= 2 ? evidence : 0;
}

size_t judge_by_hitm(std::span<Touch> touches, uint32_t line_size) {
  const auto hitm =
      static_cast<size_t>(std::ranges::count_if(touches, [](const Touch& touch) { return touch.is_hitm; }));
  if (hitm == 0) return 0;
  std::vector<ByteUsers> users(line_size);
  std::vector<ByteUsers> writers(line_size);
  ByteUsers of_line;
  for (const Touch& touch : touches) {
    of_line.add(touch.tid);
    for (size_t byte = touch.offset; byte < size_t{touch.offset} + touch.size; ++byte) {
      users[byte].add(touch.tid);
      if (touch.writes) writers[byte].add(touch.tid);
    }
  }
  if (!of_line.has_many) return hitm;
  // Some thread wrote. If no write was sampled, any of the accessed bytes may be the written ones.
  const bool has_writes = std::ranges::any_of(touches, &Touch::writes);
  for (Touch& touch : touches) {
    const auto rivals =
        std::span(touch.writes || !has_writes ? users : writers).subspan(touch.offset, touch.size);
    touch.conflict =
        std::ranges::any_of(rivals, [&](const ByteUsers& byte) { return byte.has_other_than(touch.tid); })
            ? Conflict::SameBytes
            : Conflict::OtherBytes;
  }
  return hitm;
}

}  // namespace perfsift::sharing
