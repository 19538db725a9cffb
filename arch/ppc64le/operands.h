#pragma once

#include "arch/opcode_table.h"

namespace perfsift::arch::ppc64le {

// The names that opcodes.cpp uses.
std::span<const Operand> operands();

}  // namespace perfsift::arch::ppc64le
