#pragma once

// Different things that one report would show under one name. Each gets only as much more of its name as
// tells it from the others in that report, so the usual name stays wherever it is enough.

#include <span>
#include <string>

#include "base/hash.h"
#include "base/workers.h"
#include "profile/speller.h"

namespace perfsift::profile {

// Source files with one base name: "a/util.c" and "b/util.c".
class FileLabels {
 public:
  // The paths may repeat, and must outlive this.
  explicit FileLabels(std::span<const std::string_view> paths);

  std::string_view operator[](std::string_view path) const;

 private:
  HashMap<std::string_view, std::string> longer_;
};

// Overloads and instances of a template, which read the same once their lists are folded or dropped, and
// static functions of one binary that have one name.
class Homonyms {
 public:
  // The functions may repeat, and their binaries must outlive this. It holds for that `naming` only.
  Homonyms(std::span<const FunctionUse> functions, const Naming& naming, const Workers& workers);

  // Null if it needs no more than Speller does by itself.
  const std::string* spelling_of(std::string_view raw_name) const;
  // What tells it from other functions with its raw name, such as "util.c"; nearly always empty.
  std::string_view file_of(const FunctionUse& function) const;

 private:
  void unfold_equal_names(std::span<const FunctionUse> functions, const Naming& naming,
                          const Workers& workers);
  void label_with_files(std::span<const FunctionUse> namesakes);

  HashMap<std::string_view, std::string> spellings_;
  HashMap<FunctionUse, std::string> files_;
};

}  // namespace perfsift::profile
