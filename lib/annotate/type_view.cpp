#include "annotate/type_view.h"

#include <algorithm>

#include "base/escape.h"
#include "base/format.h"

namespace perfsift::annotate {
namespace {

using datatype::AccessCost;
using datatype::CostedType;
using datatype::LayoutLine;

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void append_access_costs(std::string& out, std::span<const AccessCost> costs) {
  out += R"("costs":[)";
  for (const AccessCost& cost : costs)
    append_format(out, R"({}{{"reads":{{"samples":{},"period":{}}},"writes":{{"samples":{},"period":{}}}}})",
                  &cost == costs.data() ? "" : ",", cost.reads.samples, cost.reads.period,
                  cost.writes.samples, cost.writes.period);
  out += ']';
}

void append_layout_line(std::string& out, const LayoutLine& line, uint32_t cache_line_size) {
  constexpr std::string_view kinds[] = {"field", "base", "hole"};
  append_format(out, R"({{"kind":"{}","depth":{},"offset":{},"size":{},"bits":{},"cache_line":{},"name":)",
                kinds[static_cast<size_t>(line.kind)], line.depth, line.offset, line.size, line.bit_count,
                line.offset / cache_line_size);
  append_json_string(out, line.name);
  out += R"(,"type":)";
  append_json_string(out, line.type);
  out += ',';
  append_access_costs(out, line.costs);
  out += '}';
}

void append_statistics(std::string& out, const datatype::Statistics& statistics) {
  append_format(out, R"("statistics":{{"samples":{},"typable":{},"typed":{},"reasons":{{)", statistics.all,
                statistics.typable, statistics.typed);
  for (const auto& reason : statistics.reasons)
    append_format(out, R"({}"{}":{})", &reason == statistics.reasons.data() ? "" : ",",
                  name_of(reason.verdict).id, reason.samples);
  out += "}},";
}

}  // namespace

std::string TypeView::spell(std::string_view type) const {
  return datatype::spell_type(type, options_.naming.shorten);
}

void TypeView::render_heading(const CostedType& type, std::span<const LayoutLine> lines, RowSink sink) const {
  const datatype::Access& access = type.any_access();
  const uint32_t line_size = costs_.profile().accesses->cache_line_size();
  uint64_t unused = 0;
  for (const LayoutLine& line : lines)
    if (line.kind == LayoutLine::Kind::Hole && line.depth == 0) unused += line.size;
  Row title(spell(access.type), Style::Heading);
  title.add(fmt::format(": {}, {}", counted(access.type_size, "byte"),
                        counted((access.type_size + line_size - 1) / line_size, "cache line")));
  if (unused != 0) title.add(fmt::format(", {} in holes", counted(unused, "byte")));
  sink(title);

  Row titles;
  for (size_t column = 0; column < costs_.events().size(); ++column) {
    const profile::EventProfile& event = *costs_.events()[column];
    const profile::Cost total = type.totals[column].total();
    sink(Row(fmt::format("{}: {:.2f}%, {}", event.event.name, percent_of(total, event.total),
                         counted(total.samples, "sample")),
             Style::Faint));
    titles.add(fmt::format("{0:>{2}}{1:>{2}}", "Reads", "Writes", cost_width()), Style::Heading);
  }
  sink(titles.add("   Offset    Size  Field", Style::Heading));
}

void TypeView::add_cost(Row& row, profile::Cost part, const CostedType& type, size_t column) const {
  if (part.samples == 0) {
    row.add_blanks(cost_width());
    return;
  }
  const profile::Cost whole =
      options_.percent_of_event ? costs_.events()[column]->total : type.totals[column].total();
  const double percent = options_.percent_by_samples ? profile::percent_of({part.samples}, {whole.samples})
                                                     : percent_of(part, whole);
  const std::string text =
      options_.unit == CostUnit::Percent
          ? fmt::format("{:.2f}", percent)
          : std::to_string(options_.unit == CostUnit::Samples ? part.samples : part.period);
  row.add(fmt::format("{:>{}}", text, cost_width()), style_of_percent(percent));
}

void TypeView::add_field(Row& row, const LayoutLine& line) const {
  row.add(fmt::format("{:9}{:8}  ", line.offset, line.size)).add_blanks(2 * line.depth);
  if (line.kind == LayoutLine::Kind::Hole) {
    row.add("(hole)", Style::Faint);
    return;
  }
  if (line.kind == LayoutLine::Kind::Base) row.add("(base) ", Style::Faint);
  if (!line.name.empty()) row.add(line.name, Style::Name).add(": ");
  row.add(spell(line.type));
  if (line.bit_count != 0) row.add(", " + counted(line.bit_count, "bit"));
}

void TypeView::render_layout(const CostedType& type, RowSink sink,
                             FunctionRef<void(const LayoutLine&)> after_line) const {
  const std::vector<LayoutLine> lines = lay_out(type, analyzer_);
  render_heading(type, lines, sink);
  const uint32_t line_size = costs_.profile().accesses->cache_line_size();
  const size_t costs_width = 2 * cost_width() * costs_.events().size();
  uint64_t cache_line = 0;
  for (const LayoutLine& line : lines) {
    if (line.offset / line_size != cache_line) {
      cache_line = line.offset / line_size;
      sink(Row()
               .add_blanks(costs_width)
               .add(fmt::format("{:9}{:8}  --- cache line {} ---", cache_line * line_size, "", cache_line),
                    Style::Faint));
    }
    Row row;
    for (size_t column = 0; column < line.costs.size(); ++column) {
      add_cost(row, line.costs[column].reads, type, column);
      add_cost(row, line.costs[column].writes, type, column);
    }
    add_field(row.pad_to(costs_width), line);
    sink(row);
    after_line(line);
  }
}

std::vector<const CostedType*> TypeView::select(const TypeRequest& request) const {
  if (!request.name) return {};
  if (!request.name->empty()) return costs_.find(*request.name);
  std::vector<const CostedType*> types;
  for (const CostedType& type : costs_.types())
    if (costs_.percent(type) >= request.percent_limit) types.push_back(&type);
  return types;
}

void TypeView::render_notes(bool with_statistics, bool has_sequel, RowSink sink) const {
  std::vector<std::string> notes;
  if (std::string skid = datatype::describe_skid(costs_.profile()); !skid.empty())
    notes.push_back(std::move(skid));
  // Where there is nothing else to show, they tell why.
  if (with_statistics || costs_.types().empty())
    std::ranges::move(datatype::Statistics(costs_).lines(), std::back_inserter(notes));
  for (const std::string& note : notes) sink(Row("# " + note, Style::Faint));
  if (has_sequel && !notes.empty()) sink(Row());
}

void TypeView::render(const TypeRequest& request, RowSink sink) const {
  const std::vector<const CostedType*> types = select(request);
  render_notes(request.with_statistics, !types.empty(), sink);
  for (const CostedType* type : types) {
    if (type != types.front()) sink(Row());
    render_layout(*type, sink, [](const LayoutLine&) {});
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

std::string TypeView::to_json(const TypeRequest& request) const {
  const std::vector<const CostedType*> types = select(request);
  const uint32_t line_size = costs_.profile().accesses->cache_line_size();
  std::string out = fmt::format(
      R"({{"format":"perfsift-data-types","version":1,"skid":"{}","cache_line_size":{},"events":[)",
      name_of(costs_.profile().skid), line_size);
  for (const profile::EventProfile* event : costs_.events()) {
    out += event == costs_.events().front() ? R"({"name":)" : R"(,{"name":)";
    append_json_string(out, event->event.name);
    append_format(out, R"(,"samples":{},"period":{}}})", event->total.samples, event->total.period);
  }
  out += "],";
  if (request.with_statistics) append_statistics(out, datatype::Statistics(costs_));
  out += R"("types":[)";
  for (const CostedType* type : types) {
    out += type == types.front() ? "\n{\"name\":" : ",\n{\"name\":";
    append_json_string(out, type->any_access().type);
    append_format(out, R"(,"size":{},)", type->any_access().type_size);
    append_access_costs(out, type->totals);
    out += R"(,"layout":[)";
    for (const LayoutLine& line : lay_out(*type, analyzer_)) {
      out += out.back() == '[' ? "\n" : ",\n";
      append_layout_line(out, line, line_size);
    }
    out += "]}";
  }
  return out + "\n]}\n";
}

}  // namespace perfsift::annotate
