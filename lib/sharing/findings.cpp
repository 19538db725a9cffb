#include "sharing/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <ranges>

#include "access/cache_line.h"
#include "access/sampled_access.h"
#include "base/error.h"
#include "base/text.h"
#include "isa/arch.h"
#include "perfdata/open.h"
#include "sharing/coincidences.h"
#include "sharing/conflicts.h"
#include "sharing/slots.h"
#include "sharing/touched_lines.h"

namespace perfsift::sharing {
namespace {

namespace field = perfdata::field;
using perfdata::Event;
using profile::Profile;

// Fewer samples than this can interleave by chance.
constexpr size_t least_timed_evidence = 10;

bool can_judge(const Event& event) {
  return !event.is_dummy() && event.has(field::time) && event.has(field::tid) &&
         event.has(access::with_addresses.sample_fields) &&
         (event.is_timer() ? event.has(field::regs_user | field::regs_intr)
                           : event.has(field::cpu | field::data_src));
}

bool has_latencies(const Event& event) {
  return event.type != perfdata::EventType::Software && event.has(field::data_src) &&
         event.has(field::weight | field::weight_struct);
}

// Whether user code cannot be decoded, as with a missing file or a JIT that writes only a map. The vDSO
// does not count, since it shares nothing but the clock.
bool lacks_code(const profile::Location& location, const profile::Place& place) {
  if (location.mode != profile::CpuMode::User ||
      (location.binary != nullptr && location.binary->identity().kind == symbols::BinaryKind::Vdso))
    return false;
  return !can_be_annotated(location, place) || !isa::has(location.binary->arch(), isa::Capability::Effects);
}

struct ContendedLine {
  std::span<Touch> touches;  // those that are shown
  size_t evidence = 0;
  uint64_t cost = 0;
  uint64_t false_cost = 0;
  Verdict verdict = Verdict::Unknown;
};

class ContentionFinder {
 public:
  ContentionFinder(const Profile& profile, const Workers& workers)
      : profile_(profile), workers_(workers), columns_(profile), is_used_(profile.events.size()) {
    findings_.line_size = profile.sources[0].session->cache_line_size();
  }

  Findings find() && {
    choose_events();
    const TouchedLines touched = touches_by_line(profile_, is_used_, findings_.line_size, workers_);
    const std::span<const Touch> touches = touched.touches;
    findings_.samples_with_address = static_cast<uint64_t>(
        std::ranges::count_if(touches, [](const Touch& touch) { return !touch.is_nearby; }));
    findings_.unread_percent = profile::percent_of({unread_cost()}, {total_});
    warn_of_blind_spots(touches);
    const std::vector<ContendedLine> lines = judge(touched.lines);
    findings_.types = std::make_shared<AccessTypes>(profile_);
    const SlotMaker slots(profile_, *findings_.types, findings_.is_by_hitm, total_);
    const std::vector<std::vector<const ContendedLine*>> groups = group(lines, slots);
    findings_.lines.resize(groups.size());
    workers_.for_each(groups.size(), [&](size_t index, unsigned) {
      findings_.lines[index] = describe(groups[index], slots);
    });
    std::ranges::sort(findings_.lines, {}, [](const Finding& finding) {
      return std::pair(-finding.percent, order_of(finding.line));
    });
    return std::move(findings_);
  }

 private:
  static std::tuple<uint64_t, FileOffset, std::string_view> order_of(const profile::Datum& line) {
    return {line.owner, line.location.offset, binary_path(line.location)};
  }

  // Loads and stores are events of their own for the hardware, and only loads have a cost. Other events
  // would each tell the whole story, so the first is enough.
  void choose_events() {
    std::vector<bool> has_address(is_used_.size());
    std::vector<bool> has_snoop(is_used_.size());
    for (size_t entry = 0; entry < profile_.entries.size(); ++entry) {
      const size_t event = profile_.entries[entry].event.index();
      if (!has_address[event]) has_address[event] = columns_.datum(entry).exists();
      if (columns_.has_snoop(entry)) has_snoop[event] = findings_.is_by_hitm = true;
    }
    const auto fitness = [&](size_t event) {
      const profile::EventProfile& known = profile_.events[event];
      return std::tuple(known.is_chosen, can_judge(known.event), static_cast<bool>(has_address[event]));
    };
    const size_t fittest = std::ranges::max(std::views::iota(size_t{0}, is_used_.size()), {}, fitness);
    for (size_t event = 0; event < is_used_.size(); ++event) {
      const profile::EventProfile& known = profile_.events[event];
      const bool is_costed = findings_.is_by_hitm ? has_snoop[event] : event == fittest;
      is_used_[event] = is_costed || (findings_.is_by_hitm && known.event.has(field::data_src));
      if (is_used_[event]) findings_.samples += known.total.samples;
      if (!is_costed) continue;
      findings_.events.push_back(known.event.name);
      total_ += known.total.period;
      timed_event_ = profile::EventId(event);
    }
  }

