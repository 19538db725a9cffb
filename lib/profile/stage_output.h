#pragma once

#include "profile/prototype_table.h"

namespace perfsift::profile {

// Sums up the samples that a stage emits. Only its steps and its finish() may call this.
class StageOutput {
 public:
  // One for each of StageDefinition::attribute_names.
  using Values = std::span<const uint64_t>;

  StageOutput(const Session& session, const BuildOptions& options, const SampleFilter& filter,
              PrototypeTable& own_table);

  // Whether the plan asks for that one of the values.
  bool wants(size_t value) const;
  // The times that --time chooses, in order and apart. Each ends just before `last`.
  std::span<const perfdata::TimeSpan> chosen_times() const { return times_; }

  // For time that no recorded sample speaks for. The moment is of the step that is running, or the last one.
  Prototype prototype_without_stack(const perfdata::Stamp& thread, perfdata::Moment moment);
  // The value for an attribute that is an address. It is 0 for the null address.
  uint64_t locate(RuntimeAddress address, const perfdata::Stamp& thread, perfdata::Moment moment);

  // A sample that costs the time from `from` up to `until`. It is cut to fit --time, and divided among the
  // steps of the time key.
  void add_stretch(Prototype prototype, uint64_t from, uint64_t until, Values values);
  // A sample of one instant.
  void add_sample(Prototype prototype, uint64_t time, uint64_t cost, Values values);
  void warn(std::string_view text);

  void set_machine_version(size_t version) { machine_version_ = version; }
  // `parts` are the finished tables, by their numbers. The emitted samples take the place of their entries.
  void replace_entries(std::span<Profile> parts);

 private:
  using RowId = Id<StageOutput>;

  // An attribute that the prototypes do not have.
  struct Column {
    const Attribute* attribute;
    size_t value;  // unused for the time
  };
  struct Row {
    Prototype prototype;
    Cost cost;
  };

  void add_row(Prototype prototype, uint64_t time, uint64_t cost, Values values);
  void fill(Profile& part, std::span<const uint32_t> rows) const;
  AttributeValues values_of(size_t column, std::span<const uint32_t> rows) const;

  const Session& session_;
  const BuildOptions& options_;
  PrototypeTable& own_table_;
  size_t machine_version_ = 0;
  std::vector<perfdata::TimeSpan> times_;
  std::vector<Column> columns_;
  bool has_time_steps_ = false;

  std::vector<Row> rows_;
  std::vector<uint64_t> cells_;      // by row and column
  std::vector<uint64_t> row_times_;  // where each sample is a row
  IdIndex<RowId> index_;
  Interner<Location, LocationId> addresses_;
  Cost total_;
  std::vector<std::string> warnings_;
};

}  // namespace perfsift::profile
