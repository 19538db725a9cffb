#pragma once

#include "pager/questions.h"
#include "pager/view.h"

namespace perfsift::pager {

// The rows of `perfsift report --timeline`, with a range of its columns to choose.
class TimelineView final : public View, public Document {
 public:
  // Gets the argument of --time, and the thread if that is the time of a stall. It closes this view.
  using Chooser = std::function<void(const std::string& times, std::optional<uint64_t> tid)>;

  TimelineView(CommandLine command, Answer answer, Chooser choose);

  size_t block_count() const override { return lines_.size(); }
  const Row& line(Position position) override { return lines_[position.block].row; }
  Viewport& viewport() override { return viewport_; }
  std::vector<Row> heading() override;
  std::string status() const override;
  CommandLine command_line() override { return command_; }
  std::vector<Binding> bindings(Pager& pager) override;

 private:
  struct Line {
    Row row;
    report::Timeline::LineInfo info;
  };

  // Its first and its last column.
  std::pair<size_t, size_t> range() const { return std::minmax(column_, mark_.value_or(column_)); }
  std::string times() const { return answer_.timeline->times_of(range().first, range().second); }
  void move_column(ptrdiff_t step);
  void choose();

  CommandLine command_;
  Answer answer_;
  Chooser choose_;
  std::vector<Row> heading_;
  std::vector<Line> lines_;
  size_t indent_ = 0;
  size_t column_ = 0;
  std::optional<size_t> mark_;
  Viewport viewport_{*this};
};

}  // namespace perfsift::pager
