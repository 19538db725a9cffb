#pragma once

#include "isa/instruction.h"

namespace perfsift::arch::s390x {

// Prints the common instructions that capstone 4 lacks or spells its own way, up to their relative
// operand. False for all others. `bytes` have the length that their first implies.
bool print_supplement(Bytes bytes, isa::InstructionText& text);

}  // namespace perfsift::arch::s390x
