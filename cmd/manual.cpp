#include "manual.h"

#include <fmt/ranges.h>

#include "base/format.h"
#include "parser.h"

namespace perfsift::cmd {
namespace {

using Terms = std::vector<std::pair<std::string, std::string>>;

std::string full_name(const Manual& manual, char joint) {
  return manual.name.empty() ? "perfsift" : fmt::format("perfsift{}{}", joint, manual.name);
}

// Option groups read like any other list of terms.
std::vector<Topic> sections_of(const Manual& manual) {
  std::vector<Topic> sections;
  for (const OptionGroup& group : manual.groups) {
    Terms terms;
    for (const Option& option : group.options) {
      const std::string names = fmt::to_string(fmt::join(spellings_of(option), ", "));
      terms.emplace_back(trim(names + " " + option.value), option.help);
    }
    sections.push_back({group.title, "", terms});
  }
  sections.insert(sections.end(), manual.topics.begin(), manual.topics.end());
  if (!manual.lacks.empty())
    sections.push_back(
        {"Options that only perf has",
         "A command line with one of these goes whole to the perf on the PATH: " + manual.lacks});
  return sections;
}

// Goes on from column `indent` of the last line of `out`.
void append_wrapped(std::string& out, std::string_view paragraph, size_t indent) {
  constexpr size_t line_width = 100;
  append_format(out, "{}\n",
                fmt::join(wrap(paragraph, line_width - indent), "\n" + std::string(indent, ' ')));
}

std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '\\') {
      out += "\\e";
    } else if (letter == '-' || letter == '\'' || letter == '^' || letter == '~') {
      out += letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : letter == '^' ? "\\(ha" : "\\(ti";
    } else {
      out += letter;
    }
  }
  return out;
}

std::string capitals(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

}  // namespace

std::string help_text(const Manual& manual) {
  constexpr size_t term_width = 30;
  std::string out = fmt::format("Usage: {} {}\n", full_name(manual, ' '), manual.arguments);
  for (const std::string_view paragraph : split(manual.description, '\n'))
    append_wrapped(out += '\n', paragraph, 0);
  for (const Topic& section : sections_of(manual)) {
    out += fmt::format("\n{}:\n", section.title);
    if (!section.text.empty()) append_wrapped(out += "  ", section.text, 2);
    for (const auto& [term, meaning] : section.terms) {
      out += fmt::format("  {:{}}", term, term_width - 2);
      if (term.size() + 3 >= term_width) out = std::string(trim(out)).append(1, '\n').append(term_width, ' ');
      append_wrapped(out, meaning, term_width);
    }
  }
  out += "\nExamples:\n";
  for (const Example& example : manual.examples)
    out += fmt::format("  # {}\n  {}\n", example.purpose, example.command);
  return out;
}

std::string man_page(const Manual& manual) {
  std::string out = fmt::format(
      ".\\\" Made from the option tables in cmd/ by scripts/update-man.\n.TH {} 1 \"\" perfsift \"perfsift "
      "manual\"\n"
      ".nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.B {}\n{}\n.SH DESCRIPTION\n",
      roff(capitals(full_name(manual, '-'))), roff(full_name(manual, '-')), roff(manual.summary),
      full_name(manual, ' '), roff(manual.arguments));
  out += fmt::to_string(fmt::join(split(roff(manual.description), '\n'), "\n.PP\n")) + "\n";
  for (const Topic& section : sections_of(manual)) {
    out += fmt::format(".SH {}\n", capitals(section.title));
    if (!section.text.empty()) out += roff(section.text) + "\n";
    for (const auto& [term, meaning] : section.terms)
      out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
  }
  out += ".SH EXAMPLES\n";
  for (const Example& example : manual.examples)
    out += fmt::format(".TP\n{}:\n.EX\n{}\n.EE\n", roff(example.purpose), roff(example.command));
  return out + fmt::format(".SH SEE ALSO\n{}.BR perf\\-record (1)\n",
                           manual.name.empty() ? "" : ".BR perfsift (1),\n");
}

}  // namespace perfsift::cmd
