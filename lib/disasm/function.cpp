#include "disasm/function.h"

#include <algorithm>

#include "elf/file.h"
#include "isa/arch.h"

namespace perfsift::disasm {

bool has_code(const symbols::Binary& binary) { return binary.image() != nullptr && binary.arch() != nullptr; }

Function::Function(const symbols::Binary& binary, Extent extent) : binary_(&binary), start_(extent.start) {
  if (!has_code(binary)) return;
  const Bytes stored = binary.image()->bytes_at(start_);
  code_ = stored.first(std::min<uint64_t>({stored.size(), extent.size, UINT64_MAX - start_.value}));
  instructions_ = binary.arch()->decode(code_, start_);
  is_jump_target_.resize(size());
  for (size_t index = 0; index < size(); ++index)
    if (const auto target = jump_target(index)) is_jump_target_[*target] = true;
}

std::optional<size_t> Function::index_at(ElfAddress address) const {
  if (!extent().holds(address)) return std::nullopt;
  return std::ranges::upper_bound(instructions_, address, {}, &isa::Instruction::address) -
         instructions_.begin() - 1;
}

std::optional<size_t> Function::jump_target(size_t index) const {
  const isa::Instruction& instruction = instructions_[index];
  return instruction.is_direct_jump() ? index_at(instruction.target) : std::nullopt;
}

}  // namespace perfsift::disasm
