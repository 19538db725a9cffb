#pragma once

// The words and figures that the text and Markdown forms share.

#include "diff/code.h"
#include "diff/comparison.h"

namespace perfsift::diff {

// What to show of a comparison.
struct View {
  double percent_limit = 0;  // rows with a smaller share are left out, unless they have changed
  bool shorten = false;
  std::span<const CodeChange> code;

  bool shows(const RowChange& row) const { return row.has_changed() || row.share >= percent_limit; }
};

// One unit for all the costs of a table, so that they can be compared at a glance.
class CostFormat {
 public:
  CostFormat(const EventChange& event, bool as_share);

  std::string operator()(double cost) const { return text(cost, ""); }
  // A difference of two costs; one of shares is in percentage points.
  std::string with_sign(double cost) const;
  // Empty for no cost, and "<0.01 ms" for one that would round to none.
  std::string unless_zero(double cost) const;

 private:
  std::string text(double cost, std::string_view sign) const;

  double unit_ = 1;
  int decimals_ = 0;
  std::string_view suffix_;
};

// The names of one table's rows, folded if the view asks for it and they can still be told apart.
class ShownNames {
 public:
  ShownNames(const EventChange& event, const Options& options, const View& view);

  Names of(const RowChange& row) const;

 private:
  std::vector<std::map<std::string_view, std::string>> folded_;  // by key and whole name
};

constexpr size_t figure_count = 5;
using Figures = std::array<std::string, figure_count>;
// Base, new, change, interval and verdict.
Figures figure_headings(const Comparison& comparison);
Figures figures_of(const RowChange& row, const CostFormat& format);

std::string_view heading_of(const sort::Key& key);
// "cycles: self cost, the mean of 5 base runs and 5 new runs".
std::string title_of(const EventChange& event, const Comparison& comparison);
// "Passed: ..." or "Failed: ...", and what was excused. Only with --fail-above.
std::string outcome_of(const Comparison& comparison);
// "the code is unchanged", or how much of it changed.
std::string summary_of(const CodeChange& change);
// Lines of plain text, with long stretches that have neither a change nor a cost folded.
void for_each_listing_line(const CodeChange& change, const CostFormat& format,
                           FunctionRef<void(CodeLine::Kind, const std::string&)> visit);

}  // namespace perfsift::diff
