// A row is: costs, line number, text, fields.

#include "annotate/source_renderer.h"

#include <fmt/format.h>

#include <algorithm>

#include "annotate/cost_table.h"
#include "annotate/wording.h"
#include "base/text.h"

namespace perfsift::annotate {
namespace {

// A longer run of lines without a cost is cut down to its two ends.
constexpr uint32_t longest_quiet_run = 30;
constexpr uint32_t context_lines = 3;
constexpr size_t most_fields_on_a_line = 3;

std::string with_tabs_expanded(std::string_view line) {
  constexpr size_t tab_stop = 8;
  std::string text;
  for (const char letter : line)
    text.append(letter == '\t' ? tab_stop - text.size() % tab_stop : 1, letter == '\t' ? ' ' : letter);
  return text;
}

CostTable::Parts parts_to_show(const SourceListing& listing, const Options& options) {
  const auto has_inlined = [](const Costs& costs) { return costs.inlined != profile::Cost(); };
  return {.children = options.children,
          .inlined = std::ranges::any_of(listing.totals, has_inlined),
          .are_of_children = true};
}

class SourcePage {
 public:
  SourcePage(const Workspace& workspace, const SourceListing& listing, const Options& options,
             SourceSink sink)
      : workspace_(workspace),
        listing_(listing),
        options_(options),
        costs_(workspace.columns(), listing.totals, parts_to_show(listing, options), options),
        sink_(sink) {}

  void write() {
    const auto write_heading = [&](const Row& row) { sink_(row, {.is_heading = true}); };
    if (listing_.function) {
      write_heading(Row(profile::Speller(options_.naming).function(*listing_.function), Style::Heading)
                        .add("  ")
                        .add(listing_.function->binary->identity().path));
    } else {
      write_heading(Row(listing_.files[0].path, Style::Heading));
    }
    costs_.describe_events(write_heading);
    Row titles;
    costs_.add_titles(titles);
    write_heading(titles.add(fmt::format("{:>{}}", "Line", number_width), Style::Heading));
    for (const SourceListing::File& file : listing_.files) write_file(file);
  }

 private:
  static constexpr size_t number_width = 7;

  Row beside_costs() const { return Row().add_blanks(costs_.width()); }

  void write_file(const SourceListing::File& file) {
    if (listing_.function)
      sink_(beside_costs()
                .add_blanks(number_width + 2)
                .add(file.path.empty() ? "(no file)" : file.path, Style::Label),
            {});
    source_ = &file.find_in(workspace_);
    has_text_ = shows_text(*source_, options_);
    if (source_->is_stale())
      sink_(Row("# " + describe_stale(file.path, *source_, options_), Style::Warm), {});
    if (source_->state() == SourceFile::State::Missing && !file.path.empty())
      sink_(Row("# The file is not at hand; --prefix names a folder that holds it.", Style::Warm), {});

    const bool has_start = file.path == listing_.start.file && listing_.start.line != 0;
    uint32_t next = has_start ? listing_.start.line : 1;
    bool follows_something = has_start;
    for (const SourceListing::Line& line : file.lines) {
      if (line.number == 0) continue;
      write_quiet_run(next, line.number, std::exchange(follows_something, true));
      write_line(line);
      next = std::max(line.number, line.number + 1);
    }
    // Where a function ends is not known, and an empty line is the best guess.
    uint32_t end = next;
    while (end - next < context_lines && !source_->line(end).empty()) ++end;
    if (follows_something) write_quiet_lines(next, end);
    if (file.lines[0].number == 0) write_line(file.lines[0]);
  }

  void write_quiet_run(uint32_t first, uint32_t end, bool keeps_start) {
    if (!has_text_ || first >= end) return;
    if (end - first > longest_quiet_run) {
      if (keeps_start) write_quiet_lines(first, first + context_lines);
      sink_(beside_costs().add(fmt::format("{:>{}}", "...", number_width), Style::Faint), {});
      first = end - context_lines;
    }
    write_quiet_lines(first, end);
  }

  void write_quiet_lines(uint32_t first, uint32_t end) {
    for (uint32_t number = first; has_text_ && number < end && number <= source_->line_count(); ++number) {
      Row row = beside_costs();
      add_text(row, number);
      sink_(row, {});
    }
  }

  void write_line(const SourceListing::Line& line) {
    Row row;
    const double percent = costs_.add_costs(row, line.costs);
    if (line.number != 0) {
      add_text(row, line.number);
    } else {
      row.add_blanks(number_width + 2).add("(code that the compiler ties to no line)", Style::Faint);
    }
    if (options_.notes) add_fields(row, line.fields(options_.naming.shorten));
    sink_(row, {.line = &line, .percent = percent});
  }

  void add_text(Row& row, uint32_t number) const {
    row.add(fmt::format("{:>{}}", number, number_width), Style::Faint);
    if (has_text_) row.add_blanks(2).add(with_tabs_expanded(source_->indented_line(number)));
  }

  static void add_fields(Row& row, std::span<const SourceListing::TouchedField> fields) {
    for (size_t index = 0; index < std::min(fields.size(), most_fields_on_a_line); ++index) {
      row.add(index == 0 ? "  # " : "; ", Style::Faint).add(fields[index].label, Style::Name);
      row.add(": " + counted(fields[index].samples, "sample"), Style::Faint);
    }
    if (fields.size() > most_fields_on_a_line)
      row.add(fmt::format("; {} more", fields.size() - most_fields_on_a_line), Style::Faint);
  }

  const Workspace& workspace_;
  const SourceListing& listing_;
  const Options& options_;
  CostTable costs_;
  SourceSink sink_;
  const SourceFile* source_ = nullptr;
  bool has_text_ = false;
};

}  // namespace

void render_source(const Workspace& workspace, const SourceListing& listing, const Options& options,
                   SourceSink sink) {
  SourcePage(workspace, listing, options, sink).write();
}

}  // namespace perfsift::annotate
