#pragma once

// What the 32-bit and the 64-bit plugin share. The instruction set is one, and a mode settles the rest.

#include "base/function_ref.h"
#include "isa/arch.h"
#include "isa/effects.h"

namespace perfsift::arch::x86 {

enum class Mode : uint8_t { Bits32, Bits64 };

// Each instruction is decoded on its own.
class Disassembler : public isa::Disassembler {
 public:
  explicit Disassembler(Mode mode) : mode_(mode) {}

  std::vector<isa::Instruction> decode(Bytes code, ElfAddress address,
                                       const isa::Context& context) const override;
  std::unique_ptr<isa::Printer> make_printer(isa::Syntax syntax) const override;
  unsigned instruction_alignment() const override { return 1; }

 private:
  Mode mode_;
};

// The DWARF numbers of the registers that effects follow, which differ between the modes.
struct RegisterNumbers {
  std::array<isa::Register, 16> general;  // in the order of their encodings: ax, cx, dx, bx, sp, bp, si, di
  isa::Register first_vector = 0;

  constexpr isa::Register ax() const { return general[0]; }
  constexpr isa::Register dx() const { return general[2]; }
  constexpr isa::Register sp() const { return general[4]; }
  constexpr isa::Register bp() const { return general[5]; }
  constexpr isa::Register count() const { return static_cast<isa::Register>(first_vector + 8); }
};

constexpr RegisterNumbers numbers_in(Mode mode) {
  return mode == Mode::Bits64 ? RegisterNumbers{{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}, 17}
                              : RegisterNumbers{{0, 1, 2, 3, 4, 5, 6, 7}, 21};
}

class Semantics final : public isa::Semantics {
 public:
  Semantics(Mode mode, const isa::CallingConvention& convention) : mode_(mode), convention_(convention) {}

  isa::Effects of(const isa::Instruction& instruction, Bytes bytes) const override;
  const isa::CallingConvention& calling_convention() const override { return convention_; }

 private:
  Mode mode_;
  const isa::CallingConvention& convention_;
};

// For isa::StackConvention.
std::optional<int32_t> direct_call_distance(Bytes code);
bool ends_in_call(Bytes code);
// xor %ebp,%ebp in both encodings.
constexpr std::string_view frame_pointer_resets[] = {"\x31\xed", "\x33\xed"};

// Matches the instructions of a PLT stub, one after the other.
class StubReader {
 public:
  explicit StubReader(Bytes code) : code_(code) {}

  // Steps over an instruction, if it comes next.
  bool take(std::string_view opcode, size_t operand_size);
  size_t taken() const { return taken_; }
  // The four bytes that end the last one.
  int32_t operand() const { return load<int32_t>(&code_[taken_ - 4], std::endian::little); }

 private:
  Bytes code_;
  size_t taken_ = 0;
};

// Stubs start on a multiple of 8, and have at most 16 bytes.
std::vector<isa::PltStub> find_stubs(Bytes section, ElfAddress address,
                                     FunctionRef<std::optional<isa::PltStub>(StubReader, ElfAddress)> match);

}  // namespace perfsift::arch::x86
