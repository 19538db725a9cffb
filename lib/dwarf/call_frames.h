#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "elf/file.h"

namespace perfsift::dwarf {

// One step of a DWARF expression.
struct Operation {
  uint8_t code = 0;  // DW_OP_*
  uint64_t first = 0;
  uint64_t second = 0;
  uint64_t offset = 0;  // in the expression's bytes, which is what branches count
};

// How to get a value of the caller's frame. The CFA is the canonical frame address.
struct ValueRule {
  enum class Kind : uint8_t {
    Undefined,
    Unchanged,
    SavedAtCfa,         // in memory at CFA + offset
    CfaPlus,            // CFA + offset itself
    RegisterPlus,       // `base` + offset
    SavedAtExpression,  // in memory at the address that `expression` gives
    Expression,
  };
  Kind kind = Kind::Undefined;
  uint32_t base = 0;  // a DWARF register number
  int64_t offset = 0;
  std::vector<Operation> expression;
};

// The rules in force at one instruction.
struct FrameRules {
  ValueRule cfa;  // RegisterPlus or Expression
  ValueRule return_address;
  uint32_t return_register = 0;
  std::vector<ValueRule> registers;  // those asked for, in that order
  bool is_signal_frame = false;
};

// The call-frame information of one binary: .eh_frame, then .debug_frame. For one thread at a time.
class CallFrames {
 public:
  // Either file may be null; both must outlive this. The debug file is asked for only where the image has
  // no rules, because finding it takes time.
  CallFrames(const elf::File* image, std::function<const elf::File*()> debug_file);
  ~CallFrames();

  // Empty where no rules cover `address`. `registers` are DWARF register numbers.
  std::optional<FrameRules> rules_at(ElfAddress address, std::span<const uint32_t> registers = {});

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace perfsift::dwarf
