#include "report/report.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "query/sample_passes.h"

namespace perfsift::report {
namespace {

using profile::EventId;

std::vector<std::vector<EventId>> group_events(const profile::Profile& profile, Grouping grouping) {
  std::map<EventId, std::vector<EventId>> by_leader;
  for (size_t index = 0; index < profile.events.size(); ++index) {
    const perfdata::Event& event = profile.events[index].event;
    if (!profile.events[index].is_chosen) continue;
    const bool has_samples = profile.events[index].sampled.samples > 0;
    if (grouping == Grouping::AsRecorded && event.group_leader) {
      by_leader[event.group_leader].emplace_back(index);
    } else if (has_samples) {
      by_leader[EventId(grouping == Grouping::AllTogether ? 0 : index)].emplace_back(index);
    }
  }
  std::vector<std::vector<EventId>> groups;
  for (auto& [leader, members] : by_leader)
    if (std::ranges::any_of(members, [&](EventId event) { return profile[event].sampled.samples > 0; }))
      groups.push_back(std::move(members));
  return groups;
}

// The profile's entries by event and shard.
class DealtEntries {
 public:
  // `shard_counts` are by event.
  DealtEntries(const Classifier& classifier, std::span<const uint32_t> shard_counts, const Workers& workers)
      : chunks_((classifier.profile().entries.size() + chunk_size - 1) / chunk_size) {
    const profile::Profile& profile = classifier.profile();
    for (const uint32_t count : shard_counts) first_lists_.push_back(first_lists_.back() + count);
    const std::vector<size_t> keys = sharding_keys(classifier.schema());
    workers.for_each(chunks_.size(), [&](size_t chunk, unsigned) {
      std::vector<Cost> kept(first_lists_.back());
      std::vector<uint32_t> lists(std::min(chunk_size, profile.entries.size() - chunk * chunk_size));
      for (size_t place = 0; place < lists.size(); ++place) {
        const profile::Entry& entry = profile.entries[chunk * chunk_size + place];
        const uint32_t count = shard_counts[entry.event.index()];
        uint64_t hash = 0;
        if (count > 1)
          for (const Origin origin = sort::origin_of(profile, entry); const size_t key : keys)
            hash = hash_mix(hash, classifier.column(key).of(origin).index());
        lists[place] =
            first_lists_[entry.event.index()] + static_cast<uint32_t>((hash & UINT32_MAX) * count >> 32);
        kept[lists[place]] += entry.cost;
      }
      chunks_[chunk] = {{first_lists_.back(), lists.size(), [&](size_t place) { return lists[place]; }},
                        std::move(kept)};
    });
  }

  Cost cost_of(EventId event, size_t shard) const {
    Cost sum;
    for (const Chunk& chunk : chunks_) sum += chunk.kept[first_lists_[event.index()] + shard];
    return sum;
  }

  Cost cost_of(EventId event) const {
    Cost sum;
    for (size_t shard = 0; shard < first_lists_[event.index() + 1] - first_lists_[event.index()]; ++shard)
      sum += cost_of(event, shard);
    return sum;
  }

  std::vector<uint32_t> of(EventId event, size_t shard) const {
    std::vector<uint32_t> entries;
    for (size_t chunk = 0; chunk < chunks_.size(); ++chunk)
      for (const uint32_t place : chunks_[chunk].lists[first_lists_[event.index()] + shard])
        entries.push_back(static_cast<uint32_t>(chunk * chunk_size + place));
    return entries;
  }

 private:
  struct Chunk {
    Adjacency lists;
    std::vector<Cost> kept;  // by list
  };

