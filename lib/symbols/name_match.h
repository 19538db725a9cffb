#pragma once

// The one rule by which a name that the user typed selects functions.
//
// A name matches whole if it is the function's mangled or demangled name, perhaps less its return type,
// template arguments, parameters, symbol version or clone suffix: "app::sum" stands for
// "int app::sum<int>(int) [clone .isra.0]". It matches a trailing part if it also leaves out outer scopes,
// as "sum" does. A trailing part counts only where no function matches whole. Neither matches the closures
// inside a function or the PLT stubs that lead to it.

#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/hash.h"
#include "symbols/binary.h"
#include "symbols/qualified_name.h"

namespace perfsift::symbols {

enum class NameMatch : uint8_t { None, TrailingPart, Whole };

// Matches functions against a list of typed names. Threads may share it.
class NameMatcher {
 public:
  struct Alias {
    size_t index = 0;  // of the typed name
    ElfAddress address;
  };

  explicit NameMatcher(std::vector<std::string> typed);
  NameMatcher(const NameMatcher&) = delete;

  const std::vector<std::string>& typed() const { return typed_; }
  // The "a.c" of "helper [a.c]", as reports call one of several static functions. The caller must check it.
  std::string_view file_of(size_t index) const { return patterns_[index].file; }

  // Gives the index of each typed name that matches the function, whose name may be mangled.
  void for_each_match(std::string_view name, FunctionRef<void(size_t index, NameMatch match)> visit) const;
  // For each typed name, whether the binary has a function or an alias that it matches whole.
  std::vector<bool> whole_matches_in(const Binary& binary) const;
  // A binary shows one name for each address, such as cfree for free. These are the functions that have a
  // typed name as another. An ifunc stands for its variants, as memcpy does for __memcpy_avx_unaligned.
  std::vector<Alias> aliases_in(const Binary& binary) const;

 private:
  struct Pattern {
    QualifiedName name;
    std::string_view file;
    std::string_view needle;  // a mangled name that matches holds it as it is
  };

  bool is_short_list() const;
  bool may_match(std::string_view raw_name) const;

  std::vector<std::string> typed_;
  std::vector<Pattern> patterns_;
  HashMap<std::string_view, size_t> by_text_;
  HashMap<std::string_view, std::vector<size_t>> by_last_identifier_;
};

// The two parts of "helper [a.c]". Any other name comes back whole, without a file.
struct FileLabelled {
  std::string_view name;
  std::string_view file;
};
FileLabelled split_file_label(std::string_view text);

// How `typed` matches a name as a report shows it.
NameMatch match_shown_name(std::string_view name, std::string_view typed);
// Whether it does so whole.
bool answers_to(std::string_view name, std::string_view typed);

}  // namespace perfsift::symbols
