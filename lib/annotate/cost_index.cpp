#include "annotate/cost_index.h"

#include <algorithm>
#include <map>

#include "annotate/subject_match.h"
#include "base/error.h"
#include "base/hash.h"
#include "disasm/window.h"
#include "profile/frames.h"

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
    for (const symbols::Binary* binary : binaries) add_windows(*binary, unbounded[binary]);
  }

  SubjectId operator[](LocationId location) const { return ids_[location.index()]; }

  std::vector<Subject> subjects;
  std::vector<const symbols::Binary*> binaries;

 private:
  void add_windows(const symbols::Binary& binary, std::span<const LocationId> locations) {
    std::vector<ElfAddress> addresses;
    for (const LocationId location : locations) addresses.push_back(*profile_.place(location).address);
    std::ranges::sort(addresses);
    const std::vector<disasm::Extent> windows = disasm::windows_around(binary, addresses);
    for (const LocationId location : locations) {
      const ElfAddress address = *profile_.place(location).address;
      const auto after = std::ranges::upper_bound(windows, address, {}, &disasm::Extent::start);
      if (after != windows.begin() && after[-1].holds(address))
        ids_[location.index()] = SubjectId(subjects.size() + (after - windows.begin()) - 1);
    }
    for (const disasm::Extent& window : windows) subjects.push_back({.binary = &binary, .extent = window});
  }

  const Profile& profile_;
  std::vector<SubjectId> ids_;
};

// The frames outside the sampled one. A precise event's chain starts a little past the sample, and a branch
// stack's starts at the caller.
StackId callers_of(const Profile& profile, const SubjectMap& map, const profile::Entry& entry) {
  if (!entry.stack) return {};
  const profile::StackNode& innermost = profile[entry.stack];
  const bool is_sampled_frame = innermost.location == entry.location ||
                                (profile[innermost.location].role == profile::Location::Role::Exact &&
                                 map[innermost.location] == map[entry.location]);
  return is_sampled_frame ? innermost.caller : entry.stack;
}

// For each location, whether it is in the function that `caller` names, a clone of it or an inlined copy.
std::vector<bool> locations_in(const Profile& profile, const SubjectMap& map, const std::string& caller,
                               const Workers& workers) {
  std::vector<bool> is_caller(map.subjects.size());
  for (const size_t index : match_subjects(map.subjects, caller)) is_caller[index] = true;
  NameTest is_meant(caller);
  const profile::FrameTable frames(profile, true, workers);
  const auto is_meant_frame = [&](profile::FrameId frame) { return is_meant(frames[frame].source.function); };
  std::vector<bool> found(profile.locations.size());
  for (size_t index = 0; index < found.size(); ++index) {
    const SubjectId subject = map[LocationId(index)];
    found[index] =
        (subject && (is_caller[subject.index()] || is_meant(map.subjects[subject.index()].raw_name))) ||
        std::ranges::any_of(frames.in_stack(LocationId(index)), is_meant_frame);
  }
  if (std::ranges::count(found, true) == 0) fail_no_function(caller, "in the call chains", map.subjects);
  return found;
}

// For each stack node, whether it or one further out is in that function.
std::vector<bool> stacks_through(const Profile& profile, const SubjectMap& map, const std::string& caller,
                                 const Workers& workers) {
  const std::vector<bool> is_in_caller = locations_in(profile, map, caller, workers);
  std::vector<bool> through(profile.stacks.size());
  for (size_t index = 0; index < through.size(); ++index) {
    const profile::StackNode& node = profile.stacks[index];
    through[index] = (node.caller && through[node.caller.index()]) || is_in_caller[node.location.index()];
  }
  return through;
}

// The call chains of one event as a tree, in which each entry's sampled location is a leaf.
class ChainTree {
 public:
  explicit ChainTree(const Profile& profile) {
    for (const profile::StackNode& node : profile.stacks) add(node.location, node.caller, {});
  }

  void add(LocationId location, StackId caller, Cost cost) {
    StackId& first = caller ? nodes_[caller.index()].first_callee : first_root_;
    const StackId sibling = std::exchange(first, StackId(nodes_.size()));
    nodes_.push_back({.location = location, .caller = caller, .sibling = sibling, .cost = cost});
  }

