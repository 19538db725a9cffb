#pragma once

#include <deque>
#include <string>

#include "base/hash.h"
#include "profile/location.h"

namespace perfsift::profile {

struct Naming {
  bool demangle = true;
  bool full_paths = false;  // of source files
  bool shorten = false;     // fold template arguments and parameter lists
  bool parameters = true;
};

// Spells function names, each once. Keep one for each thread.
class Speller {
 public:
  explicit Speller(Naming naming = {}) : naming_(naming) {}

  const Naming& naming() const { return naming_; }
  // `raw_name` belongs to a binary. The result lives as long as the speller.
  std::string_view spell(std::string_view raw_name);
  // The symbol's name, or else nameless_label().
  std::string function(const Location& location, const Place& place);
  // "symbol+0x12", or else nameless_label().
  std::string function_and_offset(const Location& location, const Place& place);
  // "file.c:12" with the file's base name; without a line, "symbol+0x12" or "binary[1234]".
  std::string source_label(const Location& location, const Place& place, dwarf::SourceLine line);

 private:
  Naming naming_;
  HashMap<std::pair<const void*, size_t>, uint32_t> indexes_;
  std::deque<std::string> spelt_;
};

}  // namespace perfsift::profile
