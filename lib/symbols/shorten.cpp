#include "symbols/names.h"
#include "symbols/qualified_name.h"

namespace perfsift::symbols {
namespace {

// A list of arguments or parameters follows the name that it belongs to. Other brackets hold a name: Go's
// "main.(*Tree).Put", Rust's "<Tree as Drop>::drop", Java's "Tree.<init>" and Python's "py::<module>:a.py".
bool opens_list(std::string_view name, size_t at) {
  const std::string_view before = name.substr(0, at);
  const std::string_view rest = name.substr(at);
  if (before.empty() || rest.starts_with("</")) return false;
  if (before.ends_with("::") && rest.starts_with('<'))
    return before != "py::" && !rest.starts_with("<impl ") && !rest.ends_with("init>");
  if (before.ends_with("operator< ") || before.ends_with("operator<< ") || before.ends_with("decltype "))
    return true;
  const char last = before.back();
  return is_identifier_character(last) || last == '>' || last == ']' || last == '\'' || (last & 0x80) != 0;
}

}  // namespace

std::string shorten(std::string_view name, Folding folding) {
  std::string text;
  std::vector<size_t> ends_of_kept;
  for (size_t at = 0, operator_end = 0; at < name.size();) {
    if (const size_t length = operator_length(name, at)) {
      text += name.substr(at, length);
      operator_end = at += length;
      continue;
    }
    const char c = name[at];
    if ((c != '<' && c != '(') || ((at != operator_end || at == 0) && !opens_list(name, at))) {
      text += name[at++];
      continue;
    }
    const size_t end = past_closing_bracket(name, at);
    if (end == std::string_view::npos) return text.append(name.substr(at));
    while (!ends_of_kept.empty() && ends_of_kept.back() <= at) ends_of_kept.pop_back();
    if (end == at + 2 ||
        ends_of_kept.size() < (c == '<' ? folding.kept_arguments : folding.kept_parameters)) {
      ends_of_kept.push_back(end);
      text += name[at++];  // lists within it may still fold
    } else {
      text += c == '<' ? "<…>" : "(…)";
      at = end;
    }
  }
  return text;
}

}  // namespace perfsift::symbols
