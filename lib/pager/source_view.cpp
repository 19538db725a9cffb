#include "pager/source_view.h"

#include <algorithm>

#include "annotate/source_renderer.h"
#include "base/error.h"
#include "pager/annotation_view.h"
#include "pager/hot_spots.h"
#include "pager/listing_command.h"
#include "pager/pager.h"

namespace perfsift::pager {

SourceView::SourceView(Annotator& annotator, std::vector<annotate::SourceListing> listings,
                       bool shows_children)
    : annotator_(annotator),
      listings_(std::move(listings)),
      // A report may have left the recording's call chains unread.
      shows_children_(shows_children && annotator.has_children() == annotator.profile().has_call_chains()),
      shows_types_(annotator.options().notes && annotator.has_types()) {
  open(0);
}

void SourceView::open(size_t listing) {
  listing_ = listing;
  render();
  viewport_ = Viewport(*this);
  if (!hot_.empty()) visit_hot(0);
}

void SourceView::render() {
  annotate::Options options = annotator_.options();
  options.children = shows_children_;
  options.notes = shows_types_;
  heading_.clear();
  lines_.clear();
  std::vector<Heat> heat;
  render_source(annotator_.workspace(), listings_[listing_], options,
                [&](const Row& row, const annotate::SourceRowInfo& info) {
                  if (info.percent > 0) heat.push_back({info.percent, lines_.size()});
                  if (info.is_heading) {
                    heading_.push_back(row);
                  } else {
                    lines_.push_back({row, info.line});
                  }
                });
  hot_ = hottest_first(std::move(heat));
}

std::string SourceView::status() const {
  return listings_.size() == 1 ? "Source" : fmt::format("Source {} of {}", listing_ + 1, listings_.size());
}

CommandLine SourceView::command_line() {
  const annotate::SourceListing& listing = listings_[listing_];
  CommandLine command = listing_command(annotator_, true);
  command.add("--source-only")
      .set_flag("--no-children", !shows_children_)
      .set_flag("--code-with-type", shows_types_);
  if (!listing.function)
    return command.copy(annotator_.command(), {"--dsos"}).add("--symbol", std::string(listing.files[0].path));
  name_function(command, *listing.function);
  return command;
}

void SourceView::visit_hot(ptrdiff_t step) {
  viewport_.move_to({step_among(hot_, viewport_.cursor().block, step)});
}

void SourceView::show_code(Pager& pager) {
  const annotate::SourceListing::Line* line = lines_[viewport_.cursor().block].costed;
  if (line == nullptr) fail("this line has no cost");
  pager.open(std::make_unique<AnnotationView>(annotator_, line->location));
}

void SourceView::toggle_types() {
  if (!annotator_.has_types())
    fail("this needs --code-with-type, or a report with a type key such as -s +type");
  shows_types_ = !shows_types_;
}

std::vector<Binding> SourceView::bindings(Pager& pager) {
  annotate::Options& options = annotator_.options();
  const auto changing = [this](auto change) {
    return [this, change] {
      change();
      render();
    };
  };
  std::vector<Binding> keys = {
      {"Tab", "Next hottest line", [this] { visit_hot(1); }},
      {"Shift-Tab", "The one before", [this] { visit_hot(-1); }},
      {"H", "The hottest", [this] { visit_hot(0); }},
      {"a Enter", "Annotate the line's hottest instruction", [&] { show_code(pager); }},
      {"t", "Percent, samples (-n) or period", changing([&] { options.go_to_next_unit(); })},
      {"p", "Percent of the function or the event (--percent-type)",
       changing([&] { options.percent_of_event = !options.percent_of_event; })},
      {"T", "Data types (--code-with-type)", changing([this] { toggle_types(); })}};
  if (const size_t count = listings_.size(); count > 1) {
    keys.push_back({"]", "Next function", [this, count] { open((listing_ + 1) % count); }});
    keys.push_back({"[", "Previous function", [this, count] { open((listing_ + count - 1) % count); }});
  }
  return keys;
}

}  // namespace perfsift::pager
