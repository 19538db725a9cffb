#include "report/timeline.h"

#include <map>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "profile/recorded_times.h"
#include "profile/sample_filter.h"
#include "profile/task_attributes.h"
#include "waits/attributes.h"
#include "waits/measures.h"
#include "waits/sources.h"
#include "waits/stretch.h"

namespace perfsift::report {
namespace {

using waits::State;

constexpr size_t most_columns = 100;
// The time key counts from boot, so its steps must be much finer than the columns to fit them.
constexpr uint64_t steps_in_column = 10;
constexpr size_t columns_in_label = 10;
constexpr size_t most_stalls = 10;
constexpr size_t most_stalls_of_thread = 3;

// By State.
constexpr std::string_view state_letters = "#-.D?";
using TimeByState = std::array<uint64_t, state_letters.size()>;

struct ThreadKey {
  auto operator<=>(const ThreadKey&) const = default;
  std::string label() const { return fmt::format("{}:{}", tid, name); }

  uint64_t pid = 0;
  uint64_t tid = 0;
  std::string_view name;
};

struct Stall {
  ThreadKey thread;
  uint64_t from = 0;
  uint64_t until = 0;
  uint64_t length = 0;  // of the part that the filters keep
  std::string cause;
};

// 1, 2 or 5 times a power of ten, and at least a microsecond.
uint64_t column_length(uint64_t span) {
  for (uint64_t power = 1000;; power *= 10)
    for (const uint64_t factor : {1U, 2U, 5U})
      if (span / (factor * power) < most_columns) return factor * power;
}

unsigned decimals_of(uint64_t nanoseconds) {
  unsigned decimals = 9;
  for (; decimals > 0 && nanoseconds % 10 == 0; nanoseconds /= 10) --decimals;
  return decimals;
}

void add_cell(Row& line, const TimeByState& times) {
  const auto* const longest = std::ranges::max_element(times);
  const auto state = static_cast<State>(longest - times.begin());
  if (*longest == 0) {
    line.add(" ");
  } else if (is_blocked(state) && 10 * times[static_cast<size_t>(State::Running)] >= *longest) {
    line.add(":");
  } else {
    line.add(state_letters.substr(static_cast<size_t>(state), 1), state == State::Sleeping  ? Style::Faint
                                                                  : state == State::Running ? Style::Plain
                                                                                            : Style::Hot);
  }
}

void add_samples_cell(Row& line, uint64_t samples, uint64_t most) {
  line.add(samples == 0 ? " " : 2 * samples >= most ? "#" : 10 * samples >= most ? ":" : ".");
}

// A few of each thread, since an idle one may have all the longest.
std::vector<Stall> longest_stalls(std::map<std::pair<ThreadKey, uint64_t>, Stall> all) {
  std::vector<Stall> stalls;
  stalls.reserve(all.size());
  for (auto& [key, stall] : all) stalls.push_back(std::move(stall));
  std::ranges::stable_sort(stalls, std::greater(), &Stall::length);
  std::map<ThreadKey, size_t> counts;
  std::erase_if(stalls, [&](const Stall& stall) { return ++counts[stall.thread] > most_stalls_of_thread; });
  stalls.resize(std::min(stalls.size(), most_stalls));
  return stalls;
}

}  // namespace

Timeline::Timeline(query::Plan& plan, const query::Inputs& inputs) {
  const profile::Session& session = *inputs.sessions[0];
  if (inputs.sessions.size() > 1) fail("--timeline draws one recording, and -i names several");
  if (!profile::can_be_read_again(session.path()))
    fail("{}: --timeline must know how long the recording is, and so cannot read a pipe", inputs.name());
  if (plan.cost != nullptr && plan.cost != &waits::wall_measure())
    fail("--timeline draws all of each thread's time, and does not go with {}", plan.cost->name);

  const perfdata::TimeSpan span = profile::recorded_span(session.path());
  start_ = span.first;
  const profile::SampleFilter filter(plan.filter, session.header(), session.path());
  perfdata::TimeSpan chosen = filter.times().empty() ? span : perfdata::TimeSpan{UINT64_MAX, 0};
  for (const auto& [first, last] : filter.times())
    chosen = {std::min(chosen.first, first), std::max(chosen.last, last)};
  span_ = {std::clamp(chosen.first, span.first, span.last), std::clamp(chosen.last, span.first, span.last)};
  step_ = column_length(span_.last - span_.first);
  first_ = span_.first - (span_.first - start_) % step_;
  columns_ = std::max<size_t>((span_.last - first_ + step_ - 1) / step_, 1);

  plan.locations = profile::LocationDetail::None;
  plan.frames = false;
  plan.time_quantum = step_ / steps_in_column;
  for (const profile::Attribute& attribute :
       {profile::thread_attribute, profile::process_attribute, profile::time_attribute})
    plan.add_attribute(attribute);
  const waits::Sources sources(session.header(), filter);
  has_states_ =
      plan.cost != nullptr || sources.has_switches() || sources.has(waits::Source::Role::OffCpuTime);
  if (!has_states_) return;
  plan.cost = &waits::wall_measure();
  for (const profile::Attribute& attribute : {waits::state_attribute, waits::wait_attribute,
                                              waits::stall_start_attribute, waits::stall_end_attribute})
    plan.add_attribute(attribute);
}

std::string Timeline::relative(uint64_t time, unsigned decimals) const {
  return fmt::format("+{:.{}f}", static_cast<double>(time - std::min(time, start_)) / 1e9, decimals);
}

std::string Timeline::times_of(size_t first, size_t last) const {
  const auto edge_of = [&](size_t column) {
    const uint64_t time = std::clamp(first_ + column * step_, span_.first, span_.last);
    return relative(time, decimals_of(time - start_));
  };
  return edge_of(first) + "," + edge_of(last + 1);
}

void Timeline::write_axis(size_t indent, RowSink print) const {
  print(Row(
      fmt::format("# A column is {}.  {}", duration_text(step_),
                  has_states_
                      ? "# running  - runnable  . waiting  : waiting, and running a little  D disk  ? unknown"
                      : "Samples, of the most in a column:  # half or more  : a tenth  . fewer"),
      Style::Faint));
  Row axis("#", Style::Heading);
  for (size_t column = 0; column < columns_; ++column) {
    const uint64_t time = first_ + column * step_;
    if ((time - start_) / step_ % columns_in_label == 0 && axis.width() < indent + column)
      axis.pad_to(indent + column).add(relative(time, decimals_of(step_ * columns_in_label)), Style::Heading);
  }
  print(axis);
}

void Timeline::write(const profile::Profile& profile, bool quiet, LineSink sink) const {
  const auto print = [&](const Row& row) { sink(row, {}); };
  const profile::AttributeValues& threads = *profile.values_of(profile::thread_attribute);
  const profile::AttributeValues& processes = *profile.values_of(profile::process_attribute);
  const profile::AttributeValues& times = *profile.values_of(profile::time_attribute);
  const profile::AttributeValues* states = profile.values_of(waits::state_attribute);
  const profile::AttributeValues* starts = profile.values_of(waits::stall_start_attribute);
  const profile::AttributeValues* ends = profile.values_of(waits::stall_end_attribute);
  std::map<ThreadKey, std::vector<TimeByState>> rows;
  std::map<std::pair<ThreadKey, uint64_t>, Stall> stalls;
  uint64_t most_samples = 0;
  for (const profile::Entry& entry : profile.entries) {
    const profile::AttributeSetId set = entry.attributes;
    const ThreadKey thread{processes.number_of(set), threads.number_of(set), threads.text_of(set)};
    const uint64_t middle = std::max(times.number_of(set) + step_ / steps_in_column / 2, first_);
    const size_t column = std::min((middle - first_) / step_, columns_ - 1);
    TimeByState& cell = rows.try_emplace(thread, columns_).first->second[column];
    if (!has_states_) {
      most_samples = std::max(most_samples, cell[0] += entry.cost.samples);
      continue;
    }
    cell[states->number_of(set)] += entry.cost.period;
    if (ends->number_of(set) == 0) continue;
    Stall& stall = stalls[{thread, starts->number_of(set)}];
    stall = {thread, std::max(starts->number_of(set), span_.first),
             std::min(ends->number_of(set), span_.last), stall.length + entry.cost.period,
             waits::describe_waiting(profile, set)};
  }

  size_t indent = 0;
  for (const auto& [thread, cells] : rows) indent = std::max(indent, Row(thread.label()).width() + 4);
  if (!quiet) write_axis(indent, print);
  for (const auto& [thread, cells] : rows) {
    Row line("  " + thread.label());
    line.pad_to(indent);
    for (const TimeByState& cell : cells)
      has_states_ ? add_cell(line, cell) : add_samples_cell(line, cell[0], most_samples);
    sink(line, {.first_cell = indent});
  }

  if (stalls.empty()) return;
  print(Row());
  if (!quiet)
    print(Row("# The longest stalls. Give a range to --wall, or to --critical-path for its cause.",
              Style::Faint));
  for (const Stall& stall : longest_stalls(std::move(stalls))) {
    Row line("  " + stall.thread.label());
    const std::string range = relative(stall.from, 6) + "," + relative(stall.until, 6);
    line.pad_to(indent).add(fmt::format("{:>10}  {:<16}  --tid {} --time {}", duration_text(stall.length),
                                        stall.cause, stall.thread.tid, range));
    sink(line, {.tid = stall.thread.tid, .stall = range});
  }
}

}  // namespace perfsift::report
