#pragma once

#include <string>

#include "arch/x86/decoder.h"
#include "isa/instruction.h"

namespace perfsift::arch::x86 {

using Operands = std::span<const ZydisDecodedOperand>;

// Appends the prefixes and the mnemonic as objdump spells them. Returns the operands that are left to
// print, since some mnemonics take in their last one.
Operands append_mnemonic(std::string& out, const Decoder& decoder, Operands operands, isa::Syntax syntax);

}  // namespace perfsift::arch::x86
