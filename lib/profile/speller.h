#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/hash.h"
#include "profile/location.h"

namespace perfsift::profile {

class FileLabels;
class Homonyms;

// A function as a profile meets it: a symbol, or a function that was inlined somewhere in a binary.
struct FunctionUse {
  // Without a symbol, its name is empty.
  static FunctionUse of(const Location& location, const Place& place) {
    if (place.symbol == nullptr) return {location.binary};
    return {location.binary, place.symbol->raw_name, place.symbol->start};
  }
  static FunctionUse of(const Location& location, const dwarf::SourceFrame& inlined) {
    return {location.binary, inlined.function, std::nullopt, inlined.declaration.file,
            inlined.declaration.line};
  }
  bool is_jit_code() const { return profile::is_jit_code({binary}); }
  bool operator==(const FunctionUse&) const = default;

  const symbols::Binary* binary = nullptr;
  std::string_view raw_name = {};
  std::optional<ElfAddress> start = {};  // of a symbol
  std::string_view file = {};            // that defines an inlined function
  uint32_t line = 0;
};
size_t hash_value(const FunctionUse& function);

struct Naming {
  bool demangle = true;
  bool full_paths = false;  // of source files
  bool shorten = false;     // fold template arguments and parameter lists
  bool parameters = true;
  // Set by told_apart(), so that no two things get one name.
  std::shared_ptr<const Homonyms> homonyms = {};
  std::shared_ptr<const FileLabels> file_labels = {};
};

// Without regard to homonyms.
std::string spell_alone(std::string_view raw_name, const Naming& naming);

// Spells function names, each once. Keep one for each thread.
class Speller {
 public:
  explicit Speller(Naming naming = {}) : naming_(std::move(naming)) {}

  const Naming& naming() const { return naming_; }
  // `raw_name` belongs to a binary. The result lives as long as the speller.
  std::string_view spell(std::string_view raw_name);
  // The same, or "helper [a.c]" where it takes that to tell the function from another of its name.
  std::string_view spell(const FunctionUse& use);
  // The same for a row that has all of a JIT's compilations of the method, and so names no tier.
  std::string function(const FunctionUse& use);
  // The symbol's name, or else nameless_label().
  std::string function(const Location& location, const Place& place);
  // "symbol+0x12", or else nameless_label().
  std::string function_and_offset(const Location& location, const Place& place);
  // Its base name, with some folders if another file has that name too.
  std::string_view file(std::string_view path) const;
  // "file.c:12"; without a line, "symbol+0x12" or "binary[1234]".
  std::string source_label(const Location& location, const Place& place, dwarf::SourceLine line);

 private:
  Naming naming_;
  HashMap<std::pair<const void*, size_t>, uint32_t> indexes_;
  std::deque<std::string> spelt_;
};

}  // namespace perfsift::profile
