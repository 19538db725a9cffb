#include "pager/timeline_view.h"

#include <algorithm>

#include "base/error.h"

namespace perfsift::pager {

TimelineView::TimelineView(CommandLine command, Answer answer, Chooser choose)
    : command_(std::move(command)), answer_(std::move(answer)), choose_(std::move(choose)) {
  answer_.timeline->write(*answer_.profile, false,
                          [&](const Row& row, const report::Timeline::LineInfo& info) {
                            indent_ = std::max(indent_, info.first_cell);
                            if (indent_ == 0) {
                              heading_.push_back(row);
                            } else {
                              lines_.push_back({row, info});
                            }
                          });
  if (lines_.empty()) fail("the filters leave no thread to draw");
}

std::vector<Row> TimelineView::heading() {
  const auto [first, last] = range();
  std::vector<Row> rows = heading_;
  rows.push_back(Row().add_blanks(indent_ + first).add(std::string(last - first + 1, 'v'), Style::Label));
  return rows;
}

std::string TimelineView::status() const {
  if (!lines_[viewport_.cursor().block].info.stall.empty()) return "Timeline  Enter: report this stall";
  return fmt::format("Timeline {}  Left, Right: move  Space: {}  Enter: report", times(),
                     mark_ ? "unmark" : "mark one end");
}

void TimelineView::move_column(ptrdiff_t step) {
  column_ = static_cast<size_t>(std::clamp<ptrdiff_t>(
      static_cast<ptrdiff_t>(column_) + step, 0, static_cast<ptrdiff_t>(answer_.timeline->columns()) - 1));
  viewport_.show_column(indent_ + column_);
}

void TimelineView::choose() {
  const report::Timeline::LineInfo& info = lines_[viewport_.cursor().block].info;
  info.stall.empty() ? choose_(times(), std::nullopt) : choose_(info.stall, info.tid);
}

std::vector<Binding> TimelineView::bindings(Pager& /*pager*/) {
  return {{"Right", "Next column", [this] { move_column(1); }},
          {"Left", "Previous column", [this] { move_column(-1); }},
          {">", "Ten columns on", [this] { move_column(10); }},
          {"<", "Ten columns back", [this] { move_column(-10); }},
          {"Space", "Mark one end of a range, or unmark it",
           [this] { mark_ = mark_ ? std::nullopt : std::optional(column_); }},
          {"Enter", "Report that range (--time), or the stall on this line", [this] { choose(); }}};
}

}  // namespace perfsift::pager
