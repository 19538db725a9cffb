#pragma once

#include "annotate/subject.h"
#include "base/hash.h"

namespace perfsift::annotate {

// The address, if `typed` is one: hexadecimal digits after 0x.
std::optional<ElfAddress> parse_address(std::string_view typed);

// Tells whether `typed` names a function at all, however loosely. It remembers the names that it is given.
class NameTest {
 public:
  explicit NameTest(std::string_view typed) : typed_(typed) {}

  bool operator()(std::string_view raw_name);

 private:
  std::string_view typed_;
  HashMap<std::string_view, bool> verdicts_;
};

// The indexes of those that `typed` names best. In falling order, it may be: a whole name, mangled or not;
// a name without its parameters; one without template arguments, version or a suffix such as .isra.0; an
// alias. An address names what holds it, and code without a symbol before all else.
std::vector<size_t> match_subjects(std::span<const Subject> subjects, std::string_view typed);

// The indexes of those that have a cost in code of `typed` that was inlined into them.
std::vector<size_t> match_hosts(std::span<const Subject> subjects, std::string_view typed);

// Throws Error: there is no function `typed` `where`, and these of `subjects` come nearest.
[[noreturn]] void fail_no_function(std::string_view typed, std::string_view where,
                                   std::span<const Subject> subjects);

}  // namespace perfsift::annotate
