#include "symbols/qualified_name.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace perfsift::symbols {
namespace {

constexpr size_t no_position = std::string_view::npos;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == no_position;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Where a last suffix such as ".isra.0" or ".cold" starts; the end if there is none.
size_t start_of_clone_suffix(std::string_view name) {
  const size_t last = name.rfind('.');
  if (last == no_position) return name.size();
  if (is_among(name.substr(last), {".cold", ".localalias", ".argprom", ".argelim", ".retelim", ".abi0"}))
    return last;
  if (!is_number(name.substr(last + 1))) return name.size();
  const size_t before = last == 0 ? no_position : name.rfind('.', last - 1);
  // LLVM numbers static functions whose names clash.
  if (before == no_position) return last;
  const bool is_clone = is_among(name.substr(before, last - before),
                                 {".isra", ".constprop", ".part", ".cold", ".llvm", ".lto_priv",
                                  ".localalias", ".__uniq", ".__part", ".specialized"});
  return is_clone ? before : name.size();
}

// Where `word` is in `text`, outside brackets.
size_t find_outside_brackets(std::string_view text, std::string_view word) {
  for (size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with(word)) return at;
    at = text[at] == '<' || text[at] == '(' ? past_closing_bracket(text, at) : at + 1;
  }
  return no_position;
}

// The function's name within the label that V8 or CPython gives its code; empty for other names.
std::string_view function_in_script_label(std::string_view name) {
  if (name.starts_with("py::") && name.find(':', 4) != no_position && name.find("::", 4) == no_position)
    return name.substr(4, name.find(':', 4) - 4);
  const size_t colon = name.find(':');
  if (colon == no_position || name.substr(colon).starts_with("::") ||
      !is_among(name.substr(0, colon), {"JS", "LazyCompile", "Function", "InterpretedFunction", "Builtin"}))
    return {};
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'", colon + 1), name.size()));
  const size_t blank = std::min(name.find(" /"), name.find(" file:"));
  return name.substr(0, blank != no_position ? blank : name.rfind(' '));
}

// Reads the parts of a name from left to right. A blank outside brackets shows that all before it was a
// return type or the like, and the parts start anew.
class PartReader {
 public:
  explicit PartReader(std::string_view name) : name_(name) {}

  // Returns where the parts end.
  size_t read(std::vector<NamePart>& parts) {
    for (std::string_view separator;;) {
      parts.push_back(read_part(separator));
      separator = take_any({";::", "::", ".", "/", ";"});
      if (!separator.empty()) continue;
      if (!rest().starts_with(' ') || rest().starts_with(" [") || rest().size() == 1) return at_;
      ++at_;
      parts.clear();
    }
  }

 private:
  std::string_view rest() const { return name_.substr(at_); }
  std::string_view since(size_t start) const { return name_.substr(start, at_ - start); }
  bool is_at_any(std::string_view letters) const {
    return at_ < name_.size() && letters.find(name_[at_]) != no_position;
  }

  std::string_view take_any(std::initializer_list<std::string_view> words) {
    const size_t start = at_;
    for (const std::string_view word : words)
      if (at_ == start && rest().starts_with(word)) at_ += word.size();
    return since(start);
  }
  std::string_view take_brackets() {
    const size_t start = at_;
    at_ = std::min(past_closing_bracket(name_, at_), name_.size());
    return since(start);
  }

  std::string_view read_identifier() {
    const size_t start = at_;
    if (const size_t length = operator_length(name_, at_)) {
      at_ += length;
    } else if (rest().starts_with("operator ") || rest().starts_with("operator\"")) {
      // A conversion or allocation, whose name runs up to its parameters.
      at_ += std::min(find_outside_brackets(rest(), "("), rest().size());
    } else if (is_at_any("(<{[")) {
      take_brackets();
    } else {
      do {
        at_ = std::min(name_.find_first_of(":./;(<[ @", at_), name_.size());
      } while (is_at_any(":") && !rest().starts_with("::") && ++at_ != 0);
      // The dot in Rust's "call_once{{vtable.shim}}" is not a separator.
      if (since(start).ends_with("{{vtable")) take_any({".shim}}"});
    }
    return since(start);
  }

  // Rust's "f::<u32>", but not its "str::<impl str>::find" or the JVM's "::<init>".
  bool is_at_turbofish() const {
    return rest().starts_with("::<") && !rest().starts_with("::<impl ") && !rest().ends_with("init>");
  }

