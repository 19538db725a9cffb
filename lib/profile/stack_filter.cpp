#include "profile/stack_filter.h"

#include "base/text.h"
#include "profile/profile.h"
#include "symbols/jit_names.h"

namespace perfsift::profile {
namespace {

// Keeps the nodes that entries lead to and that have a visible frame, and the frames of their locations.
void rebuild_stacks(Profile& profile, std::span<const LocationVerdict> verdicts) {
  std::vector<bool> is_used(profile.stacks.size());
  for (const Entry& entry : profile.entries)
    for (StackId node = entry.stack; node && !is_used[node.index()]; node = profile[node].caller)
      is_used[node.index()] = true;

  std::vector<StackId> new_ids(profile.stacks.size());
  std::vector<bool> is_in_a_stack(profile.locations.size());
  size_t count = 0;
  for (size_t index = 0; index < new_ids.size(); ++index) {
    const auto [location, caller] = profile.stacks[index];
    new_ids[index] = caller ? new_ids[caller.index()] : StackId();
    if (!is_used[index] || verdicts[location.index()].visible_frames == 0) continue;
    is_in_a_stack[location.index()] = true;
    profile.stacks[count] = {location, new_ids[index]};
    new_ids[index] = StackId(count++);
  }
  profile.stacks.resize(count);
  for (Entry& entry : profile.entries) {
    entry.stack = new_ids[entry.stack.index()];
    entry.location = profile[entry.stack].location;
  }
  for (size_t index = 0; index < is_in_a_stack.size(); ++index)
    profile.frames.shorten(LocationId(index), is_in_a_stack[index] ? verdicts[index].visible_frames : 0);
}

// "int app::sum<int>" for "int app::sum<int>(int)", and for a lambda within it.
std::string_view before_parameters(std::string_view name) {
  for (size_t open = name.find('('); open != std::string_view::npos; open = name.find('(', open + 1)) {
    const std::string_view before = name.substr(0, open);
    const bool is_go_receiver = before.ends_with('.');
    if (!is_go_receiver && !before.ends_with("operator") &&
        !name.substr(open).starts_with("(anonymous namespace)"))
      return before;
  }
  return name;
}

}  // namespace

StackFilter::StackFilter(const FilterOptions& options, const Naming& naming)
    : whole_names_({.demangle = naming.demangle}),
      bare_names_({.demangle = naming.demangle, .parameters = false}) {
  for (size_t pattern = 0; pattern < PatternCount; ++pattern)
    if (const auto& [name, typed] = stack_filter_options[pattern]; !(options.*typed).empty())
      patterns_[pattern].emplace(name, options.*typed);
}

StackFilter::Matches StackFilter::match(std::string_view text) const {
  Matches matches = 0;
  for (unsigned pattern = 0; pattern < PatternCount && !text.empty(); ++pattern)
    if (patterns_[pattern] && patterns_[pattern]->is_in(text)) matches |= 1U << pattern;
  return matches;
}

StackFilter::Matches StackFilter::match_path(std::string_view path) {
  const auto [known, is_new] = by_path_.try_emplace(path);
  if (!is_new) return known->second;
  known->second = match(path);
  // pprof prunes by functions alone, and `malloc` must not mean all of malloc.c. So it takes a file's name.
  if ((known->second >> PruneFrom & 1) != 0) {
    const std::string_view part = patterns_[PruneFrom]->find_in(path).value_or("");
    if (part.find_first_of("./") == std::string_view::npos && part != base_name(path))
      known->second &= ~(1U << PruneFrom);
  }
  return known->second;
}

StackFilter::Matches StackFilter::match_function(const Location& location, const Place& place,
                                                 const Frame& frame) {
  if (!mark_label(location).empty()) return match_name(mark_label(location));
  const std::string_view raw_name = frame.raw_name(place);
  // Exports call code without a name after its binary.
  const bool is_named = frame.is_inlined || has_name(place);
  const Matches of_binary = is_named || location.binary == nullptr ? 0 : match_name(binary_name(location));
  // Reports show a JIT's method without its tier, and script shows it with.
  const Matches of_method =
      is_named && !frame.is_inlined && is_jit_code(location) ? match_method(raw_name) : 0;
  return of_binary | of_method | match_name(raw_name);
}

// The name without parameters counts too, so that `put$` finds `Tree::put(int)`. As in pprof, --prune-from
// never sees the parameters.
StackFilter::Matches StackFilter::match_name(std::string_view raw_name) {
  const auto [known, is_new] = by_raw_name_.try_emplace(raw_name);
  if (!is_new) return known->second;
  const std::string_view whole = whole_names_.spell(raw_name);
  const std::string_view bare = bare_names_.spell(raw_name);
  constexpr Matches prunes = 1U << PruneFrom;
  const Matches of_whole = match(whole);
  if (whole == bare && before_parameters(whole) == whole) return known->second = of_whole;
  return known->second = ((of_whole | match(bare)) & ~prunes) | (match(before_parameters(whole)) & prunes);
}

StackFilter::Matches StackFilter::match_method(std::string_view raw_name) {
  const auto [known, is_new] = by_compilation_.try_emplace(raw_name.data());
  if (is_new) known->second = match_name(*jit_methods_.insert(symbols::jit_method_name(raw_name)).first);
  return known->second;
}

LocationVerdict StackFilter::judge(const Location& location, const Place& place, std::span<Frame> frames) {
  LocationVerdict verdict{.has_focus = !patterns_[Focus]};
  const Matches of_binary = location.binary != nullptr ? match_path(binary_path(location)) : 0;
  uint32_t visible = 0;
  for (const Frame& frame : frames) {
    const Matches matches =
        of_binary | match_function(location, place, frame) | match_path(frame.line(location, place).file);
    const auto has = [&](Pattern pattern) { return (matches >> pattern & 1) != 0; };
    verdict.has_focus = verdict.has_focus || has(Focus);
    verdict.is_ignored = verdict.is_ignored || has(Ignore);
    if (has(Hide) || (patterns_[Show] && !has(Show))) continue;
    frames[visible++] = frame;
    verdict.prunes = verdict.prunes || has(PruneFrom);
    if (has(PruneFrom) || !verdict.prunes) verdict.visible_frames = visible;
  }
  return verdict;
}

void filter_stacks(Profile& profile, const StackFilter& filter, const Workers& workers) {
  std::vector<LocationVerdict> verdicts(profile.locations.size());
  PerWorker<StackFilter> filters(workers);
  workers.for_each_spread(verdicts.size(), [&](size_t index, unsigned worker) {
    verdicts[index] =
        filters.get(worker, filter)
            .judge(profile.locations[index], profile.places[index], profile.frames.edit(LocationId(index)));
  });

  std::vector<StackVerdict<StackId>> by_stack(profile.stacks.size());
  for (size_t index = 0; index < by_stack.size(); ++index) {
    const auto [location, caller] = profile.stacks[index];
    if (caller) by_stack[index] = by_stack[caller.index()];
    by_stack[index].add_callee(verdicts[location.index()], StackId(index));
  }
  profile.keep_entries([&](const Entry& entry) { return by_stack[entry.stack.index()].is_kept(); });
  for (Entry& entry : profile.entries) entry.stack = by_stack[entry.stack.index()].innermost();
  rebuild_stacks(profile, verdicts);
}

}  // namespace perfsift::profile
