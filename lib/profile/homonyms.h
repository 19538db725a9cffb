#pragma once

// Different things that one report would show under one name. Each gets only as much more of its name as
// tells it from the others in that report, so the usual name stays wherever it is enough.

#include <span>
#include <string>

#include "base/hash.h"
#include "base/workers.h"
#include "profile/speller.h"

namespace perfsift::profile {

// The functions and source files that a view is going to name. They may repeat, and their binaries must
// outlive all that is made from this.
struct ShownCode {
  // Leaves out one that cannot share its name under `naming`.
  void add_function(const FunctionUse& function, const Naming& naming);
  void add_file(std::string_view path);
  void add(const ShownCode& more);

  std::vector<FunctionUse> functions;
  std::vector<std::string_view> files;
  // If not, static functions are told apart by the symbol table wherever that will do.
  bool reads_debug_info = false;
};

// `naming`, with all that it takes to give each of `shown` a name of its own.
Naming told_apart(Naming naming, const ShownCode& shown, const Workers& workers);

// The indexes below `count` that share their hash with another, in groups.
std::vector<std::vector<uint32_t>> groups_of_equals(size_t count, FunctionRef<uint64_t(size_t)> hash_of,
                                                    const Workers& workers = Workers(1));

// Source files with one base name: "a/util.c" and "b/util.c".
class FileLabels {
 public:
  // The paths may repeat, and must outlive this.
  explicit FileLabels(std::span<const std::string_view> paths = {});

  std::string_view operator[](std::string_view path) const;

 private:
  HashMap<std::string_view, std::string> longer_;
};

// Overloads and instances of a template, which read the same once their lists are folded or dropped, and
// static functions of one binary that have one name, and the closures of a Rust function.
class Homonyms {
 public:
  // It holds for that `naming` only.
  Homonyms(const ShownCode& shown, const Naming& naming, const Workers& workers);

  // Null if it needs no more than Speller does by itself.
  const std::string* spelling_of(std::string_view raw_name) const;
  // What tells it from other functions with its raw name, such as "util.c"; nearly always empty.
  std::string_view file_of(const FunctionUse& function) const;

 private:
  void unfold_equal_names(std::span<const FunctionUse> functions, const Naming& naming,
                          const Workers& workers);
  void label_closures(std::span<const FunctionUse> closures);
  void label_with_files(std::span<const FunctionUse> namesakes, bool reads_debug_info);

  HashMap<std::string_view, std::string> spellings_;
  HashMap<FunctionUse, std::string> files_;
};

// Whether `file` is what a report may put after the function's name.
bool is_defined_in(const FunctionUse& function, std::string_view file);

// Equal for the inlined copies of one function, and different for those of static functions with its name.
uint64_t namesake_number(const FunctionUse& inlined);

}  // namespace perfsift::profile