  NamePart read_part(std::string_view separator) {
    NamePart part{separator, read_identifier()};
    while (rest().starts_with("[abi:")) take_brackets();
    if (is_at_turbofish()) at_ += 2;
    if (rest().starts_with(" <") && part.identifier.starts_with("operator")) ++at_;
    if (is_at_any("<[")) part.arguments = take_brackets();
    while (rest().starts_with("[]")) at_ += 2;  // of an array that a Java method returns
    if (is_at_any("(")) part.parameters = take_brackets();
    const size_t start = at_;
    while (!take_any({" const", " volatile", " &&", " &", "*", "&"}).empty()) {
      if (at_ == name_.size() || !is_identifier_character(name_[at_])) continue;
      at_ = start;  // as in "void construct()"
      break;
    }
    part.qualifiers = since(start);
    return part;
  }

  std::string_view name_;
  size_t at_ = 0;
};

}  // namespace

bool is_identifier_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

size_t operator_length(std::string_view name, size_t at) {
  constexpr std::string_view keyword = "operator";
  if (at >= name.size() || name[at] != 'o' || !name.substr(at).starts_with(keyword) ||
      (at > 0 && is_identifier_character(name[at - 1])))
    return 0;
  static constexpr auto longest_first = std::to_array<std::string_view>(
      {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "==", "!=",
       "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "<",
       ">",   "+",   "-",   "*",   "/",  "%",  "^",  "&",  "|",  "~",  "!",  "=",  ","});
  for (const std::string_view sign : longest_first)
    if (name.substr(at + keyword.size()).starts_with(sign)) return keyword.size() + sign.size();
  return 0;
}

// Within other brackets, angle brackets may be comparisons or Go's channel arrows, and do not count.
size_t past_closing_bracket(std::string_view name, size_t open) {
  int others = 0;
  int angles = 0;
  for (size_t at = open; at < name.size();) {
    if (const size_t length = name.substr(at).starts_with("->") ? 2 : operator_length(name, at)) {
      at += length;
      continue;
    }
    const char c = name[at++];
    others += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (others == 0) angles += (c == '<') - (c == '>');
    if (others == 0 && angles == 0) return at;
  }
  return no_position;
}

std::string_view without_clone_suffixes(std::string_view name) {
  constexpr std::string_view opening = " [clone ";
  for (size_t at = 0; name.ends_with(']') && (at = name.rfind(opening)) != no_position;
       name = name.substr(0, at)) {
    const size_t start = at + opening.size();
    if (start_of_clone_suffix(name.substr(start, name.size() - 1 - start)) != 0) return name;
  }
  for (size_t start = 0; (start = start_of_clone_suffix(name)) < name.size() && start > 0;)
    name = name.substr(0, start);
  return name;
}

bool NamePart::is_closure() const {
  return std::ranges::any_of(std::array{"{lambda", "(lambda", "'lambda", "{{closure", "{closure", "$_"},
                             [&](const char* mark) { return identifier.starts_with(mark); });
}

std::string_view NamePart::self_type() const {
  if (identifier.size() < 3) return {};
  const std::string_view inside = identifier.substr(1, identifier.size() - 2);
  if (identifier.starts_with("(*")) return inside.substr(1);
  if (!identifier.starts_with('<')) return {};
  if (!inside.starts_with("impl ")) return inside.substr(0, find_outside_brackets(inside, " as "));
  const size_t keyword = find_outside_brackets(inside, " for ");
  return inside.substr(keyword == no_position ? 5 : keyword + 5);
}

std::string_view NamePart::trait() const {
  if (identifier.size() < 3 || !identifier.starts_with('<')) return {};
  const std::string_view inside = identifier.substr(1, identifier.size() - 2);
  const bool is_impl = inside.starts_with("impl ");
  const size_t keyword = find_outside_brackets(inside, is_impl ? " for " : " as ");
  if (keyword == no_position) return {};
  return is_impl ? inside.substr(0, keyword).substr(std::min<size_t>(5, keyword))
                 : inside.substr(keyword + 4);
}

QualifiedName::QualifiedName(std::string_view name) : is_plt_stub(name.ends_with("@plt")) {
  std::string_view body = function_in_script_label(name);
  const bool is_script = !body.empty();
  if (!is_script) {
    // A symbol's version follows the name, but a path may hold an @ too.
    const size_t version = name.find('@');
    body = without_clone_suffixes(
        name.substr(0, name.find_first_of(" /:", version) == no_position ? version : no_position));
  }
  if (is_script && body.find(' ') != no_position) {
    parts.push_back({.identifier = body});  // V8's "get length"
  } else if (const size_t end = PartReader(body).read(parts); end < body.size()) {
    // What is no copy of the function is something inside it, such as " [clone ._omp_fn.0]".
    parts.push_back({.identifier = body.substr(end)});
  }
  prefix = name.substr(0, static_cast<size_t>(parts[0].identifier.data() - name.data()));
  suffix = name.substr(static_cast<size_t>(body.data() - name.data()) + body.size());
}

}  // namespace perfsift::symbols
