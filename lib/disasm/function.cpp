#include "disasm/function.h"

#include <algorithm>
#include <bit>

#include "elf/file.h"
#include "isa/arch.h"
#include "symbols/jit_dump.h"

namespace perfsift::disasm {
namespace {

// In a dump, a function has other neighbours than it had in memory.
void retarget(std::span<isa::Instruction> instructions, const symbols::JitDump& dump) {
  for (isa::Instruction& instruction : instructions) {
    if (!instruction.has_certain_target()) continue;
    const symbols::JitDump::Target target = dump.true_target(instruction.address, instruction.target);
    instruction.target = target.address;
    if (!target.is_usable) instruction.target_kind = isa::TargetKind::None;
  }
}

}  // namespace

bool has_code(const symbols::Binary& binary) {
  return binary.image() != nullptr && has(binary.arch(), isa::Capability::Disassembly);
}

Function::Function(const symbols::Binary& binary, Extent extent) : binary_(&binary), start_(extent.start) {
  if (!has_code(binary)) return;
  const Bytes stored = binary.image()->bytes_at(start_);
  code_ = stored.first(std::min<uint64_t>({stored.size(), extent.size, UINT64_MAX - start_.value}));
  instructions_ = binary.arch()->disassembly->decode(code_, start_, binary.code_context());
  if (const symbols::JitDump* dump = binary.jit_dump()) retarget(instructions_, *dump);
  start_bitmaps_.resize(code_.size() / 64 + 1);
  for (const isa::Instruction& instruction : instructions_) {
    const uint64_t offset = instruction.address - start_;
    start_bitmaps_[offset / 64].starts |= uint64_t{1} << offset % 64;
  }
  for (size_t count = 0; StartBitmap & bitmap : start_bitmaps_)
    bitmap.count = count += std::popcount(bitmap.starts);
  is_jump_target_.resize(size());
  for (size_t index = 0; index < size(); ++index)
    if (const auto target = jump_target(index)) is_jump_target_[*target] = true;
}

std::optional<size_t> Function::index_at(ElfAddress address) const {
  if (!extent().holds(address)) return std::nullopt;
  const uint64_t offset = address - start_;
  const StartBitmap& bitmap = start_bitmaps_[offset / 64];
  return bitmap.count - 1 - std::popcount(bitmap.starts >> offset % 64 >> 1);
}

std::optional<size_t> Function::jump_target(size_t index) const {
  const isa::Instruction& instruction = instructions_[index];
  return instruction.is_direct_jump() ? index_at(instruction.target) : std::nullopt;
}

}  // namespace perfsift::disasm