  static constexpr size_t chunk_size = 128 << 10;
  std::vector<uint32_t> first_lists_ = {0};  // by event
  std::vector<Chunk> chunks_;
};

}  // namespace

Report::Report(const profile::Profile& profile, Schema schema, const Workers& workers)
    : profile_(profile),
      schema_(std::move(schema)),
      workers_(workers),
      classifier_(profile, schema_, workers) {
  if (schema_.options.focus != Focus::None) check_focus();
  make_tables();
}

void Report::make_tables() {
  const std::vector<std::vector<EventId>> groups = group_events(profile_, schema_.options.grouping);
  // With children costs an entry makes a row for each of its frames.
  const size_t entries_in_shard = schema_.children ? 2 << 10 : 8 << 10;
  std::vector<uint32_t> shard_counts(profile_.events.size(), 1);
  std::vector<std::pair<size_t, uint32_t>> shards;  // of which table, and which of its
  for (size_t table = 0; table < groups.size(); ++table) {
    uint64_t samples = 0;
    for (const EventId event : groups[table]) samples += profile_[event].total.samples;
    const size_t most_entries =
        sharding_keys(schema_).empty() ? 0 : std::min<size_t>(samples, profile_.entries.size());
    const auto count = static_cast<uint32_t>(std::clamp<size_t>(most_entries / entries_in_shard, 1, 1024));
    for (const EventId event : groups[table]) shard_counts[event.index()] = count;
    for (uint32_t shard = 0; shard < count; ++shard) shards.emplace_back(table, shard);
  }

  const DealtEntries entries(classifier_, shard_counts, workers_);
  for (const std::vector<EventId>& events : groups) {
    std::vector<Cost> totals;
    totals.reserve(events.size());
    for (const EventId event : events)
      totals.push_back(schema_.options.percent_of_shown ? entries.cost_of(event) : profile_[event].total);
    tables_.emplace_back(classifier_, events, std::move(totals));
  }
  PerWorker<CallTree::Scratch> scratches(workers_);
  workers_.for_each(shards.size(), [&](size_t index, unsigned worker) {
    Table& table = tables_[shards[index].first];
    // No row costs more than its shard, so under a percent limit most shards of a large table need no
    // summing.
    bool has_samples = false;
    bool may_show = !classifier_.gives_all_frames_rows();
    for (size_t event = 0; event < table.events().size(); ++event) {
      const Cost cost = entries.cost_of(table.events()[event], shards[index].second);
      has_samples = has_samples || cost.samples > 0;
      may_show = may_show || table.shows(cost, event);
    }
    if (has_samples && !may_show) {
      table.add_hidden_rows();
      return;
    }
    Shard shard(classifier_);
    for (size_t event = 0; event < table.events().size(); ++event)
      shard.add_event(entries.of(table.events()[event], shards[index].second), table.total(event),
                      scratches.get(worker));
    shard.finish();
    table.add(std::move(shard));
  });
  scratches = PerWorker<CallTree::Scratch>(workers_);

  spell_shown_values();
  workers_.for_each(tables_.size(), [&](size_t table, unsigned) { tables_[table].arrange(workers_); });
}

void Report::spell_shown_values() {
  std::vector<std::vector<uint8_t>> is_shown(schema_.keys.size());
  for (size_t key = 0; key < is_shown.size(); ++key) {
    is_shown[key].resize(classifier_.column(key).size());
    workers_.for_each(tables_.size(), [&](size_t table, unsigned) {
      tables_[table].mark_values(key, is_shown[key], workers_);
    });
  }
  const bool has_graphs = schema_.graphs && std::ranges::any_of(tables_, [](const Table& table) {
                            return !table.stacks().empty();
                          });
  const std::vector<uint8_t> all_labels(has_graphs ? classifier_.labels().size() : 0, 1);

  const query::Plan& plan = schema_.plan;
  profile::ShownCode code{.reads_debug_info =
                              plan.needs.debug_info || (plan.needs.inlined_frames && plan.inline_frames)};
  if (has_graphs) classifier_.labels().list_code(all_labels, code, workers_);
  for (size_t key = 0; key < is_shown.size(); ++key)
    if (const sort::Column& column = classifier_.column(key); !has_graphs || &column != &classifier_.labels())
      column.list_code(is_shown[key], code, workers_);
  const profile::Naming naming = told_apart(plan.naming, std::exchange(code, {}), workers_);

  if (has_graphs) classifier_.labels().spell(all_labels, naming, workers_);
  for (size_t key = 0; key < is_shown.size(); ++key)
    classifier_.column(key).spell(is_shown[key], naming, workers_);
}

void Report::check_focus() const {
  for (size_t frame = 0; frame < profile_.frames.size(); ++frame)
    if (classifier_.has_row(FrameId(frame))) return;
  fail("no function '{}' is in any call chain{}", schema_.options.focus_name,
       query::suggest_functions(profile_, schema_.options.focus_name));
}

std::vector<std::string> Report::gaps() const {
  std::vector<std::string> lines = profile_.gaps();
  if (!profile_.entries.empty() && std::ranges::none_of(tables_, &Table::has_any_row))
    lines.emplace_back("the filters leave no samples");
  return lines;
}

}  // namespace perfsift::report
