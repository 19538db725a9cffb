#include "datatype/attribution.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "datatype/analyzer.h"
#include "datatype/blame.h"
#include "datatype/callers.h"
#include "datatype/stalls.h"
#include "disasm/window.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "profile/missing_capabilities.h"
#include "profile/precision.h"
#include "profile/session.h"
#include "profile/split_gaps.h"

namespace perfsift::datatype {

using profile::Location;
using profile::LocationId;
using profile::Profile;
using profile::Skid;

namespace {

bool moves_samples(const Profile& profile, const perfdata::Event& event) {
  return profile.skid == Skid::Previous ||
         (profile.skid == Skid::Auto && !profile::is_precise(event, profile.header()));
}

bool measures_time(const perfdata::Event& event) {
  return event.is_timer() ||
         (event.name.find("cycles") != std::string::npos && event.name.find("stall") == std::string::npos);
}

Verdict verdict_without_analysis(const Location& location) {
  const Location::Role role = location.role;
  if (role == Location::Role::Returned || role == Location::Role::ReturnAddress) return Verdict::Stack;
  if (role == Location::Role::Entered) return Verdict::Arrival;
  return profile::lacks_capability(location.binary, isa::Capability::Effects) ? Verdict::NoPlugin
                                                                              : Verdict::NoCode;
}

// The code of a compiler's sampled functions is tens of megabytes, and each part is read once.
void release_code(const symbols::Binary& binary, ElfAddress address) {
  const elf::File& image = *binary.image();
  if (const elf::Section* section = image.section_at(address)) image.release(section->stored);
}

}  // namespace

class Attributor {
 public:
  Attributor(Profile& profile, bool finds_types, const Workers& workers)
      : profile_(profile), finds_types_(finds_types), workers_(workers), sites_(profile.locations.size()) {}

  void run() {
    count_samples();
    group_sites();
    workers_.for_each_spread(functions_.size(), [&](size_t index, unsigned) {
      constexpr size_t release_interval = 256;
      SampledFunction& function = functions_[index];
      examine(function);
      if ((index + 1) % release_interval == 0) release_code(*function.binary, function.extent.start);
    });
    number_blamed_locations();
    move_entries([&](const profile::Entry& entry) {
      return moves(entry) ? sites_[entry.location.index()].blamed_id : LocationId();
    });
    if (!finds_types_) return;
    auto kept = std::make_shared<Attribution>();
    keep_accesses(*kept);
    split_locations(*kept);
    profile_.results[typeid(Attribution)] = std::move(kept);
  }

 private:
  // What becomes of the samples at one location.
  struct Site {
    uint64_t moving_samples = 0;
    uint64_t staying_samples = 0;  // counted only if types are wanted
    std::optional<Location> blamed;
    profile::Place blamed_place;
    LocationId blamed_id;
  };
  struct Finding {
    LocationId site;
    bool is_blamed = false;              // and not the site itself
    uint32_t access = 0;                 // a verdict, or from verdict_count on, one of the function's `typed`
    std::optional<Verdict> other_cause;  // of the time spent there
  };
  struct SampledFunction {
    const symbols::Binary* binary = nullptr;
    disasm::Extent extent;
    std::vector<LocationId> sites;
    std::vector<Finding> findings;
    std::vector<Access> typed;
  };

  bool moves(const profile::Entry& entry) const { return moves_event_[entry.event.index()]; }

  void count_samples() {
    for (const profile::EventProfile& event : profile_.events)
      moves_event_.push_back(moves_samples(profile_, event.event));
    for (const profile::Entry& entry : profile_.entries) {
      Site& site = sites_[entry.location.index()];
      if (moves(entry))
        site.moving_samples += entry.cost.samples;
      else if (finds_types_)
        site.staying_samples += entry.cost.samples;
    }
  }

  // A binary's locations are together, in order of offset.
  void group_sites() {
    std::vector<LocationId> unbounded;
    for (size_t index = 0; index < sites_.size(); ++index) {
      const Location& location = profile_.locations[index];
      const profile::Place& place = profile_.places[index];
      if (!unbounded.empty() && profile_[unbounded[0]].binary != location.binary)
        add_windows(std::exchange(unbounded, {}));
      if ((sites_[index].moving_samples == 0 && sites_[index].staying_samples == 0) ||
          !can_be_annotated(location, place))
        continue;
      if (place.symbol == nullptr || place.symbol->kind == symbols::SymbolKind::Data)
        unbounded.emplace_back(index);
      else
        add_site(LocationId(index), disasm::extent_of(*place.symbol));
    }
    if (!unbounded.empty()) add_windows(unbounded);
  }

