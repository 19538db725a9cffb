#include "waits/measures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/open.h"
#include "waits/attributes.h"
#include "waits/critical_path.h"
#include "waits/record_options.h"

namespace perfsift::waits {
namespace {

enum class Measure : uint8_t { OffCpu, Wall, Latency, CriticalPath };

class WaitStage final : public profile::OrderedStage {
 public:
  WaitStage(Measure measure, const profile::StageContext& context)
      : measure_(measure),
        context_(context),
        sources_(context.session.header(), context.filter),
        readers_(context.worker_count),
        tracker_(sources_,
                 {.emits_running = measure != Measure::OffCpu,
                  .emits_waiting = measure != Measure::Latency,
                  .trusts_periods =
                      !sources_.has_switches() || (measure == Measure::Latency && sources_.has_timer),
                  .locates_locks = wants(Value::Lock)},
                 context.output, [this](const Stretch& stretch) { take(stretch); }) {
    check_recording();
  }

  Step read(const profile::Slice& slice, profile::PrototypeTable& prototypes, unsigned worker) override {
    if (!readers_[worker])
      readers_[worker] = std::make_unique<ThreadEventReader>(
          context_.session, sources_,
          ThreadEventReader::Wants{measure_ != Measure::OffCpu, measure_ != Measure::Latency}, prototypes);
    return [this, events = readers_[worker]->read(slice)] {
      for (const ThreadEvent& event : events) tracker_.follow(event);
    };
  }

  void finish() override {
    const perfdata::Statistics statistics = context_.session.reader().statistics();
    tracker_.finish(statistics.lost_by_events > statistics.lost_in_buffers);
    report_doubts(statistics.lost_samples());
    if (measure_ != Measure::CriticalPath) return;
    const ThreadId first = job();
    path_.settle(tracker_.threads(), first,
                 context_.options.filter.tids.empty() ? last_of_process(first) : first);
    for (const perfdata::TimeSpan& span : context_.output.chosen_times())
      path_.walk(span, [&](const Stretch& stretch) { add(stretch); });
  }

 private:
  bool wants(Value value) const { return context_.output.wants(static_cast<size_t>(value)); }
  std::string option() const { return fmt::format("--{}", context_.options.cost->name); }

  [[noreturn]] void refuse(std::string_view what, std::string_view lack) const {
    fail("{}: {} needs {}; {}", perfdata::display_name(context_.session.path()), what, lack, record_advice());
  }

  void check_recording() const {
    using Role = Source::Role;
    const bool is_summed = measure_ == Measure::OffCpu || measure_ == Measure::Wall;
    if (!sources_.has_switches() && !(is_summed && sources_.has(Role::OffCpuTime)))
      refuse(option(), "the times of context switches");
    const auto is_timed = [](const perfdata::Event& event) {
      return event.has(perfdata::field::time) && event.stamps_all_records();
    };
    if (sources_.has_switches() && !std::ranges::all_of(context_.session.header().events, is_timed))
      refuse(option(), "a time on every record");
    if (measure_ == Measure::Wall && !sources_.has_switches() && !sources_.has_timer)
      refuse(option(), "context switches, or a timer such as cpu-clock beside the off-CPU samples");
    check_chosen_events();
    if (measure_ == Measure::Latency && !sources_.has(Role::Running))
      refuse(option(), "samples of a timer or of cycles");
    if (measure_ == Measure::CriticalPath && !sources_.has(Role::Waking)) refuse(option(), "wake-ups");
    if (wants(Value::Waker) && !sources_.has(Role::Waking)) refuse("the key 'waker'", "wake-ups");
    if (wants(Value::Parallelism) && !sources_.has_switches())
      refuse("the key 'parallelism'", "the times of context switches");
    if ((wants(Value::Lock) || wants(Value::LockAddress)) && !sources_.has_lock_addresses)
      refuse("a lock's address", "stacks at the switches, with registers or with syscalls:sys_enter_futex");
    const std::string& tids = context_.options.filter.tids;
    if (measure_ == Measure::CriticalPath && !tids.empty() && !parse_integer<int32_t>(tids))
      fail("--critical-path ends in one thread, and --tid has '{}'", tids);
  }

  void check_chosen_events() const {
    const std::vector<std::string>& names = context_.options.filter.events;
    if (names.empty()) return;
    for (size_t index = 0; index < context_.session.header().events.size(); ++index)
      if (const perfdata::EventId event(index);
          context_.filter.keeps_event(event) && sources_[event].role != Source::Role::None)
        return;
    fail("{}: {} takes its times from a timer, cycles and context switches, and -e {} chooses none of those",
         perfdata::display_name(context_.session.path()), option(), fmt::join(names, ","));
  }

  void take(const Stretch& stretch) {
    if (measure_ == Measure::CriticalPath) {
      path_.add(stretch);
    } else if (measure_ == Measure::Latency) {
      context_.output.add_sample(stretch.prototype, stretch.until,
                                 (stretch.until - stretch.from) / stretch.parallelism,
                                 values_of(stretch, UINT64_MAX));
    } else if (stretch.until == perfdata::appended_time && cares_for_times()) {
      untimed_ += stretch.until - stretch.from;
    } else {
      add(stretch);
    }
  }

