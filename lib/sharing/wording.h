// The names and sentences that text and JSON have in common.
#pragma once

#include "sharing/findings.h"

namespace perfsift::sharing {

// The instructions of one function on one source line.
struct CodeLine {
  std::string function;
  std::string_view binary;
  std::string_view file;  // empty without debug information
  uint32_t line = 0;
  uint64_t samples = 0;
};

class Wording {
 public:
  Wording(const Findings& findings, const profile::Naming& naming)
      : line_size_(findings.line_size), speller_(naming) {}

  std::string line(const Finding& finding);
  // Both are empty where there is none.
  std::string variable(const Slot& slot);
  std::string type(const Slot& slot) const;
  // "struct queue +8 (produced) in queue+0x8"
  std::string data(const Slot& slot);
  // Most samples first.
  std::vector<CodeLine> code(const Slot& slot);
  std::string source(const CodeLine& code) const;
  // Whole sentences.
  std::string cure(const Finding& finding);

 private:
  // A phrase, or nothing if the user cannot part them.
  std::string how_to_part(const Slot& earlier, const Slot& later);
  std::string cure_false_sharing(const Finding& finding);

  uint32_t line_size_;
  profile::Speller speller_;
};

}  // namespace perfsift::sharing
