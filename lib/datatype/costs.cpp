#include "datatype/costs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "datatype/analyzer.h"
#include "datatype/embedding.h"
#include "datatype/fields.h"
#include "typeinfo/type_spelling.h"

namespace perfsift::datatype {
namespace {

using typeinfo::without_keyword;

std::string without_arguments(std::string_view name) { return fold_arguments(name, ""); }

// Lower is closer; empty if it is another name.
std::optional<int> distance_of_name(std::string_view name, std::string_view typed) {
  if (name == typed) return 0;
  name = without_keyword(name);
  typed = without_keyword(typed);
  const std::string plain = without_arguments(name);
  if (name == typed || plain == typed) return name == typed ? 1 : 2;
  const std::string scoped = "::" + std::string(typed);
  return name.ends_with(scoped) || plain.ends_with(scoped) ? std::optional(3) : std::nullopt;
}

std::vector<AccessCost> sum_of_uses(const CostedType& type, bool CostedType::Use::*counts) {
  std::vector<AccessCost> sums(type.totals.size());
  for (const CostedType::Use& use : type.uses)
    for (size_t column = 0; column < sums.size() && use.*counts; ++column) sums[column] += use.costs[column];
  return sums;
}

// A division may have waited for its operand, so a layout must not show that as free.
const Access& operand_at(const Attribution& accesses, profile::LocationId location) {
  const Access* operand = accesses.operand_of_division(location);
  return operand != nullptr ? *operand : accesses[location];
}

}  // namespace

uint64_t samples_in(std::span<const AccessCost> costs) {
  uint64_t samples = 0;
  for (const AccessCost& cost : costs) samples += cost.total().samples;
  return samples;
}

void CostedType::add(Use use) {
  totals.resize(use.costs.size());
  for (size_t column = 0; column < totals.size(); ++column) totals[column] += use.costs[column];
  uses.push_back(std::move(use));
}

std::vector<AccessCost> CostedType::embedded_totals() const { return sum_of_uses(*this, &Use::is_embedded); }

std::vector<AccessCost> CostedType::division_totals() const { return sum_of_uses(*this, &Use::is_division); }

TypeCosts::TypeCosts(const profile::Profile& profile, FunctionRef<bool(profile::LocationId)> keeps)
    : profile_(profile) {
  std::vector<size_t> columns;
  for (const profile::EventProfile& event : profile.events) {
    columns.push_back(events_.size());
    if (event.sampled.samples > 0) events_.push_back(&event);
  }
  std::vector<std::vector<AccessCost>> by_location(profile.locations.size());
  const Attribution& accesses = accesses_of(profile);
  for (const profile::Entry& entry : profile.entries) {
    if (!keeps(entry.location)) continue;
    samples_by_verdict_[static_cast<size_t>(accesses[entry.location].verdict)] += entry.cost.samples;
    const Access& access = operand_at(accesses, entry.location);
    if (const symbols::Symbol* function = profile.place(entry.location).symbol;
        is_unknown(access.verdict) && function != nullptr) {
      std::vector<uint64_t>& unknown = unknown_samples_[function];
      unknown.resize(events_.size());
      unknown.at(columns[entry.event.index()]) += entry.cost.samples;
    }
    if (access.verdict != Verdict::Typed) continue;
    std::vector<AccessCost>& costs = by_location[entry.location.index()];
    costs.resize(events_.size());
    AccessCost& cost = costs.at(columns[entry.event.index()]);
    (access.how.writes ? cost.writes : cost.reads) += entry.cost;
  }

  std::map<std::pair<std::string_view, uint64_t>, CostedType> by_name;
  for (size_t index = 0; index < by_location.size(); ++index) {
    if (by_location[index].empty()) continue;
    const profile::LocationId location(index);
    const Access& access = operand_at(accesses, location);
    CostedType& type = by_name[{access.type, access.type_size}];
    if (type.uses.empty()) type = {access.type, access.type_size, access.handle};
    type.add({&access, std::move(by_location[index]), access.offset, false,
              accesses[location].verdict == Verdict::Division, profile.place(location).symbol, location});
  }
  for (auto& [name, type] : by_name) outermost_.push_back(std::move(type));
}

const std::vector<CostedType>& TypeCosts::all_types() const {
  return all_types_->get([&] {
    std::vector<CostedType> types = outermost_;
    add_embedded_costs(types);
    for (const std::span part :
         {std::span(types).first(outermost_.size()), std::span(types).subspan(outermost_.size())})
      std::ranges::stable_sort(part, std::greater(), [&](const CostedType& type) { return percent(type); });
    return types;
  });
}

double TypeCosts::percent(const CostedType& type) const {
  double largest = 0;
  for (size_t column = 0; column < events_.size(); ++column)
    largest = std::max(largest, percent_of(type.totals[column].total(), events_[column]->total));
  return largest;
}

std::vector<uint64_t> TypeCosts::unknown_samples_beside(const CostedType& type) const {
  std::vector<uint64_t> sums(events_.size());
  std::set<const symbols::Symbol*> counted;
  for (const CostedType::Use& use : type.uses) {
    const auto unknown = unknown_samples_.find(use.function);
    if (unknown == unknown_samples_.end() || !counted.insert(use.function).second) continue;
    std::ranges::transform(sums, unknown->second, sums.begin(), std::plus());
  }
  return sums;
}

std::vector<const CostedType*> TypeCosts::find(std::string_view typed) const {
  std::map<int, std::vector<const CostedType*>> by_distance;
  std::vector<std::string> names;
  for (const CostedType& type : all_types()) {
    auto distance = distance_of_name(type.name, typed);
    if (!distance) distance = distance_of_name(type.name, typeinfo::usual_spelling(typed));
    if (distance) by_distance[*distance].push_back(&type);
    names.push_back(without_arguments(without_keyword(type.name)));
  }
  if (!by_distance.empty()) return by_distance.begin()->second;
  const Analyzer analyzer;
  std::vector<const CostedType*> aliased;
  for (const CostedType& type : all_types())
    analyzer.with_type(type.handle, [&](const Type& found, Fields& fields) {
      if (found.is_record() && fields.types().has_typedef(found, typed)) aliased.push_back(&type);
    });
  if (!aliased.empty()) return aliased;
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  const std::vector<std::string> near = nearest_names(without_keyword(typed), names);
  const uint64_t all = std::reduce(samples_by_verdict_.begin(), samples_by_verdict_.end());
  const uint64_t blind = samples_by_verdict_[static_cast<size_t>(Verdict::NoCode)] +
                         samples_by_verdict_[static_cast<size_t>(Verdict::NoDebugInfo)];
  if (near.empty() && 2 * blind > all)
    fail(
        "no type '{}' has samples; {:.1f}% of all samples are in code that is missing or has no debug "
        "information",
        typed, profile::percent_of({blind}, {all}));
  fail("no type '{}' has samples{}", typed,
       near.empty() ? "; report -s type lists those that do"
                    : fmt::format("; did you mean {}?", fmt::join(near, ", ")));
}

}  // namespace perfsift::datatype
