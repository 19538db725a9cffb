#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace perfsift {

// A regular expression that the user typed, in Perl's syntax. Threads may share it.
class Regex {
 public:
  // Throws an Error that names `option` if `pattern` is none.
  Regex(std::string_view option, const std::string& pattern);

  // Whether it matches any part of `text`.
  bool is_in(std::string_view text) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace perfsift