  uint64_t unread_cost() const {
    uint64_t cost = 0;
    if (!profile_[timed_event_].event.has(field::regs_user | field::regs_intr)) return cost;
    std::vector<std::optional<bool>> is_unread(profile_.locations.size());
    for (size_t index = 0; index < profile_.entries.size(); ++index) {
      const profile::Entry& entry = profile_.entries[index];
      if (entry.event != timed_event_ || columns_.datum(index).exists()) continue;
      std::optional<bool>& known = is_unread[entry.location.index()];
      if (!known) known = lacks_code(profile_[entry.location], profile_.place(entry.location));
      if (*known) cost += entry.cost.period;
    }
    return cost;
  }

  void warn_of_blind_spots(std::span<const Touch> touches) {
    const std::string name = perfdata::display_name(profile_.sources[0].session->path());
    if (touches.empty() && !profile_.entries.empty())
      findings_.warnings.push_back(name + ": no sample has a data address, so no sharing can be found");
    else if (findings_.unread_percent >= 1)
      findings_.warnings.push_back(
          fmt::format("{}: sharing cannot be seen in {} of the samples, whose code is not at hand", name,
                      percent_text(findings_.unread_percent)));
    if (touches.empty() || profile_[timed_event_].event.has(field::addr)) return;
    const auto pid_of = [&](const Touch& touch) { return columns_.datum(touch).pid(); };
    std::optional<int32_t> first;
    for (const Touch& touch : touches) {
      if (!first) first = pid_of(touch);
      if (pid_of(touch) == first || !pid_of(touch)) continue;
      findings_.warnings.push_back(name + ": sharing between its processes cannot be seen; record with -d");
      return;
    }
  }

  std::vector<ContendedLine> judge(std::span<const std::span<Touch>> runs) const {
    const Activity& activity = *profile_.result<Activity>();
    const uint64_t running_gap = activity.running_gap(timed_event_);
    std::optional<Coincidences> coincidences;
    if (!findings_.is_by_hitm) coincidences.emplace(runs, profile_, activity, timed_event_, workers_);
    const auto evidence_in = [&](std::span<Touch> run) {
      if (!coincidences) return judge_by_hitm(run, findings_.line_size);
      const std::optional<size_t> evidence = coincidences->judge(run);
      return evidence ? *evidence : judge_by_times(run, activity, timed_event_, running_gap);
    };
    PerWorker<std::vector<ContendedLine>> found(workers_);
    workers_.for_each_spread(runs.size(), [&](size_t index, unsigned worker) {
      if (const size_t evidence = evidence_in(runs[index]))
        found.get(worker).push_back(sum_up(runs[index], evidence));
    });
    std::vector<ContendedLine> lines;
    found.for_each(
        [&](const std::vector<ContendedLine>& some) { lines.insert(lines.end(), some.begin(), some.end()); });
    return lines;
  }

  ContendedLine sum_up(std::span<Touch> touches, size_t evidence) const {
    using enum Touch::Conflict;
    if (!findings_.is_by_hitm)
      touches = {touches.begin(), std::ranges::remove(touches, None, &Touch::conflict).begin()};
    ContendedLine line{touches, evidence};
    for (const Touch& touch : touches) {
      const uint64_t cost = cost_of(touch, profile_, findings_.is_by_hitm);
      line.cost += cost;
      if (touch.conflict == OtherBytes) line.false_cost += cost;
    }
    if (touches[0].conflict != None)
      line.verdict = 2 * line.false_cost > line.cost ? Verdict::False : Verdict::True;
    std::ranges::sort(touches, {}, [](const Touch& touch) { return std::pair(touch.offset, touch.size); });
    return line;
  }

