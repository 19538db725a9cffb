#pragma once

#include "annotate/options.h"
#include "base/row.h"
#include "datatype/layout.h"
#include "datatype/statistics.h"

namespace perfsift::annotate {

struct TypeRequest {
  std::optional<std::string> name;  // see TypeCosts::find(); empty for all types, and absent for none
  bool with_statistics = false;
  double percent_limit = 0;
};

// The layouts of a profile's types, with the cost of each field.
class TypeView {
 public:
  // `costs` must outlive this. Of the options it follows the unit of costs and the naming.
  TypeView(const datatype::TypeCosts& costs, const Options& options) : costs_(costs), options_(options) {}

  // Both throw Error if the request names a type that has no samples.
  void render(const TypeRequest& request, RowSink sink) const;
  // docs/data-types.md has the schema.
  std::string to_json(const TypeRequest& request) const;
  // One type alone, below the line on skid. Returns the row of the field that `access` touches, or 0.
  size_t render(const datatype::CostedType& type, const datatype::Access& access, RowSink sink) const;

 private:
  void render_notes(bool with_statistics, bool has_sequel, RowSink sink) const;
  // `after_line` is called after the row of each line.
  void render_layout(const datatype::CostedType& type, RowSink sink,
                     FunctionRef<void(const datatype::LayoutLine&)> after_line) const;
  std::vector<const datatype::CostedType*> select(const TypeRequest& request) const;
  void render_heading(const datatype::CostedType& type, std::span<const datatype::LayoutLine> lines,
                      RowSink sink) const;
  void add_cost(Row& row, profile::Cost part, const datatype::CostedType& type, size_t column) const;
  void add_field(Row& row, const datatype::LayoutLine& line) const;
  std::string spell(std::string_view type) const;
  size_t cost_width() const { return options_.unit == CostUnit::Period ? 14 : 9; }

  const datatype::TypeCosts& costs_;
  Options options_;
  datatype::Analyzer analyzer_;
};

}  // namespace perfsift::annotate
