#pragma once

#include "base/regex.h"
#include "sort/key.h"

namespace perfsift::sort {

// One --where: KEY=VALUE, KEY!=VALUE, KEY~REGEX or KEY!~REGEX. Threads may share it.
class Condition {
 public:
  // Throws Error if it cannot be understood, or the recording, which has `events`, lacks the key.
  Condition(std::string_view typed, Keys& keys, std::span<const perfdata::Event> events,
            std::string_view input_name);

  const Key& key() const { return *key_; }
  bool holds_for(const Subject& subject) const;

 private:
  bool equals(const Subject& subject, const std::string& text) const;

  const Key* key_;
  bool is_negated_ = false;
  std::string wanted_;
  std::optional<Regex> regex_;
};

}  // namespace perfsift::sort
