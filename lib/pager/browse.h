#pragma once

// All return when the user quits. They return false at once if there is no terminal for a pager, or
// nothing to show in it.

#include "pager/annotator.h"
#include "pager/questions.h"

namespace perfsift::pager {

struct Display {
  bool in_colour = false;
  std::vector<std::string> warnings;  // on what is shown
};

// What the pager needs of a report's profile, besides what the report does.
void add_needs(query::Plan& plan);
// The default of --graph-indent here, where a line that is too long is cut and not wrapped.
constexpr uint32_t graph_indent = 3;

// `first` is the answer of setup.command. Each report brings its own warnings.
bool browse_report(Answer first, Asker ask, AnnotatorSetup setup, bool in_colour);
bool browse_annotations(const profile::Profile& profile, std::span<const annotate::Subject> subjects,
                        AnnotatorSetup setup, const Display& display);
bool browse_sources(const profile::Profile& profile, std::span<const annotate::SourceListing> listings,
                    AnnotatorSetup setup, const Display& display);
bool browse_rows(std::string name, std::span<const Row> rows, const Display& display);

}  // namespace perfsift::pager
