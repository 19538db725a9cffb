#pragma once

#include <deque>
#include <vector>

#include "report/table.h"

namespace perfsift::report {

// A profile, sorted into rows: what every format of `report` shows.
class Report {
 public:
  // `profile` was loaded with schema.plan, and must outlive the report.
  // Throws Error if the schema's focus matches no function.
  Report(const profile::Profile& profile, Schema schema, const Workers& workers);
  Report(const Report&) = delete;

  const profile::Profile& profile() const { return profile_; }
  const Schema& schema() const { return schema_; }
  const Workers& workers() const { return workers_; }
  const Classifier& classifier() const { return classifier_; }
  // One for each event or group that has samples.
  const std::deque<Table>& tables() const { return tables_; }

  // The profile's, and a line if the filters leave no row.
  std::vector<std::string> gaps() const;

 private:
  void make_tables();
  void spell_shown_values();
  void check_focus() const;

  const profile::Profile& profile_;
  Schema schema_;
  Workers workers_;
  Classifier classifier_;
  std::deque<Table> tables_;
};

}  // namespace perfsift::report
