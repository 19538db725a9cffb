#pragma once

#include <array>
#include <map>

#include "base/lazy.h"
#include "datatype/attribution.h"

namespace perfsift::datatype {

// An instruction that reads and writes counts as writing.
struct AccessCost {
  profile::Cost reads;
  profile::Cost writes;

  profile::Cost total() const { return profile::Cost(reads) += writes; }
  AccessCost& operator+=(const AccessCost& other) {
    reads += other.reads;
    writes += other.writes;
    return *this;
  }
};

// Over all events.
uint64_t samples_in(std::span<const AccessCost> costs);

// All costs of one type. Each vector of costs has one for each of TypeCosts::events().
struct CostedType {
  struct Use {
    const Access* access = nullptr;
    std::vector<AccessCost> costs;
    uint64_t offset = 0;       // in this type
    bool is_embedded = false;  // the access is named for a type that holds this one
    bool is_division = false;  // the time may be the divider's, or that of a miss
    const symbols::Symbol* function = nullptr;
    profile::LocationId location;
  };

  void add(Use use);
  // The part of the totals that is named for types which hold this one.
  std::vector<AccessCost> embedded_totals() const;
  // The part that reports label as divisions.
  std::vector<AccessCost> division_totals() const;

  std::string name;
  uint64_t size = 0;
  TypeHandle handle;
  std::vector<Use> uses;  // one for each instruction, the embedded ones last
  std::vector<AccessCost> totals;
};

// A profile's costs by type and by verdict.
class TypeCosts {
 public:
  using VerdictSamples = std::array<uint64_t, verdict_count>;

  // `profile` has data types and outlives this. Only the locations that `keeps` accepts count.
  TypeCosts(const profile::Profile& profile, FunctionRef<bool(profile::LocationId)> keeps);
  explicit TypeCosts(const profile::Profile& profile)
      : TypeCosts(profile, [](profile::LocationId) { return true; }) {}

  const profile::Profile& profile() const { return profile_; }
  // Those with samples.
  std::span<const profile::EventProfile* const> events() const { return events_; }
  // Those that some access is named for, the costliest first. Each has all of its cost, also that which it
  // has inside other types.
  std::span<const CostedType> types() const { return std::span(all_types()).first(outermost_.size()); }
  // The largest share that it has of any event.
  double percent(const CostedType& type) const;
  // For each event, the samples of unknown type in the functions that use `type`.
  std::vector<uint64_t> unknown_samples_beside(const CostedType& type) const;
  // Over all events.
  const VerdictSamples& samples_by_verdict() const { return samples_by_verdict_; }

  // The types that `typed` names best, also among those that lie only inside others. It may leave out the
  // keyword, then template arguments, then the scope. Throws Error, with the nearest names, if there are
  // none.
  std::vector<const CostedType*> find(std::string_view typed) const;
  // Those of types(), and then those that lie only inside others.
  const std::vector<CostedType>& all_types() const;

 private:
  const profile::Profile& profile_;
  std::vector<const profile::EventProfile*> events_;
  std::vector<CostedType> outermost_;  // without embedded costs
  std::unique_ptr<Lazy<std::vector<CostedType>>> all_types_ =
      std::make_unique<Lazy<std::vector<CostedType>>>();
  VerdictSamples samples_by_verdict_{};
  std::map<const symbols::Symbol*, std::vector<uint64_t>> unknown_samples_;  // by function and event
};

}  // namespace perfsift::datatype
