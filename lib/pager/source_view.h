#pragma once

#include "pager/annotator.h"
#include "pager/view.h"

namespace perfsift::pager {

// The rows of `perfsift annotate --source-only`, for one function or file at a time.
class SourceView final : public View, public Document {
 public:
  // Opens the first of `listings`, at its hottest line.
  SourceView(Annotator& annotator, std::vector<annotate::SourceListing> listings, bool shows_children = true);

  size_t block_count() const override { return lines_.size(); }
  const Row& line(Position position) override { return lines_[position.block].row; }
  Viewport& viewport() override { return viewport_; }
  std::vector<Row> heading() override { return heading_; }
  std::string status() const override;
  CommandLine command_line() override;
  std::vector<Binding> bindings(Pager& pager) override;
  void resume() override { render(); }

 private:
  struct Line {
    Row row;
    const annotate::SourceListing::Line* costed;
  };

  void open(size_t listing);
  void render();
  void visit_hot(ptrdiff_t step);
  void show_code(Pager& pager);
  void toggle_types();

  Annotator& annotator_;
  std::vector<annotate::SourceListing> listings_;
  size_t listing_ = 0;
  bool shows_children_;
  bool shows_types_;
  std::vector<Row> heading_;
  std::vector<Line> lines_;
  std::vector<size_t> hot_;  // lines, the hottest first
  Viewport viewport_{*this};
};

}  // namespace perfsift::pager
