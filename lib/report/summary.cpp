#include "report/summary.h"

#include "base/text.h"
#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::report {
namespace {

using perfdata::EventType;

// "cycles" of "cycles:ppp", and "cpu/event=0xc0/" of "cpu/event=0xc0,period=1000/u".
std::string without_modifiers(std::string_view name) {
  const size_t open = name.find('/');
  if (open == std::string_view::npos) {
    const size_t colon = name.rfind(':');
    const bool has_some = colon != std::string_view::npos &&
                          name.find_first_not_of("ukhIGHpPSDWebRX", colon + 1) == std::string_view::npos;
    return std::string(has_some ? name.substr(0, colon) : name);
  }
  std::string kept(name.substr(0, open + 1));
  for (const std::string_view term : split(name.substr(open + 1, name.rfind('/') - open - 1), ','))
    if (!term.starts_with("period=") && !term.starts_with("freq="))
      kept.append(kept.ends_with('/') ? "" : ",").append(term);
  return kept + '/';
}

// Merges the stacks into a tree with one node for each row under each caller.
class StackLister {
 public:
  StackLister(const Report& report, const Table& table)
      : report_(report), profile_(report.profile()), rows_(report.classifier(), report.plan().keys.size()) {
    uint32_t count = 0;
    for (const RowId row : rows_in_order(table)) {
      if (!table.is_leaf(row)) continue;
      const RowId own = rows_.leaf_of(table.origin(row));
      positions_.resize(rows_.size());
      positions_[own.index()] = count++;
    }
    for (const profile::Entry& entry : profile_.entries)
      if (profile_[entry.context].event == table.events()[0]) add(entry);
  }

  std::vector<StackFrame> list() const {
    const Adjacency callees(nodes_.size(), nodes_.size(), [&](size_t node) { return nodes_[node].caller; });
    std::vector<StackFrame> frames;
    std::vector<uint32_t> pending = {root};
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (node != root) frames.push_back(nodes_[node].frame);
      const auto first = pending.insert(pending.end(), callees[node].begin(), callees[node].end());
      std::sort(first, pending.end(),
                [&](uint32_t a, uint32_t b) { return nodes_[a].frame.row > nodes_[b].frame.row; });
    }
    return frames;
  }

 private:
  static constexpr uint32_t root = 0;
  struct Node {
    uint32_t caller = UINT32_MAX;
    StackFrame frame;
  };

  static uint64_t pair_of(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

  void add(const profile::Entry& entry) {
    Origin origin = report_.classifier().origin_of(entry);
    const uint32_t own_row = row_of(origin);
    const uint32_t group = group_of(origin);
    uint32_t node = root;
    for (profile::StackId stack = entry.stack; stack && node == root; stack = profile_[stack].caller) {
      const auto known = by_stack_.find(pair_of(group, stack.index()));
      if (known == by_stack_.end()) unknown_.push_back(stack);
      if (known != by_stack_.end()) node = known->second;
    }
    for (; !unknown_.empty(); unknown_.pop_back()) {
      for (const FrameId frame : report_.classifier().frames().in_stack(profile_[unknown_.back()].location)) {
        origin.frame = frame;
        node = callee(node, row_of(origin));
      }
      by_stack_.emplace(pair_of(group, unknown_.back().index()), node);
    }
    // A chain may be empty, or start after the sampled instruction.
    uint32_t outer = node;
    while (outer != root && nodes_[outer].frame.row != own_row) outer = nodes_[outer].caller;
    if (outer == root) node = callee(node, own_row);
    nodes_[node].frame.cost += entry.cost;
  }

  uint32_t row_of(const Origin& origin) { return positions_[rows_.leaf_of(origin).index()]; }

  // The same for samples that agree in all keys but the code's.
  uint32_t group_of(const Origin& origin) {
    uint32_t group = 0;
    for (size_t key = 0; key < report_.plan().keys.size(); ++key) {
      if (report_.plan().keys[key]->part == sort::Part::Code) continue;
      const uint64_t path = pair_of(group, report_.classifier().value_id(key, origin).index());
      group = groups_.try_emplace(path, groups_.size() + 1).first->second;
    }
    return group;
  }

  uint32_t callee(uint32_t caller, uint32_t row) {
    const auto [entry, is_new] = callees_.try_emplace(pair_of(caller, row), nodes_.size());
    if (is_new) nodes_.push_back({caller, {caller == root ? 0 : nodes_[caller].frame.depth + 1, row}});
    return entry->second;
  }

  const Report& report_;
  const profile::Profile& profile_;
  Rows rows_;
  std::vector<uint32_t> positions_;  // in the table's order, by row of rows_
  std::vector<Node> nodes_ = {{}};
  HashMap<uint64_t, uint32_t> groups_;
  HashMap<uint64_t, uint32_t> by_stack_;
  HashMap<uint64_t, uint32_t> callees_;
  std::vector<profile::StackId> unknown_;
};

std::map<std::string, std::string> settings_of(const Report& report) {
  const Plan& plan = report.plan();
  const auto yes_or_no = [](bool is_on) { return is_on ? "yes" : "no"; };
  return {{"inline", yes_or_no(plan.options.inline_frames)},
          {"parent", plan.options.parent_pattern},
          {"short-names", yes_or_no(plan.options.naming.shorten)},
          {"skid", std::string(name_of(report.profile().skid))}};
}

}  // namespace

