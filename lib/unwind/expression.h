#pragma once

#include "base/function_ref.h"
#include "dwarf/call_frames.h"
#include "unwind/word.h"

namespace perfsift::unwind {

// What an expression may ask of its frame. An unknown answer ends the evaluation.
struct ExpressionInputs {
  Word cfa;
  FunctionRef<Word(uint32_t dwarf_number)> read_register;
  FunctionRef<Word(uint64_t address, unsigned size)> read_memory;
  unsigned word_size = 8;
};

// Runs a DWARF expression of a call-frame rule. Unknown if it is invalid, lacks an input or runs too long.
Word evaluate(std::span<const dwarf::Operation> expression, const ExpressionInputs& inputs);

}  // namespace perfsift::unwind
