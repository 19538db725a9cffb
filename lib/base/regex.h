#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace perfsift {

// A regular expression that the user typed, in Perl's syntax. Threads may share it.
class Regex {
 public:
  // Throws an Error that names `option` if `pattern` is none.
  Regex(std::string_view option, const std::string& pattern);

  // The first part of `text` that it matches.
  std::optional<std::string_view> find_in(std::string_view text) const;
  bool is_in(std::string_view text) const { return find_in(text).has_value(); }

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace perfsift