Provenance provenance_of(const Report& report) {
  const profile::Profile& profile = report.profile();
  Provenance provenance{.recordings = profile.sources.size(),
                        .lost_samples = profile.lost_samples(),
                        .arch = profile.header().arch,
                        .cpu = profile.header().cpu_description,
                        .settings = settings_of(report),
                        .warnings = profile.gaps()};
  for (const profile::Profile::Source& source : profile.sources) {
    const perfdata::Reader& reader = source.session->reader();
    for (const auto& event : reader.statistics().events) provenance.recorded_samples += event.samples;
    provenance.is_damaged = provenance.is_damaged || !reader.damage().empty();
  }
  if (profile.sources.size() > 1) return provenance;
  // The report is the same wherever its one recording came from.
  const std::string prefix = perfdata::display_name(profile.sources[0].session->path()) + ": ";
  for (std::string& warning : provenance.warnings)
    if (warning.starts_with(prefix)) warning.erase(0, prefix.size());
  return provenance;
}

std::string what_it_measures(const perfdata::Event& event) {
  const bool is_generic = event.type == EventType::Hardware || event.type == EventType::Software ||
                          event.type == EventType::Cache;
  // On a hybrid CPU, the top half of config picks a kind of core, which only the recorded name spells out.
  std::string name =
      without_modifiers(is_generic && event.config >> 32 == 0 ? event.derived_name() : event.name);
  if (event.excludes_kernel()) return name + ":u";
  constexpr unsigned exclude_user_bit = 4;
  return event.flags.get(exclude_user_bit) != 0 ? name + ":k" : name;
}

std::vector<EventSummary> summarize_events(const Report& report) {
  const auto summarize = [&](const profile::EventProfile& event, const Table* table) {
    const char* unit = report.plan().dimensions.branches ? "branches"
                       : report.plan().options.memory    ? "weight"
                       : event.event.is_timer()          ? "nanoseconds"
                                                         : "events";
    return EventSummary{event.event.name, what_it_measures(event.event), unit, event.sampled, table};
  };
  std::vector<EventSummary> events;
  for (const Table& table : report.tables())
    events.push_back(summarize(report.profile()[table.events()[0]], &table));
  for (const profile::EventProfile& event : report.profile().events)
    if (event.sampled.samples == 0 && !event.event.is_dummy()) events.push_back(summarize(event, nullptr));
  return events;
}

std::vector<StackFrame> list_stacks(const Report& report, const Table& table) {
  return StackLister(report, table).list();
}

}  // namespace perfsift::report
