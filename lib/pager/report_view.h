#pragma once

#include "pager/annotator.h"
#include "pager/outline.h"
#include "pager/row_focus.h"
#include "pager/view.h"

namespace perfsift::pager {

// The rows of `perfsift report`, for one event or group at a time.
class ReportView final : public View {
 public:
  // What a view shares with those that zoom in from it. All of it outlives them.
  struct Shared {
    const report::Report& report;  // its profile tells threads apart, and has symbols
    report::TextOptions text;
    Annotator& annotator;
  };

  // The report has at least one table.
  explicit ReportView(Shared& shared, const report::Zoom& zoom = {}, size_t table = 0);

  Viewport& viewport() override { return pages_[table_]->viewport; }
  std::vector<Row> heading() override { return outline().heading(); }
  size_t gutter_width() const override { return 1; }
  std::string_view gutter(Position position) override;
  std::string status() const override;
  std::vector<Binding> bindings(Pager& pager) override;
  void resume() override;

 private:
  struct Page {
    Page(const report::Report& report, const report::Table& table, const report::TextOptions& text)
        : outline(report, table, text) {}

    Outline outline;
    Viewport viewport{outline};
  };

  const report::Report& report() const { return zoomed_ ? *zoomed_ : shared_.report; }
  Outline& outline() const { return pages_[table_]->outline; }
  // Throws Error if there are no rows.
  Position cursor();
  RowFocus selected_focus();
  // A row is about its last key. Null if it has none.
  const sort::Key* selected_key();
  profile::LocationId selected_location();
  void show_table(size_t table);
  void enter(Pager& pager);
  void annotate(Pager& pager);
  void show_source(Pager& pager);
  void show_layout(Pager& pager);
  void toggle_thread(Pager& pager);
  void toggle_binary(Pager& pager);
  void change_zoom(Pager& pager, const report::Zoom& zoom);

  Shared& shared_;
  std::optional<report::Report> zoomed_;
  std::optional<report::Zoom> zoom_beneath_;  // of the view that this was opened from
  std::vector<std::unique_ptr<Page>> pages_;  // by table, made when first shown
  size_t table_ = 0;
};

}  // namespace perfsift::pager
