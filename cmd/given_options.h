#pragma once

#include <span>
#include <string>
#include <vector>

#include "command.h"

namespace perfsift::cmd {

// What an option acts on. Each form of output has some of these.
enum class Aspect : uint8_t {
  Samples,  // which count, and what they cost
  Rows,     // of a table
  Graphs,   // under those rows
  Text,     // its layout, for people
};

// Remembers which options were given, so that one is refused wherever it would do nothing.
class GivenOptions {
 public:
  // The same option, noted when it is given. Its --no- form asks for nothing, and is not.
  Option on(Aspect aspect, Option option);
  OptionGroup on(Aspect aspect, OptionGroup group);

  void note(Aspect aspect, std::string name) { given_.emplace_back(aspect, std::move(name)); }

  // Throws Error for the first option that acts on none of `aspects`. `output` is what has those.
  void refuse_unless_on(std::span<const Aspect> aspects, std::string_view output) const;

 private:
  std::vector<std::pair<Aspect, std::string>> given_;
};

}  // namespace perfsift::cmd