  // A sample counts once for a location or a subject, however often recursion repeats it in the chain.
  void sum(const SubjectMap& map, std::span<Costs> by_location, std::span<Costs> by_subject) {
    for (size_t index = nodes_.size(); index-- > 0;)
      if (nodes_[index].caller) nodes_[nodes_[index].caller.index()].cost += nodes_[index].cost;

    std::vector<uint32_t> open_locations(by_location.size());
    std::vector<uint32_t> open_subjects(by_subject.size());
    bool entering = true;
    for (StackId at = first_root_; at;) {
      const Node& node = nodes_[at.index()];
      const SubjectId subject = map[node.location];
      if (entering) {
        if (open_locations[node.location.index()]++ == 0)
          by_location[node.location.index()].children += node.cost;
        if (subject && open_subjects[subject.index()]++ == 0)
          by_subject[subject.index()].children += node.cost;
        if (node.first_callee) {
          at = node.first_callee;
          continue;
        }
      }
      --open_locations[node.location.index()];
      if (subject) --open_subjects[subject.index()];
      entering = static_cast<bool>(node.sibling);
      at = entering ? node.sibling : node.caller;
    }
  }

 private:
  struct Node {
    LocationId location;
    StackId caller;
    StackId first_callee;
    StackId sibling;
    Cost cost;
  };

  std::vector<Node> nodes_;
  StackId first_root_;
};

void add_column(const Profile& profile, const CostOptions& options, profile::EventId event, uint32_t column,
                const std::vector<bool>& through_caller, SubjectMap& map) {
  std::vector<Costs> by_location(profile.locations.size());
  std::vector<Costs> by_subject(map.subjects.size());
  std::optional<ChainTree> tree;
  if (options.children) tree.emplace(profile);
  for (const profile::Entry& entry : profile.entries) {
    if (profile[entry.context].event != event) continue;
    const StackId callers = options.needs_stacks() ? callers_of(profile, map, entry) : StackId();
    if (!options.caller.empty() && !(callers && through_caller[callers.index()])) continue;
    by_location[entry.location.index()].self += entry.cost;
    if (const SubjectId subject = map[entry.location]) by_subject[subject.index()].self += entry.cost;
    if (tree) tree->add(entry.location, callers, entry.cost);
  }
  if (tree) tree->sum(map, by_location, by_subject);

  for (size_t index = 0; index < by_location.size(); ++index) {
    const Costs& costs = by_location[index];
    const SubjectId subject = map[LocationId(index)];
    if (!subject || (costs.self == Cost() && costs.children == Cost())) continue;
    map.subjects[subject.index()].hits.push_back(
        {.address = *profile.places[index].address, .column = column, .costs = costs});
  }
  for (size_t index = 0; index < by_subject.size(); ++index)
    map.subjects[index].totals.push_back(by_subject[index]);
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

bool has_call_chains(const Profile& profile) {
  return std::ranges::any_of(profile.events,
                             [](const profile::EventProfile& each) { return each.event.has_call_chains(); });
}

CostIndex::CostIndex(const Profile& profile, const CostOptions& options, const Workers& workers) {
  if (options.needs_stacks() && !has_call_chains(profile))
    fail("{} needs call chains, and the recording has none: record with -g or --call-graph",
         options.caller.empty() ? "--children" : "--caller");

  SubjectMap map(profile);
  const std::vector<bool> through_caller =
      options.caller.empty() ? std::vector<bool>() : stacks_through(profile, map, options.caller, workers);
  for (size_t index = 0; index < profile.events.size(); ++index) {
    const profile::EventProfile& event = profile.events[index];
    if (event.total.samples == 0) continue;
    add_column(profile, options, profile::EventId(index), static_cast<uint32_t>(columns_.size()),
               through_caller, map);
    columns_.push_back({&event.event, event.total});
  }
  binaries_ = std::move(map.binaries);
  subjects_ = std::move(map.subjects);
  std::erase_if(subjects_, [](const Subject& subject) { return subject.hits.empty(); });
  std::ranges::stable_sort(subjects_, is_hotter);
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
