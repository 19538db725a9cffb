#pragma once

#include <string>
#include <vector>

#include "export/code.h"
#include "profile/metric.h"

namespace perfsift::exports {

using profile::Cost;
using CallId = Id<struct Call>;
using ThreadId = Id<struct Thread>;

// Where each entry is one sample, its sum is that sample's time.
inline constexpr profile::Metric sample_time{
    .name = "time",
    .measure = [](const profile::SampleView& view) { return view.sample.time; },
    .is_time = true};

// A frame and, through `caller`, those outside it.
struct Call {
  CallId caller;
  SiteId site;

  bool operator==(const Call&) const = default;
};

// With Granularity::Name, only `comm` is filled.
struct Thread {
  int32_t pid = -1;
  int32_t tid = -1;
  std::string comm;  // at the time of the sample
  std::string name;
  std::string process_name;
  std::string waiting;  // "runnable" or "sleeping: lock", if the profile has states; empty while it runs
};

// The samples that have all this in common.
struct Sample {
  ThreadId thread;
  CallId stack;       // the innermost frame, which is always the sampled instruction's
  uint64_t time = 0;  // if the profile has sample_time
  Cost cost;
};

// An event that has samples.
struct Series {
  std::string name;      // the event's; a second one of that name ends in " #2"
  bool is_time = false;  // periods are nanoseconds
  bool is_cpu_time = false;
  bool has_stretches = false;  // each sample lasts as long as it costs, and its thread says in which state
  Cost total;
  std::vector<Sample> samples;  // by thread, time and stack
};

// The lines that standard error gets, for a file that is read without it.
std::vector<std::string> as_warnings(std::vector<std::string> gaps);

// A profile as symbolized stacks, which every export is written from. All its tables are in order of
// value, and so the same in every run.
class Stacks {
 public:
  // `profile` was loaded with what add_needs() asks for.
  Stacks(profile::Profile profile, const profile::Naming& naming, Granularity granularity,
         const Workers& workers);

  // Less its frames, stacks and entries.
  const profile::Profile& profile() const { return profile_; }
  // The name of the recording's file, also where it is read from a pack.
  std::string title() const;
  // Those of the profile, as as_warnings() gives them.
  std::vector<std::string> warnings() const;
  const Code& code() const { return code_; }
  const std::vector<Series>& series() const { return series_; }
  // A call comes after its caller.
  const std::vector<Call>& calls() const { return calls_; }
  // By call: whether it is in the stack of a sample. Filters leave calls that are in none.
  std::vector<uint8_t> sampled_calls() const;
  const Call& operator[](CallId id) const { return calls_[id.index()]; }
  const Thread& operator[](ThreadId id) const { return threads_[id.index()]; }
  const Function& function_of(CallId id) const { return code_[code_[(*this)[id].site].function]; }

 private:
  bool has_states() const;
  std::vector<ThreadId> collect_threads(bool with_ids);
  std::vector<CallId> collect_calls(const Workers& workers);
  void collect_samples(bool with_ids, const Workers& workers);

  profile::Profile profile_;
  Code code_;
  std::vector<Thread> threads_;
  std::vector<Call> calls_;
  std::vector<Series> series_;
};

}  // namespace perfsift::exports
