// Two things can differ between runs without the code having changed. A binary or a command may have been
// renamed, and then takes its last name in all runs. Or one side may lack a binary's symbols. Its functions
// would then look new on one side and vanished on the other, so the side that has their names gives them up.

#include "diff/reconcile.h"

#include <fmt/format.h>

#include "diff/keys.h"
#include "diff/renames.h"
#include "diff/stable_names.h"
#include "symbols/name_match.h"

namespace perfsift::diff {
namespace {

std::string note_on_rename(std::string_view old_name, std::string_view new_name) {
  return fmt::format("{} is taken to be the same as {}.", new_name, old_name);
}

void undo_renames(std::span<Run> runs, KeyPair keys, Reconciled& result) {
  if (!all_have_key(runs, keys.owner)) return;
  std::map<std::string, std::string>& new_names = result.new_names[std::string(keys.owner)];
  for (const auto& [names, is_notable] : find_renames(runs, keys)) {
    for (const std::string& name : names) new_names[name] = names.back();
    std::string note = note_on_rename(names.front(), names.back());
    if (is_notable && std::ranges::count(result.notes, note) == 0) result.notes.push_back(std::move(note));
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
  const bool has_owners = all_have_key(runs, keys.owner);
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
  if (!all_have_key(runs, keys.function)) return;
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
