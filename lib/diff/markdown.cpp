#include <fmt/ranges.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/text.h"
#include "diff/write.h"

namespace perfsift::diff {
namespace {

// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t most_table_rows = 60;
constexpr size_t most_name_width = 160;
constexpr size_t most_warnings = 20;
constexpr size_t most_listing_lines = 400;

// More backticks than `text` has in a row.
std::string fence_for(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

// In a code span nothing is markup, a link or a mention.
std::string code_span(std::string_view name, bool is_in_table) {
  const std::string whole = printable(name);
  const std::string_view shown = clip_to_width(whole, most_name_width);
  std::string text;
  for (const char letter : shown) {
    // Parsers disagree on whether a backslash before a bar's backslash cancels it.
    if (letter == '|' && is_in_table) text += text.ends_with('\\') ? " \\" : "\\";
    text += letter;
  }
  if (shown.size() < whole.size()) text += "…";
  if (text.empty()) return text;
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

// Sentences hold the names of files and binaries. A word that could be taken for markup becomes code.
std::string prose(std::string_view sentence) {
  // Advice has its commands in backticks.
  if (const size_t open = sentence.find(" `perf "), close = sentence.find('`', open + 2);
      open != std::string_view::npos && close != std::string_view::npos) {
    const std::string rest = prose(sentence.substr(close + 1));
    const bool is_apart = sentence.substr(close + 1).starts_with(' ') || rest.starts_with('`');
    return fmt::format("{} {}{}{}", prose(sentence.substr(0, open)),
                       code_span(sentence.substr(open + 2, close - open - 2), false), is_apart ? " " : "",
                       rest);
  }
  std::string text;
  for (const std::string_view word : split(sentence, ' ')) {
    const size_t end = word.find_last_not_of(".,:") + 1;
    const bool is_plain =
        word.substr(0, end).find_first_of("\\`*_[]<>&|~@#$/:!=") == std::string_view::npos &&
        !word.starts_with("www.");
    if (!text.empty()) text += ' ';
    text += is_plain ? printable(word) : code_span(word.substr(0, end), false).append(word.substr(end));
  }
  return text;
}

class MarkdownWriter {
 public:
  MarkdownWriter(const Comparison& comparison, const View& view) : comparison_(comparison), view_(view) {}

  std::string write() && {
    if (comparison_.options.fail_above) append_format(text_, "**{}**\n\n", outcome_of(comparison_));
    for (const EventChange& event : comparison_.events) add_event(event);
    for (const CodeChange& change : view_.code) add_code(change);
    for (const std::string& note : comparison_.notes) append_format(text_, "> {}\n\n", prose(note));
    add_warnings();
    text_.pop_back();
    return std::move(text_);
  }

 private:
  // Those who read the comment do not see standard error.
  void add_warnings() {
    const std::span<const std::string> warnings = comparison_.warnings;
    if (warnings.empty()) return;
    append_format(text_, "<details><summary>Warnings about the recordings: {}</summary>\n\n",
                  warnings.size());
    for (const std::string& warning : warnings.first(std::min(warnings.size(), most_warnings)))
      append_format(text_, "- {}\n", prose(warning));
    text_ += "\n</details>\n\n";
  }

  void add_heading() {
    std::string rule = "|";
    text_ += '|';
    for (const sort::Key* key : comparison_.options.keys) {
      append_format(text_, " {} |", heading_of(*key));
      rule += " --- |";
    }
    append_format(text_, " {} |\n{} ---: | ---: | ---: | ---: | --- |\n",
                  fmt::join(figure_headings(comparison_), " | "), rule);
  }

  void add_row(const RowChange& row, const ShownNames& names, const CostFormat& format) {
    Names cells = names.of(row);
    for (std::string& cell : cells) cell = code_span(cell, true);
    if (cells.empty()) cells = {"**Total**"};
    cells.resize(comparison_.options.keys.size());
    Figures figures = figures_of(row, format);
    if (row.has_changed()) figures.back() = "**" + figures.back() + "**";
    append_format(text_, "| {} | {} |\n", fmt::join(cells, " | "), fmt::join(figures, " | "));
  }

  void add_event(const EventChange& event) {
    std::vector<const RowChange*> changed;
    std::vector<const RowChange*> others;
    for (const RowChange& row : event.rows)
      if (view_.shows(row) && changed.size() + others.size() < most_table_rows / comparison_.events.size())
        (row.has_changed() ? changed : others).push_back(&row);

    const CostFormat format(event, comparison_.options.shares);
    const ShownNames names(event, comparison_.options, view_);
    append_format(text_, "#### {}\n\n", prose(title_of(event, comparison_)));
    add_heading();
    add_row(event.total, names, CostFormat(event, false));
    for (const RowChange* row : changed) add_row(*row, names, format);
    text_ += '\n';
    if (const size_t more =
            static_cast<size_t>(std::ranges::count_if(event.rows, &RowChange::has_changed)) - changed.size();
        more > 0)
      append_format(text_, "{} more changed by less.\n\n", more);
    if (others.empty()) return;
    append_format(text_, "<details><summary>Not surely changed: {} of {}</summary>\n\n", others.size(),
                  std::ranges::count_if(event.rows, std::not_fn(&RowChange::has_changed)));
    add_heading();
    for (const RowChange* row : others) add_row(*row, names, format);
    text_ += "\n</details>\n\n";
  }

  void add_code(const CodeChange& change) {
    std::string listing;
    size_t count = 0;
    const size_t most = most_listing_lines / view_.code.size();
    for_each_listing_line(change, CostFormat(comparison_.events[0], comparison_.options.shares),
                          [&](CodeLine::Kind, const std::string& line) {
                            if (++count <= most) listing.append(Row(line).text()).push_back('\n');
                          });
    if (count > most)
      append_format(listing, "  ... {} more lines, which --format text shows\n", count - most);
    append_format(text_, "#### {0}: {1}\n\n{2}diff\n{3}{2}\n\n", code_span(change.function, false),
                  summary_of(change), fence_for(listing, 3), listing);
  }

  const Comparison& comparison_;
  const View& view_;
  std::string text_;
};

}  // namespace

void write_markdown(const Comparison& comparison, const View& view, Output& output) {
  output.write(MarkdownWriter(comparison, view).write());
}

}  // namespace perfsift::diff