  void add_site(LocationId site, disasm::Extent extent) {
    const symbols::Binary* binary = profile_[site].binary;
    if (functions_.empty() || functions_.back().binary != binary ||
        functions_.back().extent.start != extent.start)
      functions_.push_back({binary, extent});
    functions_.back().sites.push_back(site);
  }

  void add_windows(std::span<const LocationId> sites) {
    std::vector<ElfAddress> addresses;
    for (const LocationId site : sites) addresses.push_back(*profile_.place(site).address);
    const auto windows = disasm::window_of_each(*profile_[sites[0]].binary, addresses);
    for (size_t index = 0; index < sites.size(); ++index)
      if (windows[index]) add_site(sites[index], *windows[index]);
  }

  void set_blame(LocationId id, const disasm::Function& code, Blame blame) {
    const profile::Place& sampled = profile_.place(id);
    const isa::Instruction& instruction = code[blame.index];
    Site& site = sites_[id.index()];
    Location& location = site.blamed.emplace(profile_[id]);
    location.offset = location.offset + (instruction.address - *sampled.address);
    site.blamed_place = {instruction.address, sampled.symbol,
                         sampled.symbol != nullptr ? instruction.address - sampled.symbol->start : 0};
    if (blame.kind == Blame::Kind::Return) location.role = Location::Role::Returned;
    if (blame.kind == Blame::Kind::Arrival) location.role = Location::Role::Entered;
  }

  void examine(SampledFunction& function) {
    const disasm::Function code(*function.binary, function.extent);
    const FlowGraph graph(code);
    // The kernel patches its code, so a sample can fall inside what the file has as one instruction.
    const auto index_of = [&](LocationId site) { return code.index_at(*profile_.place(site).address); };
    std::erase_if(function.sites, [&](LocationId site) { return !index_of(site); });
    std::vector<uint64_t> samples(code.size());
    for (const LocationId site : function.sites)
      samples[*index_of(site)] += sites_[site.index()].moving_samples;

    std::vector<size_t> asked;
    std::vector<uint64_t> blamed_samples(code.size());
    const auto ask = [&](LocationId site, bool is_blamed, size_t index) {
      function.findings.push_back({site, is_blamed});
      asked.push_back(index);
      blamed_samples[index] +=
          is_blamed ? sites_[site.index()].moving_samples : sites_[site.index()].staying_samples;
    };
    for (const LocationId site : function.sites) {
      const size_t index = *index_of(site);
      if (sites_[site.index()].staying_samples != 0) ask(site, false, index);
      if (sites_[site.index()].moving_samples == 0) continue;
      const bool is_inside = code[index].address != *profile_.place(site).address;
      const Blame blame =
          is_inside ? Blame{Blame::Kind::Instruction, index} : blame_previous(graph, index, samples);
      set_blame(site, code, blame);
      if (blame.kind == Blame::Kind::Instruction && finds_types_) ask(site, true, blame.index);
    }
    if (asked.empty()) return;
    std::vector<Access> accesses = analyzer_.analyze(graph, asked);
    for (size_t position = 0; position < asked.size(); ++position) {
      const Verdict verdict = accesses[position].verdict;
      const size_t number =
          verdict == Verdict::Typed ? verdict_count + function.typed.size() : static_cast<size_t>(verdict);
      function.findings[position].access = static_cast<uint32_t>(number);
      if (could_be_typed(verdict))
        function.findings[position].other_cause = other_cause_of_time(graph, asked[position], blamed_samples);
      if (verdict == Verdict::Typed) function.typed.push_back(std::move(accesses[position]));
    }
  }

  void number_blamed_locations() {
    HashMap<Location, LocationId> ids;
    ids.reserve(2 * sites_.size());
    for (size_t index = 0; index < sites_.size(); ++index) ids.emplace(profile_.locations[index], index);
    for (Site& site : sites_) {
      if (!site.blamed) continue;
      const auto [known, is_new] = ids.try_emplace(*site.blamed, profile_.locations.size());
      site.blamed_id = known->second;
      if (!is_new) continue;
      profile_.locations.push_back(*site.blamed);
      profile_.places.push_back(site.blamed_place);
    }
  }

