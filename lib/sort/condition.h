#pragma once

#include "base/regex.h"
#include "sort/column.h"
#include "symbols/name_match.h"

namespace perfsift::sort {

// One --where: KEY=VALUE, KEY!=VALUE, KEY~REGEX or KEY!~REGEX. Threads may share it.
class Condition {
 public:
  // Throws Error if it cannot be understood, or the recording, which has `events`, lacks the key.
  Condition(std::string_view typed, Keys& keys, std::span<const perfdata::Event> events,
            std::string_view input_name);

  static std::string_view key_name_in(std::string_view typed);

  const Key& key() const { return *key_; }
  // Whether it selects functions by the rule of symbols/name_match.h.
  bool names_function() const;
  // If it matches one of the key's values whole, it then selects none by a trailing part.
  void prefer_whole_match_in(const Column& column, const Workers& workers);
  bool holds_for(const Subject& subject) const;

 private:
  bool equals(const Subject& subject, const std::string& text) const;
  symbols::NameMatch match_function(const Subject& subject, std::string_view text) const;

  const Key* key_;
  symbols::NameMatch least_match_ = symbols::NameMatch::TrailingPart;
  bool is_negated_ = false;
  std::string wanted_;
  std::optional<Regex> regex_;
};

}  // namespace perfsift::sort
