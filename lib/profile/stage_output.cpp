#include "profile/stage_output.h"

#include "base/adjacency.h"
#include "base/error.h"
#include "perfdata/open.h"

namespace perfsift::profile {
namespace {

constexpr uint64_t most_steps_in_a_stretch = 10'000'000;

std::vector<perfdata::TimeSpan> united(std::span<const std::pair<uint64_t, uint64_t>> ranges) {
  if (ranges.empty()) return {{0, UINT64_MAX}};
  std::vector sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted);
  std::vector<perfdata::TimeSpan> spans;
  for (const auto& [first, last] : sorted) {
    if (spans.empty() || first > spans.back().last) spans.push_back({first, last});
    spans.back().last = std::max(spans.back().last, last);
  }
  return spans;
}

}  // namespace

StageOutput::StageOutput(const Session& session, const BuildOptions& options, const SampleFilter& filter,
                         PrototypeTable& own_table)
    : session_(session), options_(options), own_table_(own_table), times_(united(filter.times())) {
  const std::span<const std::string_view> names = options.cost->stage->attribute_names;
  for (const Attribute& attribute : options.attributes) {
    const auto value = static_cast<size_t>(std::ranges::find(names, attribute.name) - names.begin());
    if (attribute.is_time || value < names.size()) columns_.push_back({&attribute, value});
    has_time_steps_ = has_time_steps_ || attribute.is_time;
  }
  addresses_.intern({.mode = CpuMode::User});
}

bool StageOutput::wants(size_t value) const {
  return std::ranges::count(columns_, value, &Column::value) > 0;
}

Prototype StageOutput::prototype_without_stack(const perfdata::Stamp& thread, perfdata::Moment moment) {
  own_table_.resolver().visit_thread(thread, moment, machine_version_);
  return own_table_.of_thread();
}

uint64_t StageOutput::locate(RuntimeAddress address, const perfdata::Stamp& thread, perfdata::Moment moment) {
  if (address == RuntimeAddress()) return 0;
  own_table_.resolver().visit_thread(thread, moment, machine_version_);
  return addresses_.intern(own_table_.resolver().find_anywhere(address)).index();
}

void StageOutput::add_stretch(Prototype prototype, uint64_t from, uint64_t until, Values values) {
  const uint64_t quantum = options_.time_quantum;
  for (const perfdata::TimeSpan& chosen : times_) {
    uint64_t start = std::max(from, chosen.first);
    const uint64_t end = std::min(until, chosen.last);
    if (start >= end) continue;
    if (has_time_steps_ && (end - start) / quantum > most_steps_in_a_stretch)
      fail("{}: one wait would have more than {} steps of time; raise --time-quantum",
           perfdata::display_name(session_.path()), most_steps_in_a_stretch);
    while (start < end) {
      const uint64_t length = std::min(end - start, has_time_steps_ ? quantum - start % quantum : UINT64_MAX);
      add_row(prototype, start, length, values);
      start += length;
    }
  }
}

void StageOutput::add_sample(Prototype prototype, uint64_t time, uint64_t cost, Values values) {
  const auto holds = [&](const perfdata::TimeSpan& span) { return span.first <= time && time <= span.last; };
  if (std::ranges::any_of(times_, holds)) add_row(prototype, time, cost, values);
}

void StageOutput::add_row(Prototype prototype, uint64_t time, uint64_t cost, Values values) {
  if (prototype.table == Prototype::uncounted) return;
  total_ += {cost, 1};
  if (prototype.table == Prototype::only_in_total) return;

  const size_t width = columns_.size();
  cells_.resize((rows_.size() + 1) * width);  // one row more than there are, for the one in hand
  uint64_t* const cells = cells_.data() + rows_.size() * width;
  uint64_t hash = hash_mix(0, prototype.packed());
  for (size_t index = 0; index < width; ++index) {
    const Column& column = columns_[index];
    cells[index] = column.attribute->is_time ? time - time % options_.time_quantum : values[column.value];
    hash = hash_mix(hash, cells[index]);
  }
  const auto matches = [&](RowId known) {
    const uint64_t* stored = cells_.data() + known.index() * width;
    return rows_[known.index()].prototype == prototype &&
           std::all_of(cells, cells + width, [&](uint64_t cell) { return cell == *stored++; });
  };
  const size_t row =
      options_.sums_samples ? index_.find_or_add(hash, RowId(rows_.size()), matches).index() : rows_.size();
  if (row == rows_.size()) rows_.push_back({prototype});
  rows_[row].cost += {cost, 1};
  if (!options_.sums_samples) row_times_.push_back(time);
}