  // `target_of` gives none for an entry that stays.
  void move_entries(FunctionRef<LocationId(const profile::Entry&)> target_of) {
    std::vector<profile::StackId> moved_stacks(profile_.stacks.size());
    for (profile::Entry& entry : profile_.entries) {
      const LocationId target = target_of(entry);
      if (!target) continue;
      if (entry.stack && profile_[entry.stack].location == entry.location) {
        profile::StackId& moved = moved_stacks[entry.stack.index()];
        if (!moved || profile_[moved].location != target) {
          moved = profile::StackId(profile_.stacks.size());
          profile_.stacks.push_back({target, profile_[entry.stack].caller});
        }
        entry.stack = moved;
      }
      entry.location = target;
    }
  }

  void keep_accesses(Attribution& kept) {
    kept.cache_line_size_ = profile_.sources[0].session->cache_line_size();
    for (size_t verdict = 0; verdict < verdict_count; ++verdict)
      kept.accesses_.push_back({static_cast<Verdict>(verdict)});
    for (const Location& location : profile_.locations)
      kept.ids_.push_back(static_cast<uint32_t>(verdict_without_analysis(location)));
    for (SampledFunction& function : functions_) {
      const auto earlier_typed = static_cast<uint32_t>(kept.accesses_.size() - verdict_count);
      for (const Finding& finding : function.findings) {
        const LocationId location = finding.is_blamed ? sites_[finding.site.index()].blamed_id : finding.site;
        kept.ids_[location.index()] = finding.access + (finding.access < verdict_count ? 0 : earlier_typed);
        if (finding.other_cause) other_causes_.emplace(location, *finding.other_cause);
      }
      std::ranges::move(std::exchange(function.typed, {}), std::back_inserter(kept.accesses_));
    }
  }

  // What an instruction waits for can depend on its caller and on the event. Each such answer gets a copy of
  // the location, so that all views tell them apart as they do instructions.
  void split_locations(Attribution& kept) {
    const auto copy = [&](LocationId site, size_t access) {
      profile_.locations.push_back(profile_[site]);
      profile_.places.push_back(profile_.place(site));
      kept.ids_.push_back(static_cast<uint32_t>(access));
      return LocationId(profile_.locations.size() - 1);
    };
    HashMap<uint64_t, LocationId> by_caller;
    for (CallersAccess& found : find_callers_accesses(profile_, kept, analyzer_, workers_)) {
      by_caller.emplace(pair_of(found.site, found.call), copy(found.site, kept.accesses_.size()));
      kept.accesses_.push_back(std::move(found.access));
    }
    HashMap<LocationId, LocationId> timed;
    for (const auto& [site, cause] : other_causes_) {
      const LocationId twin = copy(site, static_cast<size_t>(cause));
      timed.emplace(site, twin);
      if (cause == Verdict::Division && kept[site].verdict == Verdict::Typed)
        kept.operands_.emplace(twin, kept.ids_[site.index()]);
    }
    if (by_caller.empty() && timed.empty()) return;
    std::vector<bool> is_time;
    is_time.reserve(profile_.events.size());
    for (const profile::EventProfile& event : profile_.events) is_time.push_back(measures_time(event.event));
    move_entries([&](const profile::Entry& entry) {
      if (const auto found = timed.find(entry.location); found != timed.end() && is_time[entry.event.index()])
        return found->second;
      const auto found = by_caller.find(pair_of(entry.location, direct_caller(profile_, entry)));
      return found != by_caller.end() ? found->second : LocationId();
    });
  }

  Profile& profile_;
  bool finds_types_;
  const Workers& workers_;
  Analyzer analyzer_;
  std::vector<bool> moves_event_;
  std::vector<Site> sites_;
  std::vector<SampledFunction> functions_;
  std::map<LocationId, Verdict> other_causes_;
};

void attribute_samples(Profile& profile, Skid skid, bool finds_types, const Workers& workers) {
  profile.skid = skid;
  Attributor(profile, finds_types, workers).run();
  if (finds_types)
    std::ranges::move(describe_missing_split_files(profile), std::back_inserter(profile.warnings));
  std::ranges::move(
      finds_types ? describe_missing_capability(profile, isa::Capability::Effects, "have no data types")
                  : describe_missing_capability(profile, isa::Capability::Disassembly, "keep their skid"),
      std::back_inserter(profile.warnings));
}

std::string describe_skid(const Profile& profile) {
  const bool moves_any = std::ranges::any_of(profile.events, [&](const profile::EventProfile& event) {
    return event.sampled.samples > 0 && moves_samples(profile, event.event);
  });
  if (!moves_any) return {};
  return profile.skid == Skid::Auto
             ? "Skid: imprecise samples are blamed on the instruction that ran before them (--skid=auto)"
             : "Skid: all samples are blamed on the instruction that ran before them (--skid=previous)";
}

}  // namespace perfsift::datatype
