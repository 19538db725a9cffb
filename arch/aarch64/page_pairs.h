#pragma once

#include "isa/effects.h"

namespace perfsift::arch::aarch64 {

// `adrp` puts a page in a register, and an `add`, load or store supplies the low 12 bits, perhaps much later
// and beyond jumps. This gives both instructions the whole address as their target.
void pair_pages(const isa::Semantics& semantics, Bytes code, std::span<isa::Instruction> instructions);

}  // namespace perfsift::arch::aarch64