  // Lines are one finding if they have one verdict, and a field or an instruction in common.
  std::vector<std::vector<const ContendedLine*>> group(std::span<const ContendedLine> lines,
                                                       const SlotMaker& slots) const {
    boost::disjoint_sets_with_storage<> sets(lines.size());
    HashMap<std::pair<Verdict, Subject>, size_t> first_with;
    for (size_t index = 0; index < lines.size(); ++index)
      slots.for_each_slot(lines[index].touches, [&](const Subject& subject, std::span<const Touch>) {
        sets.union_set(index, first_with.try_emplace({lines[index].verdict, subject}, index).first->second);
      });
    std::map<size_t, std::vector<const ContendedLine*>> by_root;
    for (size_t index = 0; index < lines.size(); ++index)
      by_root[sets.find_set(index)].push_back(&lines[index]);

    std::vector<std::vector<const ContendedLine*>> groups;
    for (auto& [root, members] : by_root) {
      size_t evidence = 0;
      uint64_t cost = 0;
      for (const ContendedLine* line : members) {
        evidence += line->evidence;
        cost += line->cost;
      }
      if (findings_.is_by_hitm || (evidence >= least_timed_evidence && cost > 0))
        groups.push_back(std::move(members));
    }
    return groups;
  }

  profile::Datum start_of(const ContendedLine& line) const {
    profile::Datum datum = columns_.datum(line.touches[0]);
    datum.location.offset.value -= line.touches[0].offset;
    return datum;
  }

  Finding describe(std::span<const ContendedLine* const> lines, const SlotMaker& slots) const {
    const ContendedLine& costliest = **std::ranges::min_element(lines, {}, [&](const ContendedLine* line) {
      return std::pair(~line->cost, order_of(start_of(*line)));
    });
    Finding finding{.verdict = costliest.verdict, .line_count = lines.size(), .line = start_of(costliest)};
    uint64_t cost = 0;
    uint64_t false_cost = 0;
    std::vector<std::span<const Touch>> touches;
    for (const ContendedLine* line : lines) {
      cost += line->cost;
      false_cost += line->false_cost;
      for (const Touch& touch : line->touches) {
        finding.samples += touch.is_nearby ? 0 : 1;
        finding.hitm += touch.is_hitm ? 1 : 0;
      }
      touches.emplace_back(line->touches);
    }
    finding.percent = profile::percent_of({cost}, {total_});
    finding.false_percent = profile::percent_of({false_cost}, {total_});
    finding.slots = slots.slots_of(touches);
    return finding;
  }

  const Profile& profile_;
  const Workers& workers_;
  SampleColumns columns_;
  std::vector<bool> is_used_;  // by event
  profile::EventId timed_event_;
  uint64_t total_ = 0;
  Findings findings_;
};

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"false", "true", "unknown"};
  return names[static_cast<size_t>(verdict)];
}

bool disturb_each_other(const Slot& one, const Slot& other) {
  for (const Thread& first : one.threads)
    for (const Thread& second : other.threads)
      if (first.tid != second.tid && first.writes + second.writes > 0) return true;
  return false;
}

bool can_find_contention(const query::Inputs& inputs) {
  return inputs.sessions.size() == 1 && std::ranges::any_of(inputs.events, can_judge);
}

void prepare(query::Plan& plan, const query::Inputs& inputs) {
  if (!can_find_contention(inputs))
    fail(
        "{}: sharing needs each sample's time, CPU, and registers or data address; use perfsift record "
        "--sharing",
        inputs.name());
  plan.needs |= {.symbols = true, .data_types = true};
  plan.cost =
      std::ranges::any_of(inputs.events, has_latencies) ? profile::find_metric("total_weight") : nullptr;
  add_touches_to(plan, inputs);
  plan.first_passes.emplace_back([](Profile& profile, const Workers& workers) {
    profile.results[typeid(Activity)] = std::make_shared<Activity>(profile, workers);
  });
}

Findings find_contention(const Profile& profile, const Workers& workers) {
  return ContentionFinder(profile, workers).find();
}

}  // namespace perfsift::sharing