void StageOutput::warn(std::string_view text) {
  warnings_.push_back(fmt::format("{}: {}", perfdata::display_name(session_.path()), text));
}

void StageOutput::replace_entries(std::span<Profile> parts) {
  index_ = {};
  const Adjacency by_table(parts.size(), rows_.size(),
                           [&](size_t row) { return rows_[row].prototype.table; });
  for (uint32_t table = 0; table < parts.size(); ++table) {
    if (parts[table].sources.empty()) continue;
    parts[table].events = {{stage_event(*options_.cost, session_.header().events), std::string(nanoseconds)}};
    fill(parts[table], by_table[table]);
  }
  parts.back().events[0].sampled = parts.back().events[0].total = total_;
  parts.back().warnings = std::move(warnings_);
}

// Each entry gets a set of attributes to itself.
void StageOutput::fill(Profile& part, std::span<const uint32_t> rows) const {
  const std::vector<Entry> prototypes = std::exchange(part.entries, {});
  const auto prototype_of = [&](uint32_t row) -> const Entry& {
    return prototypes[rows_[row].prototype.entry];
  };
  part.entries.reserve(rows.size());
  for (const uint32_t row : rows)
    part.entries.push_back({EventId(0), AttributeSetId(part.entries.size()), prototype_of(row).location,
                            prototype_of(row).stack, rows_[row].cost});
  part.attribute_set_count = rows.size();

  for (AttributeValues& values : part.attributes) {
    const std::vector<uint32_t> by_old_set = std::exchange(values.by_set, {});
    for (const uint32_t row : rows) values.by_set.push_back(by_old_set[prototype_of(row).attributes.index()]);
  }
  for (size_t column = 0; column < columns_.size(); ++column)
    part.attributes.push_back(values_of(column, rows));

  // A prototype is in a part of the cost, or it is not.
  for (MetricSums& metric : part.metrics) {
    const std::vector<uint64_t> by_prototype = std::exchange(metric.by_entry, {});
    for (const uint32_t row : rows)
      metric.by_entry.push_back(by_prototype[rows_[row].prototype.entry] > 0 ? rows_[row].cost.period : 0);
  }
  for (const Metric* metric : options_.metrics) {
    if (!metric->is_time) continue;
    std::vector<uint64_t>& times = part.metrics.emplace_back(MetricSums{std::string(metric->name)}).by_entry;
    for (const uint32_t row : rows) times.push_back(options_.sums_samples ? 0 : row_times_[row]);
  }
}

AttributeValues StageOutput::values_of(size_t column, std::span<const uint32_t> rows) const {
  const Attribute& attribute = *columns_[column].attribute;
  AttributeValues values{.name = std::string(attribute.name)};
  Interner<uint64_t, Id<AttributeValues>> distinct;
  for (const uint32_t row : rows)
    values.by_set.push_back(distinct.intern(cells_[row * columns_.size() + column]).index());
  for (const uint64_t number : distinct.values()) {
    if (attribute.address != nullptr) {
      values.locations.push_back(addresses_[LocationId(number)]);
    } else if (attribute.identify != nullptr) {
      NamedNumber named = attribute.identify(number, session_);
      values.numbers.push_back(named.number);
      values.texts.push_back(std::move(named.name));
    } else {
      values.numbers.push_back(number);
    }
  }
  return values;
}

}  // namespace perfsift::profile
