#include "annotate/type_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "annotate/advice_view.h"
#include "annotate/wording.h"
#include "base/text.h"
#include "datatype/statistics.h"

namespace perfsift::annotate {

using datatype::CostedType;
using datatype::LayoutLine;

std::string TypeView::spell(std::string_view type) const {
  return datatype::spell_type(type, options_.naming.shorten);
}

void TypeView::render_heading(const CostedType& type, std::span<const LayoutLine> lines, RowSink sink) const {
  const uint32_t line_size = datatype::accesses_of(costs_.profile()).cache_line_size();
  uint64_t unused = 0;
  for (const LayoutLine& line : lines)
    if (line.kind == LayoutLine::Kind::Hole && line.depth == 0) unused += line.size;
  Row title(spell(type.name), Style::Heading);
  title.add(fmt::format(": {}, {}", counted(type.size, "byte"),
                        counted((type.size + line_size - 1) / line_size, "cache line")));
  if (unused != 0) title.add(fmt::format(", {} in holes", counted(unused, "byte")));
  sink(title);
  // Without a known alignment, the size tells: it is a multiple of the alignment.
  const uint64_t alignment = alignment_of(type, analyzer_).value_or(std::gcd(type.size, uint64_t{line_size}));
  if (alignment < line_size && 2 * type.size > line_size && alignment < type.size)
    sink(Row("Not aligned to a cache line: the lines are as shown only for an object that starts one",
             Style::Faint));

  Row titles;
  const std::vector<datatype::AccessCost> embedded = type.embedded_totals();
  const std::vector<datatype::AccessCost> divisions = type.division_totals();
  const std::vector<uint64_t> unknown = costs_.unknown_samples_beside(type);
  for (size_t column = 0; column < costs_.events().size(); ++column) {
    const profile::EventProfile& event = *costs_.events()[column];
    const profile::Cost total = type.totals[column].total();
    std::string share =
        fmt::format("{}: {:.2f}%, {}", event.event.name, profile::percent_of(total, event.total),
                    counted(total.samples, "sample"));
    if (const uint64_t inside = embedded[column].total().samples; inside != 0)
      share += fmt::format(", {} of them inside other types", inside);
    if (const uint64_t dividing = divisions[column].total().samples; dividing != 0)
      share += fmt::format(", {} of them in divisions, which are slow on cached data too", dividing);
    sink(Row(share, Style::Faint));
    if (unknown[column] != 0 && 10 * unknown[column] >= total.samples)
      sink(Row(fmt::format("The functions that use it also have {} of unknown type, so a field may cost more "
                           "than is shown",
                           counted(unknown[column], "sample")),
               Style::Faint));
    titles.add(fmt::format("{0:>{2}}{1:>{2}}", "Reads", "Writes", cost_width()), Style::Heading);
  }
  sink(titles.add("   Offset    Size  Field", Style::Heading));
}

void TypeView::add_field(Row& row, const LayoutLine& line) const {
  if (line.kind == LayoutLine::Kind::Span) {
    row.add_blanks(19).add("(several fields at once, as in memcpy)", Style::Faint);
    return;
  }
  row.add(fmt::format("{:9}{:8}  ", line.offset, line.size)).add_blanks(2 * line.depth);
  if (line.kind == LayoutLine::Kind::Hole) {
    row.add("(hole)", Style::Faint);
    return;
  }
  if (line.kind == LayoutLine::Kind::Base) row.add("(base) ", Style::Faint);
  if (!line.name.empty()) row.add(line.name, Style::Name).add(": ");
  row.add(spell(line.type));
  if (line.bit_count != 0) row.add(", " + counted(line.bit_count, "bit"));
  if (line.division_samples != 0)
    row.add(fmt::format("  ({} in divisions)", counted(line.division_samples, "sample")), Style::Faint);
}

void TypeView::render_layout(const CostedType& type, RowSink sink,
                             FunctionRef<void(const LayoutLine&)> after_line) const {
  const std::vector<LayoutLine> lines = lay_out(type, analyzer_);
  render_heading(type, lines, sink);
  const uint32_t line_size = datatype::accesses_of(costs_.profile()).cache_line_size();
  const size_t costs_width = 2 * cost_width() * costs_.events().size();
  uint64_t cache_line = 0;
  for (const LayoutLine& line : lines) {
    if (line.kind != LayoutLine::Kind::Span && line.offset / line_size != cache_line) {
      cache_line = line.offset / line_size;
      sink(Row()
               .add_blanks(costs_width)
               .add(fmt::format("{:9}{:8}  --- cache line {} ---", cache_line * line_size, "", cache_line),
                    Style::Faint));
    }
    Row row;
    for (size_t column = 0; column < line.costs.size(); ++column) {
      const Wholes wholes{type.totals[column].total(), costs_.events()[column]->total};
      add_cost(row, line.costs[column].reads, wholes, cost_width(), options_);
      add_cost(row, line.costs[column].writes, wholes, cost_width(), options_);
    }
    add_field(row.pad_to(costs_width), line);
    sink(row);
    after_line(line);
  }
}

void TypeView::render_notes(bool with_statistics, bool has_sequel, RowSink sink) const {
  std::vector<std::string> notes;
  if (std::string skid = datatype::describe_skid(costs_.profile()); !skid.empty())
    notes.push_back(std::move(skid));
  // Where there is nothing else to show, they tell why.
  if (with_statistics || costs_.samples_by_verdict()[static_cast<size_t>(datatype::Verdict::Typed)] == 0)
    std::ranges::move(datatype::Statistics(costs_).lines(), std::back_inserter(notes));
  for (const std::string& note : notes) sink(Row("# " + note, Style::Faint));
  if (has_sequel && !notes.empty()) sink(Row());
}

void TypeView::render(std::span<const CostedType* const> types, std::span<const advice::Advice> advice,
                      bool with_statistics, RowSink sink) const {
  render_notes(with_statistics, !types.empty(), sink);
  for (size_t index = 0; index < types.size(); ++index) {
    if (index > 0) sink(Row());
    render_layout(*types[index], sink, [](const LayoutLine&) {});
    if (!advice.empty()) render_advice(advice[index], sink);
  }
}

size_t TypeView::render(const CostedType& type, const datatype::Access& access, RowSink sink) const {
  size_t count = 0;
  size_t field_row = 0;
  const auto counting_sink = [&](const Row& row) {
    ++count;
    sink(row);
  };
  render_notes(false, true, counting_sink);
  render_layout(type, counting_sink, [&](const LayoutLine& line) {
    if (std::ranges::count(line.accesses, &access) != 0) field_row = count - 1;
  });
  return field_row;
}

}  // namespace perfsift::annotate
