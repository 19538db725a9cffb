// Only names that some run lacks are candidates. Taken in the order of the runs, each joins an earlier name
// if they never meet in one run and either differ only in a version or spend their time in the same
// functions, and if neither has a second such match.

#include "diff/renames.h"

#include <map>
#include <numeric>
#include <set>

#include "diff/stable_names.h"
#include "symbols/names.h"

namespace perfsift::diff {
namespace {

// A program may spend all its time in libraries, so the samples beneath a row speak for it too.
std::vector<Cost> weights_of(const RunEvent& event) {
  std::vector<uint32_t> rows(event.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Cost> weights = children_costs(event.stacks, rows, rows.size());
  for (const uint32_t row : rows) weights[row] = std::max(weights[row], event.rows[row].self);
  return weights;
}

// A binary or a command, over all runs.
struct Owner {
  bool is_notable() const { return samples >= 10 && largest_share >= 0.01; }
  double share_of(std::string_view function) const {
    const auto found = functions.find(function);
    return found == functions.end() ? 0 : static_cast<double>(found->second) / static_cast<double>(samples);
  }

  std::vector<std::string> names;  // in the order of the runs
  std::set<size_t> runs;
  uint64_t samples = 0;
  double largest_share = 0;  // of a run
  HashMap<std::string_view, uint64_t> functions;
};

class RenameFinder {
 public:
  RenameFinder(std::span<const Run> runs, KeyPair keys) {
    for (size_t index = 0; index < runs.size(); ++index) note_owners(runs[index], index, keys.owner);
    std::erase_if(by_name_, [&](const auto& entry) {
      return entry.first.starts_with('[') || entry.second.runs.size() == runs.size();
    });
    if (!by_name_.empty() && all_have_key(runs, keys.function))
      for (const Run& run : runs) note_functions(run, keys);
  }

  // Each with more than one name.
  std::vector<Owner> find() && {
    std::map<size_t, std::vector<Owner>> by_first_run;
    for (auto& [name, owner] : by_name_) by_first_run[*owner.runs.begin()].push_back(std::move(owner));
    for (auto& [run, owners] : by_first_run) {
      std::vector<std::optional<size_t>> claims;
      for (const Owner& owner : owners) claims.push_back(earlier_self(owner));
      for (size_t index = 0; index < owners.size(); ++index) {
        const bool is_uncontested = claims[index] && std::ranges::count(claims, claims[index]) == 1;
        is_uncontested ? join(owners[index], merged_[*claims[index]]) : add(std::move(owners[index]));
      }
    }
    std::erase_if(merged_, [](const Owner& owner) { return owner.names.size() == 1; });
    return std::move(merged_);
  }

 private:
  void note_owners(const Run& run, size_t index, std::string_view key) {
    const size_t column = *run.find_key(key);
    HashMap<std::string_view, uint64_t> samples;
    double total = 0;
    for (const RunEvent& event : run.events) {
      const std::vector<Cost> weights = weights_of(event);
      for (size_t row = 0; row < weights.size(); ++row)
        samples[event.rows[row].names[column]] += weights[row].samples;
      total += static_cast<double>(event.sampled.samples);
    }
    for (const auto& [name, count] : samples) {
      Owner& owner = by_name_.try_emplace(name, Owner{.names = {std::string(name)}}).first->second;
      owner.runs.insert(index);
      owner.samples += count;
      owner.largest_share = std::max(owner.largest_share, static_cast<double>(count) / total);
    }
  }

  void note_functions(const Run& run, KeyPair keys) {
    const size_t owner_column = *run.find_key(keys.owner);
    const size_t function_column = *run.find_key(keys.function);
    for (const RunEvent& event : run.events) {
      const std::vector<Cost> weights = weights_of(event);
      for (size_t row = 0; row < weights.size(); ++row)
        if (const auto owner = by_name_.find(event.rows[row].names[owner_column]); owner != by_name_.end())
          owner->second.functions[event.rows[row].names[function_column]] += weights[row].samples;
    }
  }

  static void join(Owner& later, Owner& earlier) {
    earlier.names.push_back(later.names[0]);
    earlier.runs.merge(later.runs);
  }

  void add(Owner owner) {
    by_stem_[without_version(owner.names[0])].push_back(merged_.size());
    if (owner.is_notable()) notable_.push_back(merged_.size());
    merged_.push_back(std::move(owner));
  }

  std::optional<size_t> earlier_self(const Owner& owner) {
    const auto by_name =
        only_fit(owner, by_stem_[without_version(owner.names[0])], [](const Owner&) { return true; });
    if (by_name || !owner.is_notable()) return by_name;
    return only_fit(owner, notable_, [&](const Owner& other) { return has_same_code(owner, other); });
  }

  // Two names that one run has both are two things. A choice between several would be a guess.
  std::optional<size_t> only_fit(const Owner& owner, std::span<const size_t> candidates,
                                 FunctionRef<bool(const Owner&)> fits) const {
    std::optional<size_t> found;
    for (const size_t candidate : candidates) {
      const Owner& other = merged_[candidate];
      if (std::ranges::any_of(owner.runs, [&](size_t run) { return other.runs.contains(run); }) ||
          !fits(other))
        continue;
      if (found) return std::nullopt;
      found = candidate;
    }
    return found;
  }

  // At least half of each is in functions that the other has. Unnamed code may be any function, which is
  // enough for the program under test but not for one library in place of another.
  static bool has_same_code(const Owner& a, const Owner& b) {
    const auto is_library = [](const Owner& owner) { return symbols::is_library_name(owner.names[0]); };
    const auto is_mostly_in = [&](const Owner& part, const Owner& other) {
      uint64_t shared = 0;
      for (const auto& [function, samples] : part.functions)
        if (function != unnamed && other.functions.contains(function)) shared += samples;
      return shared > 0 && 2 * shared >= part.samples;
    };
    const bool is_stripped = std::max(a.share_of(unnamed), b.share_of(unnamed)) >= 0.5;
    return (is_mostly_in(a, b) && is_mostly_in(b, a)) || (is_stripped && !is_library(a) && !is_library(b));
  }

  std::map<std::string_view, Owner> by_name_;
  std::vector<Owner> merged_;
  std::map<std::string, std::vector<size_t>> by_stem_;
  std::vector<size_t> notable_;
};

}  // namespace

std::vector<Rename> find_renames(std::span<const Run> runs, KeyPair keys) {
  std::vector<Rename> renames;
  for (const Owner& owner : RenameFinder(runs, keys).find())
    renames.push_back({owner.names, owner.is_notable()});
  return renames;
}

}  // namespace perfsift::diff
