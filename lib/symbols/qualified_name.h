#pragma once

#include <string_view>
#include <vector>

namespace perfsift::symbols {

// One step of a qualified name, such as "vector<int>" or "push_back(int&&) const".
struct NamePart {
  std::string_view separator;   // before it: "::", "." or "/"; empty for the first
  std::string_view identifier;  // also "operator<<", "{lambda(int)#1}", "(*Tree)" and "<Tree as Drop>"
  std::string_view arguments;   // of a template or generic, with their brackets
  std::string_view parameters;  // with their parentheses
  std::string_view qualifiers;  // " const"

  bool is_closure() const;
  // The type in Go's "(*Tree)" or Rust's "<Tree as Drop>" and "<impl Drop for Tree>"; else empty.
  std::string_view self_type() const;
  // The trait in those two of Rust's.
  std::string_view trait() const;
};

// A demangled function name of C, C++, Rust, Go, Java or a similar language, taken apart. All views are
// into that name. Any text can be parsed: what has no structure is one part.
struct QualifiedName {
  explicit QualifiedName(std::string_view name);

  std::string_view prefix;      // a return type, "non-virtual thunk to " or V8's "JS:*"
  std::vector<NamePart> parts;  // outermost first, and never none
  // What tells apart the copies and pieces of one function, such as ".isra.0", " [clone .cold]" and
  // "@@GLIBC_2.2.5", or where a script has it, such as " /app/a.js:3:14".
  std::string_view suffix;
  bool is_plt_stub = false;
};

// "f" for "f.isra.0.cold" and "f(int)" for "f(int) [clone .cold]". The compiler's copies and pieces of a
// function are that function, but an OpenMP body or a closure is another.
std::string_view without_clone_suffixes(std::string_view name);

// Past the bracket that closes the one at `open`; npos if none does.
size_t past_closing_bracket(std::string_view name, size_t open);
// The length of "operator<<", "operator()" or the like at `at`; 0 if no operator with a sign starts there.
size_t operator_length(std::string_view name, size_t at);
bool is_identifier_character(char c);

}  // namespace perfsift::symbols
