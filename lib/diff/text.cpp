#include <fmt/format.h>

#include "base/escape.h"
#include "base/text.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

struct TextLine {
  std::vector<std::string> cells;  // printable
  Style style = Style::Plain;      // of the figures
};

TextLine text_line(const Figures& figures, const Names& names, Style style) {
  TextLine line{{figures.begin(), figures.end()}, style};
  for (const std::string& name : names) line.cells.push_back(printable(name));
  return line;
}

Style style_of(Verdict verdict) {
  if (verdict == Verdict::Slower) return Style::Hot;
  return verdict == Verdict::Faster ? Style::Warm : Style::Plain;
}

// The first line is the heading.
void write_columns(std::span<const TextLine> lines, RowSink sink) {
  std::vector<size_t> widths(lines[0].cells.size());
  for (const TextLine& line : lines)
    for (size_t column = 0; column < line.cells.size(); ++column)
      widths[column] = std::max(widths[column], display_width(line.cells[column]));
  Row row;
  for (const TextLine& line : lines) {
    const bool is_heading = &line == lines.data();
    row.clear();
    row.add(is_heading ? "#" : " ", line.style);
    for (size_t column = 0; column < line.cells.size(); ++column) {
      const size_t padding = widths[column] - display_width(line.cells[column]);
      const bool is_number = column < figure_count - 1;
      row.add_blanks((column == 0 ? 1 : 2) + (is_number ? padding : 0));
      row.add(line.cells[column], column < figure_count || is_heading ? line.style : Style::Plain);
      row.add_blanks(is_number ? 0 : padding);
    }
    sink(row);
  }
}

bool is_filtered(const Options& options) {
  return std::ranges::any_of(filter_lists,
                             [&](const FilterList& list) { return !(options.filter.*list.typed).empty(); });
}

void write_event_text(const EventChange& event, const Comparison& comparison, const View& view,
                      RowSink sink) {
  const Options& options = comparison.options;
  Names headings;
  for (const sort::Key* key : options.keys) headings.emplace_back(heading_of(*key));
  std::vector<TextLine> lines = {text_line(figure_headings(comparison), headings, Style::Faint),
                                 text_line(figures_of(event.total, CostFormat(event, false)),
                                           {is_filtered(options) ? "(all that were chosen)" : "(total)"},
                                           style_of(event.total.verdict))};
  const CostFormat format(event, options.shares);
  const ShownNames names(event, options, view);
  for (const RowChange& row : event.rows)
    if (view.shows(row))
      lines.push_back(text_line(figures_of(row, format), names.of(row), style_of(row.verdict)));

  sink(Row("# " + title_of(event, comparison), Style::Heading));
  sink(Row("#", Style::Faint));
  write_columns(lines, sink);
  if (const size_t hidden = event.rows.size() + 2 - lines.size(); hidden > 0)
    sink(Row(fmt::format("# {} more, each under {}% of the total and not surely changed", hidden,
                         view.percent_limit),
             Style::Faint));
}

// Notes are sentences, which a terminal would break in the middle of a word.
void write_note(std::string_view note, Style style, RowSink sink) {
  constexpr size_t width = 98;
  for (const std::string& line : wrap(note, width)) sink(Row("# " + line, style));
}

}  // namespace

void write_text(const Comparison& comparison, const View& view, RowSink sink) {
  for (const EventChange& event : comparison.events) {
    if (&event != comparison.events.data()) sink(Row());
    write_event_text(event, comparison, view, sink);
  }
  for (const CodeChange& change : view.code) {
    sink(Row());
    sink(Row(fmt::format("# {}, {}: {}", change.function, comparison.events[0].name, summary_of(change)),
             Style::Heading));
    for_each_listing_line(change, CostFormat(comparison.events[0], comparison.options.shares),
                          [&](CodeLine::Kind kind, const std::string& line) {
                            static constexpr Style styles[] = {Style::Plain, Style::Hot, Style::Warm};
                            sink(Row(line, styles[static_cast<size_t>(kind)]));
                          });
  }
  if (!comparison.notes.empty() || comparison.options.fail_above) sink(Row());
  for (const std::string& note : comparison.notes) write_note(note, Style::Plain, sink);
  if (comparison.options.fail_above)
    write_note(outcome_of(comparison), comparison.fails() ? Style::Hot : Style::Warm, sink);
}

}  // namespace perfsift::diff
