#include "annotate/cost_index.h"

#include <algorithm>
#include <map>

#include "annotate/subject_match.h"
#include "base/error.h"
#include "base/hash.h"
#include "disasm/window.h"
#include "profile/inclusive.h"
#include "profile/whole_stacks.h"

namespace perfsift::annotate {
namespace {

using profile::Cost;
using profile::LocationId;
using profile::Profile;
using profile::StackId;
using SubjectId = Id<Subject>;

// Which subject each location of a profile lies in.
class SubjectMap {
 public:
  explicit SubjectMap(const Profile& profile) : profile_(profile), ids_(profile.locations.size()) {
    HashMap<std::pair<const symbols::Binary*, uint64_t>, SubjectId> by_start;
    std::map<const symbols::Binary*, std::vector<LocationId>> unbounded;
    for (size_t index = 0; index < ids_.size(); ++index) {
      const symbols::Binary* binary = profile.locations[index].binary;
      const profile::Place& place = profile.places[index];
      if (binary == nullptr || binary->identity().kind == symbols::BinaryKind::Memory) continue;
      if (binaries.empty() || binaries.back() != binary) binaries.push_back(binary);
      if (!place.address) continue;
      if (place.symbol == nullptr) {
        unbounded[binary].emplace_back(index);
      } else if (place.symbol->kind != symbols::SymbolKind::Data) {
        const auto [entry, added] =
            by_start.try_emplace({binary, place.symbol->start.value}, subjects.size());
        if (added) subjects.push_back(Subject::of(*binary, *place.symbol));
        ids_[index] = entry->second;
      }
    }
    HashSet<const symbols::Binary*> seen;
    std::erase_if(binaries, [&](const symbols::Binary* binary) { return !seen.insert(binary).second; });
    for (const symbols::Binary* binary : binaries) add_unbounded_code(*binary, unbounded[binary]);
  }

  SubjectId operator[](LocationId location) const { return ids_[location.index()]; }

  std::vector<Subject> subjects;
  std::vector<const symbols::Binary*> binaries;

 private:
  void add_unbounded_code(const symbols::Binary& binary, std::span<const LocationId> locations) {
    std::vector<ElfAddress> addresses;
    for (const LocationId location : locations) addresses.push_back(*profile_.place(location).address);
    const auto windows = disasm::window_of_each(binary, addresses);
    std::map<ElfAddress, SubjectId> by_start;
    for (size_t index = 0; index < locations.size(); ++index) {
      if (!windows[index]) continue;
      const auto [entry, is_new] = by_start.try_emplace(windows[index]->start, subjects.size());
      if (is_new) subjects.push_back({.binary = &binary, .extent = *windows[index]});
      ids_[locations[index].index()] = entry->second;
    }
  }

