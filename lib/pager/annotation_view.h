#pragma once

#include "annotate/renderer.h"
#include "pager/annotator.h"
#include "pager/view.h"

namespace perfsift::pager {

// The rows of `perfsift annotate`, for one function at a time.
class AnnotationView final : public View, public Document {
 public:
  // Opens the first of `subjects`, at the instruction that holds `address` or else at the hottest.
  AnnotationView(Annotator& annotator, std::vector<annotate::Subject> subjects,
                 std::optional<ElfAddress> address = {});
  // Opens the function at that location. Throws Error if its code is not at hand.
  AnnotationView(Annotator& annotator, profile::LocationId location);

  size_t block_count() const override { return lines_.size(); }
  const Row& line(Position position) override { return lines_[position.block].row; }
  Viewport& viewport() override { return viewport_; }
  std::vector<Row> heading() override { return heading_; }
  size_t gutter_width() const override { return 2; }
  std::string_view gutter(Position position) override;
  std::string status() const override;
  CommandLine command_line() override;
  std::vector<Binding> bindings(Pager& pager) override;
  void resume() override { render_in_place(); }

 private:
  struct Line {
    Row row;
    annotate::RowInfo::Kind kind;
    size_t instruction;
  };
  struct Mark {
    size_t instruction;
    size_t row_on_screen;
  };

  void open(size_t subject, std::optional<ElfAddress> address);
  void render();
  void render_in_place();
  Position position_of(size_t instruction) const;
  // Null unless the cursor is on an instruction.
  const Line* selected();
  void visit_hot(ptrdiff_t step);
  void show_source(Pager& pager);
  void follow(Pager& pager);
  void follow_call(Pager& pager, const isa::Instruction& instruction);
  void go_back(Pager& pager);
  void toggle_children();

  Annotator& annotator_;
  std::vector<annotate::Subject> subjects_;
  size_t subject_ = 0;
  std::unique_ptr<annotate::Listing> listing_;
  bool shows_children_ = false;
  std::vector<Row> heading_;
  std::vector<Line> lines_;
  std::vector<size_t> line_numbers_;  // by instruction
  std::vector<size_t> hot_;           // instructions, the hottest first
  std::vector<Mark> jumped_from_;
  Viewport viewport_{*this};
};

}  // namespace perfsift::pager
