#pragma once

// An instruction of 32 bits has no room for an address. So one puts the high bits in a register, and an
// addition, a load or a store supplies the low bits, perhaps much later and beyond jumps.

#include <optional>

#include "isa/effects.h"

namespace perfsift::arch {

struct LowHalf {
  isa::Register base = isa::no_register;
  int64_t offset = 0;
  isa::TargetKind kind = isa::TargetKind::Address;
  uint8_t access_size = 0;
};

struct PairingRules {
  const isa::Semantics& semantics;
  uint32_t caller_saved = 0;                              // a bit for each register
  std::optional<LowHalf> (*low_half)(Bytes instruction);  // if it could be one
};

// The high halves come marked as page_only, with their value as the target and no kind. This gives both
// halves the whole address as their target. A high half that nothing completes gets the kind Page, unless it
// has the kind Immediate to say that it is a constant; then its sums are Immediate too.
void pair_addresses(const PairingRules& rules, Bytes code, std::span<isa::Instruction> instructions);

}  // namespace perfsift::arch
