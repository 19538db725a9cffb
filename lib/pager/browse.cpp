#include "pager/browse.h"

#include "pager/annotation_view.h"
#include "pager/pager.h"
#include "pager/report_view.h"
#include "pager/source_view.h"
#include "profile/task_attributes.h"

namespace perfsift::pager {

void add_needs(query::Plan& plan) {
  plan.needs.symbols = true;
  // A thread has few processes and names, so those add few entries, and save a second reading to sort by
  // them.
  for (const profile::Attribute& attribute :
       {profile::thread_attribute, profile::process_attribute, profile::command_attribute})
    plan.add_attribute(attribute);
}

bool browse_report(Answer first, Asker ask, AnnotatorSetup setup, bool in_colour) {
  const std::unique_ptr<Terminal> terminal =
      first.report->tables().empty() ? nullptr : Terminal::open(in_colour);
  if (!terminal) return false;
  ReportView::Shared shared{setup.command, std::move(ask), std::move(setup)};
  auto view = std::make_unique<ReportView>(shared, shared.first, std::move(first));
  view->annotator();
  Pager(*terminal, {}).run(std::move(view));
  return true;
}

bool browse_annotations(const profile::Profile& profile, std::span<const annotate::Subject> subjects,
                        AnnotatorSetup setup, const Display& display) {
  const std::unique_ptr<Terminal> terminal = subjects.empty() ? nullptr : Terminal::open(display.in_colour);
  if (!terminal) return false;
  Annotator annotator(profile, std::move(setup));
  Pager(*terminal, display.warnings)
      .run(std::make_unique<AnnotationView>(annotator, std::vector(subjects.begin(), subjects.end())));
  return true;
}

bool browse_sources(const profile::Profile& profile, std::span<const annotate::SourceListing> listings,
                    AnnotatorSetup setup, const Display& display) {
  const std::unique_ptr<Terminal> terminal = listings.empty() ? nullptr : Terminal::open(display.in_colour);
  if (!terminal) return false;
  const bool shows_children = std::exchange(setup.options.children, false);
  Annotator annotator(profile, std::move(setup));
  Pager(*terminal, display.warnings)
      .run(std::make_unique<SourceView>(annotator, std::vector(listings.begin(), listings.end()),
                                        shows_children));
  return true;
}

bool browse_rows(std::string name, std::span<const Row> rows, const Display& display) {
  const std::unique_ptr<Terminal> terminal = rows.empty() ? nullptr : Terminal::open(display.in_colour);
  if (!terminal) return false;
  Pager(*terminal, display.warnings)
      .run(std::make_unique<TextView>(std::move(name), std::vector(rows.begin(), rows.end())));
  return true;
}

}  // namespace perfsift::pager