  const Profile& profile_;
  std::vector<SubjectId> ids_;
};

// For each location, whether it is in the function that `caller` names, a clone of it or an inlined copy.
std::vector<bool> locations_in(const Profile& profile, const SubjectMap& map, const std::string& caller) {
  std::vector<bool> is_caller(map.subjects.size());
  if (parse_address(caller))
    for (const size_t index : match_subjects(map.subjects, caller)) is_caller[index] = true;
  profile::CodeFilter filter = profile::CodeFilter::of_function(caller);
  filter.prefer_whole_matches_among(functions_in_stacks(profile));
  profile::CodeMatcher matcher(filter);
  const profile::FrameTable& frames = profile.frames;
  const auto is_meant_frame = [&](profile::FrameId frame) {
    return matcher.is_named(function_of(frames[frame], profile));
  };
  std::vector<bool> found(profile.locations.size());
  for (size_t index = 0; index < found.size(); ++index) {
    const SubjectId subject = map[LocationId(index)];
    found[index] = (subject && is_caller[subject.index()]) ||
                   is_meant_frame(profile::FrameTable::whole(LocationId(index))) ||
                   std::ranges::any_of(frames.in_stack(LocationId(index)), is_meant_frame);
  }
  if (std::ranges::count(found, true) == 0) fail_no_function(caller, "in the call chains", map.subjects);
  return found;
}

// For each stack node, whether it or one further out is in that function.
std::vector<bool> stacks_through(const Profile& profile, const SubjectMap& map, const std::string& caller) {
  const std::vector<bool> is_in_caller = locations_in(profile, map, caller);
  std::vector<bool> through(profile.stacks.size());
  for (size_t index = 0; index < through.size(); ++index) {
    const profile::StackNode& node = profile.stacks[index];
    through[index] = (node.caller && through[node.caller.index()]) || is_in_caller[node.location.index()];
  }
  return through;
}

// A stack node, or a sampled location beneath one.
struct ChainNode {
  LocationId location;
  StackId caller;
  Cost own;
};

void add_column(const CostIndex& index, uint32_t column, bool with_children, SubjectMap& map) {
  const std::vector<Cost> own = index.own_costs(column);
  // The groups are the locations, and then the subjects.
  const size_t groups = own.size() + map.subjects.size();
  const std::vector<Cost> children =
      !with_children
          ? std::vector<Cost>(groups)
          : index.children_costs(column, groups, [&](LocationId location, FunctionRef<void(size_t)> visit) {
              visit(location.index());
              if (const SubjectId subject = map[location]) visit(own.size() + subject.index());
            });
  for (size_t subject = 0; subject < map.subjects.size(); ++subject)
    map.subjects[subject].totals.push_back({.children = children[own.size() + subject]});
  for (size_t location = 0; location < own.size(); ++location) {
    const SubjectId id = map[LocationId(location)];
    if (!id || (own[location] == Cost() && children[location] == Cost())) continue;
    Subject& subject = map.subjects[id.index()];
    subject.totals.back().self += own[location];
    const bool has_instruction =
        index.profile().locations[location].role != profile::Location::Role::InFunction;
    subject.hits.push_back({.address = *index.profile().places[location].address,
                            .column = column,
                            .costs = {own[location], has_instruction ? children[location] : Cost()}});
  }
}

bool is_hotter(const Subject& left, const Subject& right) {
  for (size_t column = 0; column < left.totals.size(); ++column) {
    const auto heat = [&](const Subject& subject) {
      return std::pair(subject.totals[column].children, subject.totals[column].self);
    };
    if (heat(left) != heat(right)) return heat(left) > heat(right);
  }
  return false;
}

}  // namespace

CostIndex::CostIndex(const Profile& profile, const CostOptions& options) : profile_(&profile) {
  if (options.needs_stacks() && !profile.has_call_chains())
    fail("{} needs call chains, and the recording has none: record with -g or --call-graph",
         options.caller.empty() ? "--children" : "--caller");

  SubjectMap map(profile);
  if (!options.caller.empty()) through_caller_ = stacks_through(profile, map, options.caller);
  for (size_t index = 0; index < profile.events.size(); ++index) {
    const profile::EventProfile& event = profile.events[index];
    if (event.total.samples == 0) continue;
    events_.emplace_back(index);
    add_column(*this, static_cast<uint32_t>(columns_.size()), options.children, map);
    columns_.push_back({&event.event, event.total});
  }
  binaries_ = std::move(map.binaries);
  subjects_ = std::move(map.subjects);
  std::erase_if(subjects_, [](const Subject& subject) { return subject.hits.empty(); });
  std::ranges::stable_sort(subjects_, is_hotter);
}

bool CostIndex::counts(const profile::Entry& entry, size_t column) const {
  if (entry.event != events_[column]) return false;
  if (!through_caller_) return true;
  const StackId callers = callers_of(*profile_, entry);
  return callers && (*through_caller_)[callers.index()];
}

std::vector<Cost> CostIndex::own_costs(size_t column) const {
  std::vector<Cost> costs(profile_->locations.size());
  for (const profile::Entry& entry : profile_->entries)
    if (counts(entry, column)) costs[entry.location.index()] += entry.cost;
  return costs;
}

std::vector<Cost> CostIndex::children_costs(size_t column, size_t group_count, Grouping grouping) const {
  std::vector<ChainNode> nodes;
  nodes.reserve(profile_->stacks.size() + profile_->entries.size());
  for (const auto& [location, caller] : profile_->stacks) nodes.push_back({location, caller});
  for (const profile::Entry& entry : profile_->entries)
    if (counts(entry, column)) nodes.push_back({entry.location, callers_of(*profile_, entry), entry.cost});
  profile::InclusiveCosts inclusive(group_count);
  profile::walk_depth_first(
      nodes.size(), [&](uint32_t node) { return nodes[node].caller.index(); },
      [&](uint32_t node) {
        grouping(nodes[node].location, [&](size_t group) { inclusive.enter(group); });
        inclusive.add(nodes[node].own);
      },
      [&](uint32_t node) { grouping(nodes[node].location, [&](size_t group) { inclusive.leave(group); }); });
  return std::move(inclusive).result();
}

double CostIndex::percent(const Subject& subject) const {
  double largest = 0;
  for (size_t column = 0; column < subject.totals.size(); ++column) {
    const Costs& costs = subject.totals[column];
    largest =
        std::max(largest, profile::percent_of(std::max(costs.self, costs.children), columns_[column].total));
  }
  return largest;
}

std::optional<Subject> CostIndex::subject_at(const symbols::Binary& binary, ElfAddress address) const {
  const std::optional<Subject> bare = Subject::around(binary, address);
  if (!bare) return std::nullopt;
  const auto found = std::ranges::find_if(subjects_, [&](const Subject& subject) {
    if (subject.binary != &binary || subject.raw_name != bare->raw_name) return false;
    return subject.extent.holds(address);
  });
  return found != subjects_.end() ? *found : bare;
}

}  // namespace perfsift::annotate
