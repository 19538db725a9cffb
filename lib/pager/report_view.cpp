#include "pager/report_view.h"

#include <algorithm>

#include "base/error.h"
#include "pager/annotation_view.h"
#include "pager/pager.h"
#include "pager/source_view.h"
#include "profile/task_attributes.h"

namespace perfsift::pager {

ReportView::ReportView(Shared& shared, const report::Zoom& zoom, size_t table) : shared_(shared) {
  if (zoom != report::Zoom()) zoomed_.emplace(shared.report, zoom);
  pages_.resize(report().tables().size());
  show_table(table);
}

void ReportView::show_table(size_t table) {
  table_ = table;
  if (pages_[table]) return;
  report::TextOptions text = shared_.text;
  const std::string& binary = report().zoom().binary;
  const bool is_fixed =
      std::ranges::any_of(text.fixed_keys, [](const auto& key) { return key.first == "dso"; });
  if (!binary.empty() && !is_fixed && report().schema().find_key("dso"))
    text.fixed_keys.emplace_back("dso", binary);
  pages_[table] = std::make_unique<Page>(report(), report().tables()[table], text);
}

void ReportView::resume() {
  for (const std::unique_ptr<Page>& page : pages_)
    if (page) page->outline.set_verbose(shared_.text.verbose);
}

std::string_view ReportView::gutter(Position position) {
  const Outline::Fold fold = outline().fold_at(position);
  if (fold == Outline::Fold::Closed) return "+";
  return fold == Outline::Fold::Open && position.line == 0 ? "-" : "";
}

std::string ReportView::status() const {
  std::string text = pages_.size() == 1 ? "Report" : fmt::format("Event {} of {}", table_ + 1, pages_.size());
  const report::Zoom& zoom = report().zoom();
  if (zoom.thread) {
    const profile::AttributeValues& threads = *report().profile().values_of(profile::thread_attribute);
    const auto value =
        std::ranges::find(threads.numbers, static_cast<uint64_t>(*zoom.thread)) - threads.numbers.begin();
    text += fmt::format(", thread {}:{}", *zoom.thread, threads.texts[static_cast<size_t>(value)]);
  }
  return zoom.binary.empty() ? text : text + ", in " + zoom.binary;
}

Position ReportView::cursor() {
  if (outline().block_count() == 0) fail("there are no rows");
  return viewport().cursor();
}

RowFocus ReportView::selected_focus() {
  return focus_of(report(), outline().table(), outline().row_of(cursor().block));
}

const sort::Key* ReportView::selected_key() {
  const std::vector<const sort::Key*>& keys = report().schema().keys;
  const size_t level = outline().table().level_of(outline().row_of(cursor().block));
  return level < keys.size() ? keys[level] : nullptr;
}

profile::LocationId ReportView::selected_location() {
  const profile::LocationId in_chain = outline().location_of(cursor());
  return in_chain ? in_chain : selected_focus().location;
}

void ReportView::enter(Pager& pager) {
  if (outline().fold_at(cursor()) == Outline::Fold::None) {
    annotate(pager);
  } else {
    viewport().move_to(outline().toggle(cursor()));
  }
}

void ReportView::annotate(Pager& pager) {
  const sort::Key* key = selected_key();
  if (key != nullptr && key->needs.data_types && !outline().location_of(cursor())) {
    show_layout(pager);
    return;
  }
  pager.open(std::make_unique<AnnotationView>(shared_.annotator, selected_location()));
}

void ReportView::show_source(Pager& pager) {
  const profile::FrameId in_chain = outline().frame_of(cursor());
  const profile::FrameId frame =
      in_chain ? in_chain : outline().table().origin(outline().row_of(cursor().block)).frame;
  const profile::FrameTable& frames = report().profile().frames;
  profile::LocationId location = selected_location();
  size_t depth = 0;
  if (frames[frame].is_inlined) {
    location = frames[frame].location;
    depth = frame.index() - std::min(frame.index(), frames.in_stack(location).front().index());
  }
  pager.open(std::make_unique<SourceView>(
      shared_.annotator, std::vector{shared_.annotator.sources().function_at(location, depth)}));
}

void ReportView::show_layout(Pager& pager) {
  Annotator::Layout layout = shared_.annotator.layout_at(selected_location());
  auto view = std::make_unique<TextView>("Layout", std::move(layout.rows));
  if (const sort::Key* key = selected_key(); key != nullptr && key->name != "type")
    view->viewport().move_to({layout.field_row});
  pager.open(std::move(view));
}

void ReportView::toggle_thread(Pager& pager) {
  report::Zoom zoom = report().zoom();
  if (zoom.thread) {
    zoom.thread.reset();
  } else {
    zoom.thread = selected_focus().thread;
  }
  change_zoom(pager, zoom);
}

void ReportView::toggle_binary(Pager& pager) {
  report::Zoom zoom = report().zoom();
  zoom.binary = zoom.binary.empty() ? binary_name(report().profile()[selected_location()]) : "";
  change_zoom(pager, zoom);
}

// Each zoom is a view of its own, so the one beneath keeps its place and its folds.
void ReportView::change_zoom(Pager& pager, const report::Zoom& zoom) {
  if (zoom == zoom_beneath_) {
    pager.go_back();
    return;
  }
  auto view = std::make_unique<ReportView>(shared_, zoom, table_);
  view->zoom_beneath_ = report().zoom();
  pager.open(std::move(view));
}

std::vector<Binding> ReportView::bindings(Pager& pager) {
  const auto set_beneath = [this](bool is_open) {
    return [this, is_open] { viewport().move_to(outline().set_all_beneath(cursor(), is_open)); };
  };
  const auto set_all = [this](bool is_open) {
    return [this, is_open] {
      viewport().place_cursor({cursor().block}, viewport().cursor_row());
      outline().set_all(is_open);
    };
  };
  const auto toggle_verbose = [this] {
    shared_.text.verbose = !shared_.text.verbose;
    resume();
  };
  return {
      {"Enter", "Fold or unfold; annotate what has nothing beneath it", [&] { enter(pager); }},
      {"+", "Fold or unfold", [this] { viewport().move_to(outline().toggle(cursor())); }},
      {"e", "Unfold all beneath this line", set_beneath(true)},
      {"c", "Fold all beneath this line", set_beneath(false)},
      {"E", "Unfold everything", set_all(true)},
      {"C", "Fold everything", set_all(false)},
      {"a", "Annotate this row or call-chain entry; for a type, show its layout", [&] { annotate(pager); }},
      {"S", "Its costs by source line (annotate --source-only)", [&] { show_source(pager); }},
      {"T", "The layout of the type that it touches most", [&] { show_layout(pager); }},
      {"d", "Zoom into its binary, or back out", [&] { toggle_binary(pager); }},
      {"t", "Zoom into its busiest thread, or back out", [&] { toggle_thread(pager); }},
      {"V", "Each entry's binary, with → if it can be annotated (-v)", toggle_verbose},
      {"Tab", "Next event", [this] { show_table((table_ + 1) % pages_.size()); }},
      {"Shift-Tab", "Previous event", [this] { show_table((table_ + pages_.size() - 1) % pages_.size()); }},
      {"q", "Quit", [&] { pager.quit(); }}};
}

}  // namespace perfsift::pager
