#include "report/text.h"

#include <fmt/ranges.h>

#include "base/escape.h"
#include "base/text.h"
#include "report/excerpts.h"
#include "report/graph_text.h"
#include "report/row_writer.h"
#include "waits/sources.h"

namespace perfsift::report {
namespace {

constexpr size_t share_width = 8;
constexpr size_t count_width = 12;
constexpr size_t level_indent = 3;

// "364 ", "2K", "13M".
std::string rounded_count(uint64_t count) {
  size_t unit = 0;
  for (; count > 1000 && unit < 3; ++unit) count /= 1000;
  return fmt::format("{}{}", count, " KMG"[unit]);
}

std::string title_of(const profile::Profile& profile, const Table& table, Grouping grouping) {
  std::vector<std::string_view> names;
  for (const profile::EventId event : table.events()) names.push_back(profile[event].event.name);
  if (names.size() == 1) return fmt::format("event '{}'", names[0]);
  if (grouping == Grouping::AllTogether) return fmt::format("events '{}'", fmt::join(names, ", "));
  const std::string& group = profile[table.events()[0]].event.group_name;
  return fmt::format("events '{} {{ {} }}'", group.empty() ? "anon group" : group, fmt::join(names, ", "));
}

}  // namespace

TableText::TableText(const Report& report, const Table& table, TextOptions options)
    : report_(report), table_(table), options_(std::move(options)) {
  choose_columns();
  for (size_t index = 0; index < std::min(columns_.size(), options_.widths.size()); ++index) {
    if (options_.widths[index] == 0) continue;
    columns_[index].width = options_.widths[index];
    columns_[index].clips = true;
  }
  for (Column& column : columns_) {
    if (column.clips || !std::holds_alternative<size_t>(column.field)) continue;
    column.width = std::max(column.width, widest_value(std::get<size_t>(column.field)));
  }
}

size_t TableText::widest_value(size_t key) const {
  const sort::Column& values = report_.classifier().column(key);
  std::vector<uint8_t> is_shown(values.size());
  table_.mark_values(key, is_shown, report_.workers());
  std::vector<size_t> widths(report_.workers().count());
  report_.workers().for_each_range(values.size(), [&](size_t begin, size_t end, unsigned worker) {
    size_t width = widths[worker];
    Row cell;
    for (size_t index = begin; index < end; ++index) {
      if (is_shown[index] == 0) continue;
      cell.clear();
      values[sort::ValueId(index)].add_to(cell);
      if (cell.size() > width) width = std::max(width, cell.width());
    }
    widths[worker] = width;
  });
  return std::ranges::max(widths);
}

void TableText::choose_columns() {
  const Schema& schema = report_.schema();
  const auto is_fixed = [&](const sort::Key* key) {
    return std::ranges::any_of(options_.fixed_keys,
                               [&](const auto& fixed) { return key->name == fixed.first; });
  };
  const bool hides_fixed = !std::ranges::all_of(schema.keys, is_fixed) && schema.options.fields.empty();
  for (const Field& field : schema.columns) {
    if (const Figure* figure = std::get_if<Figure>(&field)) {
      const FigureInfo info = info_of(*figure);
      const bool is_duration = *figure == Figure(CostColumn::Period) && schema.plan.stage() != nullptr;
      std::string heading(is_duration ? "Duration" : info.heading);
      if (*figure == Figure(CostColumn::Self) && schema.shows(CostColumn::Children)) heading = "Self";
      const size_t width = (info.is_share ? share_width : count_width) * table_.events().size();
      columns_.push_back({.field = field,
                          .heading = heading,
                          .width = std::max(heading.size(), width),
                          .is_share = info.is_share,
                          .is_duration = is_duration});
    } else if (const sort::Key* key = schema.keys[std::get<size_t>(field)];
               !schema.options.hierarchy && !(hides_fixed && is_fixed(key))) {
      columns_.push_back({field, std::string(key->heading), key->heading.size()});
    }
  }
}

size_t TableText::hierarchy_indent() const {
  return report_.schema().options.hierarchy ? level_indent * (report_.schema().keys.size() - 1) : 0;
}

void TableText::write_heading(RowSink sink) const {
  write_titles(sink);
  sink(Row("#", Style::Faint));
  write_column_names(sink);
}

void TableText::write_titles(RowSink sink) const {
  const auto say = [&](const std::string& text) { sink(Row("# " + text, Style::Faint)); };
  const profile::Profile& profile = report_.profile();
  const Schema& schema = report_.schema();
  Cost sampled;
  Cost total;
  for (size_t event = 0; event < table_.events().size(); ++event) {
    sampled += schema.options.percent_of_shown && !schema.counts_branches() && schema.plan.cost == nullptr
                   ? table_.total(event)
                   : profile[table_.events()[event]].sampled;
    total += table_.total(event);
  }
  for (const auto& [key, value] : options_.fixed_keys)
    say(fmt::format("{}: {}", key == "sym" ? "symbol" : key, value));
  say(fmt::format("Samples: {} of {}", rounded_count(sampled.samples),
                  title_of(profile, table_, schema.options.grouping)));
  say(schema.plan.stage() != nullptr
          ? fmt::format("{}: {}", schema.plan.cost->heading, duration_text(total.period))
          : fmt::format("Event count (approx.): {}", sampled.period));
  if (std::ranges::any_of(table_.events(),
                          [&](profile::EventId id) { return waits::counts_switches(profile[id].event); }))
    say("This counts switches. For the time that they took, give --off-cpu or --wall.");
  if (schema.counts_branches()) say(fmt::format("Branches: {}", total.samples));
  if (schema.options.memory) say(fmt::format("Total weight : {}", total.period));
  if (!schema.options.memory && schema.plan.cost != nullptr && schema.plan.stage() == nullptr)
    say(fmt::format("Total of {}: {}", schema.plan.cost->name, total.period));
  if (schema.options.focus != Focus::None)
    say(schema.options.focus == Focus::Callers ? "Under each function, its callers and theirs"
                                               : "Under each function, what it calls");
  for (const std::string& note : options_.notes) say(note);
}

void TableText::write_column_names(RowSink sink) const {
  std::vector<std::string> names;
  std::vector<std::string> rules;
  for (const Column& column : columns_) {
    const std::string_view heading = std::string_view(column.heading).substr(0, column.width);
    if (!options_.separator.empty()) {
      names.emplace_back(trim(column.heading));
    } else if (std::holds_alternative<Figure>(column.field)) {
      names.push_back(
          fmt::format("{:>{}}", heading, column.width + (names.empty() ? hierarchy_indent() : 0)));
    } else {
      names.push_back(fmt::format("{:<{}}", heading, column.width));
    }
    rules.emplace_back(names.back().size(), '.');
  }
  if (report_.schema().options.hierarchy) {
    std::vector<std::string_view> levels;
    for (const sort::Key* key : report_.schema().keys) levels.push_back(trim(key->heading));
    names.push_back(fmt::to_string(fmt::join(levels, " / ")));
    rules = {fmt::to_string(fmt::join(rules, "..")), std::string(names.back().size(), '.')};
  }
  sink(Row(fmt::format("# {}", fmt::join(names, options_.separator.empty() ? "  " : options_.separator)),
           Style::Heading));
  if (!options_.separator.empty()) return;
  sink(Row(fmt::format("# {}", fmt::join(rules, "  ")), Style::Faint));
  sink(Row("#", Style::Faint));
}

void TableText::format_row(RowId row, Row& line, Start& last) const {
  const bool is_padded = options_.separator.empty();
  const bool is_hierarchy = report_.schema().options.hierarchy;
  const auto add_cell = [&](Row& text, const Column& column) {
    if (is_padded) text.add_blanks(2);
    if (!is_padded && &column != columns_.data()) text.add(options_.separator);
    if (const size_t* key = std::get_if<size_t>(&column.field)) {
      add_value(text, row, *key, &column);
    } else {
      add_figure(text, row, column);
    }
  };
  const auto first_key = std::ranges::find_if(
      columns_, [](const Column& column) { return std::holds_alternative<size_t>(column.field); });
  if (const std::pair now{table_.figures_number(row), table_.level_of(row)}; last.figures_and_level != now) {
    last.figures_and_level = now;
    last.text.clear();
    if (is_hierarchy) last.text.add_blanks(level_indent * table_.level_of(row));
    for (const Column& column : std::span(columns_.begin(), first_key)) add_cell(last.text, column);
  }
  line.clear();
  line.add(last.text);
  for (const Column& column : std::span(first_key, columns_.end())) add_cell(line, column);
  if (!is_hierarchy) return;
  if (is_padded) line.add_blanks(2 + hierarchy_indent());
  if (!columns_.empty()) line.add(options_.separator);
  add_value(line, row, table_.level_of(row), nullptr);
}

void TableText::add_figure(Row& line, RowId row, const Column& column) const {
  const Figure figure = std::get<Figure>(column.field);
  const size_t events = table_.events().size();
  for (size_t event = 0; event < events; ++event) {
    const uint64_t amount = table_.figure(row, event, figure);
    const double percent = percent_of(Cost{amount}, table_.total(event));
    const std::string text = column.is_share      ? percent_text(percent)
                             : column.is_duration ? duration_text(amount)
                                                  : fmt::to_string(amount);
    if (options_.separator.empty())
      line.add_blanks(std::max(column.width / events, text.size()) - text.size());
    if (event > 0) line.add(options_.separator);
    line.add(text, !column.is_share ? Style::Plain : style_of_percent(percent));
  }
}

void TableText::add_value(Row& line, RowId row, size_t key, const Column* column) const {
  const sort::Value& value = table_.value(row, key);
  if (options_.separator.empty() && (column == nullptr || !column->clips)) {
    const size_t start = line.size();
    value.add_to(line);
    if (column != nullptr && column != &columns_.back())
      line.add_blanks(column->width - std::min(column->width, line.width(start)));
    return;
  }
  Row cell;
  value.add_to(cell);
  if (options_.separator.empty()) {
    const std::string_view shown = clip_to_width(cell.text(), column->width);
    line.add(shown).add_blanks(column->width - display_width(shown));
  } else {
    // Quoted as in CSV, so that the name stays whole.
    const std::string text(trim(cell.text()));
    line.add(text.find(options_.separator) == std::string::npos ? text : in_quotes(text));
  }
}

void write_text(const Report& report, const TextOptions& options,
                FunctionRef<void(std::string&, const Row&)> append_row, Output& output) {
  const auto print = [&](const Row& row) {
    std::string text;
    append_row(text, row);
    output.write(text);
  };
  if (!options.quiet)
    for (const std::string& line :
         {std::string("#"), fmt::format("# Total Lost Samples: {}", report.profile().lost_samples()),
          std::string("#")})
      print(Row(line, Style::Faint));
  PerWorker<RowExcerpts> excerpts(report.workers());
  PerWorker<Row> lines(report.workers());
  for (const Table& table : report.tables()) {
    const TableText text(report, table, options);
    PerWorker<TableText::Start> starts(report.workers());
    if (!options.quiet) text.write_heading(print);
    write_rows(report, table, output, [&](size_t place, const Graph& graph, RowText out, unsigned worker) {
      const auto append = [&](const Row& line) {
        append_row(out.text, line);
        out.spill();
      };
      const RowId row = table.rows()[place];
      text.format_row(row, lines.get(worker), starts.get(worker));
      append(lines.get(worker));
      excerpts.get(worker, report).write_under(table, row, append);
      write_graph(report, table, graph, options.verbose,
                  [&](const Row& line, const GraphNode*) { append(line); });
    });
    print(Row());
    print(Row());
  }
}

}  // namespace perfsift::report
