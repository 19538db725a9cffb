// Two things can differ between runs without the code having changed.
//
// A binary or a command may have been renamed. Only names that some run lacks are candidates. Taken in the
// order of the runs, each joins an earlier name if they never meet in one run and either differ only in a
// version or spend their time in the same functions, and if neither has a second such match.
//
// One side may lack a binary's symbols. Its functions would then look new on one side and vanished on the
// other, so the side that has their names gives them up.

#include "diff/reconcile.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "diff/keys.h"
#include "diff/stable_names.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::diff {
namespace {

bool all_have(std::span<const Run> runs, std::string_view key) {
  return std::ranges::all_of(runs, [&](const Run& run) { return run.find_key(key).has_value(); });
}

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
    if (!by_name_.empty() && all_have(runs, keys.function))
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

std::string note_on_rename(std::string_view old_name, std::string_view new_name) {
  return fmt::format("{} is taken to be the same as {}.", new_name, old_name);
}

void undo_renames(std::span<Run> runs, KeyPair keys, Reconciled& result) {
  if (!all_have(runs, keys.owner)) return;
  std::map<std::string, std::string>& new_names = result.new_names[std::string(keys.owner)];
  for (const Owner& owner : RenameFinder(runs, keys).find()) {
    for (const std::string& name : owner.names) new_names[name] = owner.names.back();
    std::string note = note_on_rename(owner.names.front(), owner.names.back());
    if (owner.is_notable() && std::ranges::count(result.notes, note) == 0)
      result.notes.push_back(std::move(note));
  }
  if (new_names.empty()) return;
  for (Run& run : runs) {
    const size_t column = *run.find_key(keys.owner);
    for (RunEvent& event : run.events)
      for (RunRow& row : event.rows)
        if (const auto found = new_names.find(row.names[column]); found != new_names.end())
          row.names[column] = found->second;
  }
}

// The samples of one side in one binary.
struct Functions {
  double share(uint64_t part) const {
    return static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(total, 1));
  }

  // Whether much that has a name here and no samples in `other` is explained by its having no name there.
  bool has_names_that_are_lost_in(const Functions& other) const {
    uint64_t only_here = 0;
    for (const auto& [name, samples] : named)
      if (!other.named.contains(name)) only_here += samples;
    const double more_unnamed = other.share(other.nameless) - share(nameless);
    return total > 0 && more_unnamed >= 0.1 && share(only_here) >= more_unnamed / 2;
  }

  HashMap<std::string, uint64_t> named;
  uint64_t nameless = 0;
  uint64_t total = 0;
};

// `side` is 0 for the base. Without a key for binaries, all code is taken as one.
using FunctionVisitor =
    FunctionRef<void(size_t side, std::string_view binary, std::string& function, uint64_t samples)>;

void for_each_function(std::span<Run> runs, size_t base_runs, KeyPair keys, FunctionVisitor visit) {
  const bool has_owners = all_have(runs, keys.owner);
  for (size_t index = 0; index < runs.size(); ++index) {
    const size_t function = *runs[index].find_key(keys.function);
    const size_t owner = runs[index].find_key(keys.owner).value_or(0);
    for (RunEvent& event : runs[index].events)
      for (RunRow& row : event.rows)
        visit(index < base_runs ? 0 : 1, has_owners ? std::string_view(row.names[owner]) : "the code",
              row.names[function], row.self.samples);
  }
}

void drop_one_sided_names(std::span<Run> runs, size_t base_runs, KeyPair keys, Reconciled& result) {
  if (!all_have(runs, keys.function)) return;
  const auto for_each_row = [&](FunctionVisitor visit) { for_each_function(runs, base_runs, keys, visit); };

  std::map<std::string_view, std::array<Functions, 2>> binaries;
  std::array<uint64_t, 2> all_samples{};
  for_each_row([&](size_t side, std::string_view binary, const std::string& function, uint64_t samples) {
    all_samples[side] += samples;
    if (samples > 0 && function == unnamed) binaries.try_emplace(binary);
  });
  for_each_row([&](size_t side, std::string_view binary, const std::string& function, uint64_t samples) {
    const auto found = binaries.find(binary);
    if (found == binaries.end()) return;
    Functions& functions = found->second[side];
    (function == unnamed ? functions.nameless : functions.named[function]) += samples;
    functions.total += samples;
  });

  std::map<std::string_view, const Functions*> poorer_sides;
  for (const auto& [binary, sides] : binaries) {
    for (const size_t side : {0, 1}) {
      if (!sides[1 - side].has_names_that_are_lost_in(sides[side])) continue;
      poorer_sides[binary] = &sides[side];
      if (sides[side].nameless < 10) continue;
      const std::string lack = fmt::format("{} side lacks names for {}", side == 0 ? "base" : "new", binary);
      result.notes.push_back(
          fmt::format("The {}, so those functions are compared as one, {}.", lack, unnamed));
      if (100 * sides[side].nameless >= all_samples[side]) result.lack_of_names = "the " + lack;
    }
  }
  for_each_row([&](size_t, std::string_view binary, std::string& function, uint64_t) {
    const auto poorer = poorer_sides.find(binary);
    if (poorer != poorer_sides.end() && !poorer->second->named.contains(function)) function = unnamed;
  });
}

}  // namespace

Reconciled reconcile(std::span<Run> runs, size_t base_runs, std::span<const std::string> keys) {
  Reconciled result;
  for (const KeyPair pair : key_pairs()) {
    if (std::ranges::count(keys, pair.owner) == 0) continue;
    undo_renames(runs, pair, result);
    if (pair.owner_kind == sort::Kind::Binary) drop_one_sided_names(runs, base_runs, pair, result);
  }
  return result;
}

std::string follow_rename(std::span<Run> runs, size_t base_runs, std::string_view old_name,
                          std::string_view new_name) {
  const std::string before = stable_function(old_name);
  const std::string after = stable_function(new_name);
  const KeyPair sampled_code = key_pairs().front();
  std::string whole_name = after;
  for_each_function(runs, base_runs, sampled_code,
                    [&](size_t side, std::string_view, const std::string& function, uint64_t) {
                      if (side == 1 && symbols::answers_to(function, after)) whole_name = function;
                    });
  for_each_function(runs, base_runs, sampled_code,
                    [&](size_t side, std::string_view, std::string& function, uint64_t) {
                      if (side == 1) return;
                      if (symbols::answers_to(function, before)) {
                        function = whole_name;
                      } else if (symbols::answers_to(function, after)) {
                        function = unnamed;  // another function had the name then
                      }
                    });
  return note_on_rename(old_name, new_name);
}

}  // namespace perfsift::diff
