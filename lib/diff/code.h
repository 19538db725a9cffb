#pragma once

// Compares two versions of a function, instruction by instruction.

#include "annotate/stable_lines.h"
#include "diff/matching.h"

namespace perfsift::diff {

// The functions of one run that answer to a name.
struct RunCode {
  struct Function {
    std::string name;
    std::vector<annotate::StableLine> lines;
  };

  std::vector<std::string> events;  // what each column of costs measures
  std::vector<Function> functions;
};

// `profile` has symbols, and stacks if the options ask for children costs. Throws Error if there is no such
// function, or its code is not at hand.
RunCode code_of(const profile::Profile& profile, const std::string& symbol, const Options& options,
                isa::Syntax syntax);

// The two names of "OLD=NEW"; nothing for one name, which may be "operator==".
std::optional<std::pair<std::string, std::string>> split_rename(std::string_view typed);

struct CodeLine {
  enum class Kind : uint8_t { Same, Removed, Added };

  Kind kind = Kind::Same;
  uint32_t label = 0;  // of a jump target; one numbering serves both versions
  std::string text;
  double before = 0;  // the mean cost in a run
  double after = 0;
};

struct CodeChange {
  size_t count(CodeLine::Kind kind) const;
  bool is_unchanged() const { return count(CodeLine::Kind::Same) == lines.size(); }

  std::string function;
  std::vector<CodeLine> lines;
};

// `runs` are all that were given to match(). With the costs of the matching's first event. Throws Error if
// the runs of one side differ in the code.
std::vector<CodeChange> compare_code(std::span<const RunCode> runs, const Matching& matching,
                                     const Options& options);

}  // namespace perfsift::diff
