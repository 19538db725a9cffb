#pragma once

#include "annotate/options.h"
#include "base/row.h"
#include "datatype/layout.h"

namespace perfsift::advice {
struct Advice;
}

namespace perfsift::annotate {

// The layouts of a profile's types, with the cost of each field.
class TypeView {
 public:
  // `costs` must outlive this. Of the options it follows the unit of costs and the naming.
  TypeView(const datatype::TypeCosts& costs, Options options) : costs_(costs), options_(std::move(options)) {}

  // `advice` is empty, or has one for each type.
  void render(std::span<const datatype::CostedType* const> types, std::span<const advice::Advice> advice,
              bool with_statistics, RowSink sink) const;
  // One type alone, below the line on skid. Returns the row of the field that `access` touches, or 0.
  size_t render(const datatype::CostedType& type, const datatype::Access& access, RowSink sink) const;

 private:
  void render_notes(bool with_statistics, bool has_sequel, RowSink sink) const;
  // `after_line` is called after the row of each line.
  void render_layout(const datatype::CostedType& type, RowSink sink,
                     FunctionRef<void(const datatype::LayoutLine&)> after_line) const;
  void render_heading(const datatype::CostedType& type, std::span<const datatype::LayoutLine> lines,
                      RowSink sink) const;
  void add_field(Row& row, const datatype::LayoutLine& line) const;
  std::string spell(std::string_view type) const;
  size_t cost_width() const { return options_.unit == CostUnit::Period ? 14 : 9; }

  const datatype::TypeCosts& costs_;
  Options options_;
  datatype::Analyzer analyzer_;
};

}  // namespace perfsift::annotate
