#pragma once

#include <optional>

#include "base/function_ref.h"
#include "dwarf/call_frames.h"

namespace perfsift::unwind {

// What an expression may ask of its frame. An empty answer ends the evaluation.
struct ExpressionInputs {
  std::optional<uint64_t> cfa;
  FunctionRef<std::optional<uint64_t>(uint32_t dwarf_number)> read_register;
  FunctionRef<std::optional<uint64_t>(uint64_t address, unsigned size)> read_memory;
};

// Runs a DWARF expression of a call-frame rule. Empty if it is invalid, lacks an input or runs too long.
std::optional<uint64_t> evaluate(std::span<const dwarf::Operation> expression,
                                 const ExpressionInputs& inputs);

}  // namespace perfsift::unwind