  void add(const Stretch& stretch) {
    context_.output.add_stretch(stretch.prototype, stretch.from, stretch.until,
                                values_of(stretch, context_.options.time_quantum));
  }

  bool cares_for_times() const {
    const profile::BuildOptions& options = context_.options;
    return !options.filter.times.empty() || !options.sums_samples ||
           std::ranges::any_of(options.attributes, &profile::Attribute::is_time);
  }

  void report_doubts(uint64_t lost_records) const {
    const Tracker::Doubts& doubts = tracker_.doubts();
    if (lost_records == 0 && 4 * doubts.unannounced_switches > doubts.switches)
      refuse(option(), "switch records, or sched_switch on whole CPUs");
    const double unknown = static_cast<double>(doubts.unknown_time) /
                           static_cast<double>(std::max<uint64_t>(doubts.all_time, 1));
    if (lost_records > 0) {
      context_.output.warn(fmt::format(
          "{} lost while recording, so {} of the threads' time has the state unknown; raise perf record's -m",
          counted(lost_records, "record"), percent_text(100 * unknown)));
    } else if (unknown >= profile::least_notable_share) {
      context_.output.warn(
          fmt::format("some switches are missing, so {} of the threads' time has the state unknown",
                      percent_text(100 * unknown)));
    }
    if (doubts.open_waits > 0 && context_.options.filter.times.empty())
      context_.output.warn(
          fmt::format("{} still waited at the last record, and the recording does not say for how long after "
                      "it; record with -a to see a wait that does not end",
                      counted(doubts.open_waits, "thread")));
    if (untimed_ > 0)
      context_.output.warn(fmt::format(
          "{} of waits were left out, since perf record --off-cpu does not say when they were; lower its "
          "--off-cpu-thresh",
          duration_text(untimed_)));
  }

  ThreadId job() const {
    const std::string& tid = context_.options.filter.tids;
    const ThreadId thread = tid.empty() ? tracker_.command() : tracker_.find(*parse_integer<int32_t>(tid));
    const std::string name = perfdata::display_name(context_.session.path());
    if (!thread && !tid.empty()) fail("{}: no thread {} ran in it", name, tid);
    if (!thread)
      fail("{}: it holds no command that perf started; choose the path's last thread with --tid", name);
    return thread;
  }

  // After pthread_exit in main, other threads go on. Those that exit() kills end just after it.
  ThreadId last_of_process(ThreadId first) const {
    constexpr uint64_t time_to_kill = 20'000'000;
    const std::vector<Thread>& threads = tracker_.threads();
    const Thread& main = threads[first.index()];
    ThreadId last = first;
    for (size_t index = first.index(); index < threads.size(); ++index)
      if (threads[index].pid == main.pid &&
          threads[index].since > std::max(threads[last.index()].since, main.since + time_to_kill))
        last = ThreadId(index);
    return last;
  }

  const Measure measure_;
  const profile::StageContext context_;
  const Sources sources_;
  std::vector<std::unique_ptr<ThreadEventReader>> readers_;  // by worker
  Tracker tracker_;
  CriticalPath path_;
  uint64_t untimed_ = 0;
};

std::unique_ptr<profile::OrderedStage> make_stage(const profile::StageContext& context) {
  return std::make_unique<WaitStage>(static_cast<Measure>(context.options.cost - measures().data()), context);
}

constexpr profile::StageDefinition stage_of(Measure measure) {
  const bool has_waits = measure != Measure::Latency;
  return {.make = make_stage,
          .attribute_names = attribute_names,
          .sample_fields = perfdata::field::addr,
          .takes_tid_option = measure == Measure::CriticalPath,
          .emits_stretches = has_waits,
          .default_keys = has_waits ? "comm,state,wait,sym" : "",
          .default_keys_without_stacks = has_waits ? "comm,state" : ""};
}

constexpr profile::StageDefinition stages[] = {stage_of(Measure::OffCpu), stage_of(Measure::Wall),
                                               stage_of(Measure::Latency), stage_of(Measure::CriticalPath)};

constexpr profile::Metric metric_of(Measure measure, std::string_view name, std::string_view heading,
                                    std::string_view help) {
  return {.name = name,
          .heading = heading,
          .help = help,
          .unit = profile::nanoseconds,
          .stage = &stages[static_cast<size_t>(measure)]};
}

// By Measure.
constexpr profile::Metric measure_table[] = {
    metric_of(Measure::OffCpu, "off-cpu", "Time off the CPU",
              "A stack costs the time for which its thread was not running."),
    metric_of(Measure::Wall, "wall", "Wall-clock time of all threads",
              "A stack costs that time, and its running time."),
    metric_of(Measure::Latency, "latency", "Running time by parallelism",
              "A stack costs its running time divided by the threads that ran then."),
    metric_of(
        Measure::CriticalPath, "critical-path", "Elapsed time",
        "A stack costs the time that it added to the duration of the recorded command, or of the thread and "
        "interval that --tid and --time choose.")};

}  // namespace

std::span<const profile::Metric> measures() { return measure_table; }

const profile::Metric* find_measure(std::string_view name) {
  const auto* found = std::ranges::find(measure_table, name, &profile::Metric::name);
  return found != std::end(measure_table) ? found : nullptr;
}

const profile::Metric& wall_measure() { return measure_table[static_cast<size_t>(Measure::Wall)]; }

}  // namespace perfsift::waits
