#pragma once

#include <optional>
#include <vector>

#include "isa/instruction.h"
#include "symbols/binary.h"

namespace perfsift::disasm {

struct Extent {
  ElfAddress start;
  uint64_t size = 0;

  ElfAddress end() const { return start + size; }
  bool holds(ElfAddress address) const { return address - start < size; }
};

inline Extent extent_of(const symbols::Symbol& symbol) { return {symbol.start, symbol.size}; }

// Whether the binary's bytes are at hand and a plugin can disassemble them.
bool has_code(const symbols::Binary& binary);

// The decoded instructions of a function, or of any extent that starts with one.
class Function {
 public:
  // Covers as much of `extent` as the binary stores, which may be nothing.
  Function(const symbols::Binary& binary, Extent extent);

  const symbols::Binary& binary() const { return *binary_; }
  Extent extent() const { return {start_, code_.size()}; }
  std::span<const isa::Instruction> instructions() const { return instructions_; }
  size_t size() const { return instructions_.size(); }
  const isa::Instruction& operator[](size_t index) const { return instructions_[index]; }
  Bytes bytes(size_t index) const {
    return code_.subspan(instructions_[index].address - start_, instructions_[index].size);
  }

  // The instruction that `address` lies in.
  std::optional<size_t> index_at(ElfAddress address) const;
  // Where a direct jump lands, if that is in this function.
  std::optional<size_t> jump_target(size_t index) const;
  // By a direct jump from this function; the cases of a jump table are not known.
  bool is_jump_target(size_t index) const { return is_jump_target_[index]; }

 private:
  // Finds the instruction at an address without a search. There is one for each 64 bytes of code.
  struct StartBitmap {
    uint64_t starts = 0;  // a bit for each byte that starts an instruction
    size_t count = 0;     // of the instructions up to its end
  };

  const symbols::Binary* binary_;
  ElfAddress start_;
  Bytes code_;
  std::vector<isa::Instruction> instructions_;
  std::vector<StartBitmap> start_bitmaps_;
  std::vector<bool> is_jump_target_;
};

}  // namespace perfsift::disasm
