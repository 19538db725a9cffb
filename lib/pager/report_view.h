#pragma once

#include "pager/annotator.h"
#include "pager/outline.h"
#include "pager/questions.h"
#include "pager/row_focus.h"
#include "pager/view.h"

namespace perfsift::pager {

// The rows of `perfsift report`, for one event or group at a time.
class ReportView final : public View {
 public:
  // What all reports of a pager share. It outlives them.
  struct Shared {
    CommandLine first;
    Asker ask;
    AnnotatorSetup setup;
  };

  // `answer` is that of `command`. Its profile tells threads apart, and has symbols. Throws Error if it has
  // no table.
  ReportView(Shared& shared, CommandLine command, Answer answer);

  // The first call starts to sum up its costs.
  Annotator& annotator();

  Viewport& viewport() override { return pages_[table_]->viewport; }
  std::vector<Row> heading() override { return outline().heading(); }
  size_t gutter_width() const override { return 1; }
  std::string_view gutter(Position position) override;
  std::string status() const override;
  CommandLine command_line() override;
  const std::vector<std::string>* warnings() const override { return &warnings_; }
  std::vector<Binding> bindings(Pager& pager) override;

 private:
  struct Page {
    Page(const report::Report& report, const report::Table& table, const report::TextOptions& text)
        : outline(report, table, text) {}

    Outline outline;
    Viewport viewport{outline};
  };
  // A key that leads back when it is pressed again.
  enum class Toggle : uint8_t { None, Thread, Binary, Children };

  const report::Report& report() const { return *answer_.report; }
  Outline& outline() const { return pages_[table_]->outline; }
  // Throws Error if there are no rows.
  Position cursor();
  report::RowId selected_row() { return outline().row_of(cursor().block); }
  RowFocus selected_focus();
  // A row is about its last key. Null if it has none.
  const sort::Key* selected_key();
  profile::LocationId selected_location();
  profile::FrameId selected_frame();
  // Throws Error if the line names none.
  NamedCode selected_code();
  void show_table(size_t table);
  void show_unfolded(Position position);
  void enter(Pager& pager);
  void annotate(Pager& pager);
  void show_source(Pager& pager);
  void show_layout(Pager& pager);
  void toggle_verbose();

  std::unique_ptr<ReportView> view_of(Pager& pager, const CommandLine& command);
  void toggle(Pager& pager, Toggle toggle);
  void show_timeline(Pager& pager);
  std::vector<Binding> question_bindings(Pager& pager);

  Shared& shared_;
  CommandLine command_;
  Answer answer_;
  std::vector<std::string> warnings_;
  std::optional<Annotator> annotator_;
  Toggle opened_by_ = Toggle::None;
  std::vector<std::unique_ptr<Page>> pages_;  // by table, made when first shown
  size_t table_ = 0;
};

}  // namespace perfsift::pager
