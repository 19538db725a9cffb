#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "isa/context.h"

namespace perfsift::isa {

enum class Flow : uint8_t {
  Next,
  Jump,  // indirect unless the target's kind is Code
  Call,  // likewise
  Return,
  Trap,  // never goes on: an instruction made to fault
  Data,  // no instruction, but a part of a table that the function's symbol covers
};

enum class TargetKind : uint8_t {
  None,
  Code,          // a direct jump or call goes there
  Address,       // computed, and not accessed
  Memory,        // read or written, also by an indirect jump or call
  Page,          // the page of an address whose low bits were not found
  Immediate,     // a constant that is an address only in code linked for a fixed place
  Displacement,  // likewise, added to registers
};

// What is cheap to know of an instruction. Its text is made apart, by a Printer.
struct Instruction {
  ElfAddress address;
  ElfAddress target;
  uint8_t size = 0;
  Flow flow = Flow::Next;
  TargetKind target_kind = TargetKind::None;
  uint8_t access_size = 0;   // bytes at a Memory target; 0 if unknown
  bool conditional = false;  // a Jump or Return that may go on to the next instruction
  bool padding = false;      // does nothing, and is there to take up room
  // It only forms the page, or the high bits, of an address. If a later instruction completes that address,
  // the target and its kind are that one's.
  bool page_only = false;
  // A call or jump enters its function this far in, past the code that sets the global pointer.
  uint8_t entry_offset = 0;

  // Where the function starts that a direct call leads to.
  ElfAddress callee() const { return target - entry_offset; }
  ElfAddress end() const { return address + size; }
  bool has_certain_target() const {
    return target_kind != TargetKind::None && target_kind != TargetKind::Immediate &&
           target_kind != TargetKind::Displacement;
  }
  bool is_direct_jump() const { return flow == Flow::Jump && target_kind == TargetKind::Code; }
  bool falls_through() const { return flow == Flow::Next || flow == Flow::Call || conditional; }
};

// The index of the one that starts at `address`, among instructions in address order.
inline std::optional<size_t> index_at(std::span<const Instruction> instructions, ElfAddress address) {
  const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
  if (found == instructions.end() || found->address != address) return std::nullopt;
  return static_cast<size_t>(found - instructions.begin());
}

// An architecture with one syntax ignores this.
enum class Syntax : uint8_t { Default, Intel };

struct InstructionText {
  std::string mnemonic;  // with its prefixes
  std::string operands;
  size_t name_begin = 0;  // the part of `operands` that names the target
  size_t name_size = 0;

  void clear() {
    mnemonic.clear();
    operands.clear();
    name_begin = name_size = 0;
  }
  void add_name(std::string_view name) {
    name_begin = operands.size();
    name_size = name.size();
    operands += name;
  }
};

// Spells instructions as objdump does. For one thread at a time.
class Printer {
 public:
  virtual ~Printer() = default;

  // Fills `text`, which is clear, from the instruction's own `bytes`. A `name` that is not empty takes the
  // place of whatever spells the target. False if the bytes are no instruction that it knows.
  virtual bool print(const Instruction& instruction, Bytes bytes, std::string_view name,
                     InstructionText& text) = 0;
};

class Disassembler {
 public:
  virtual ~Disassembler() = default;

  // Instructions that cover all of `code`, which starts with one. Unknown ones get the length that their
  // encoding implies, so that those after them do not shift. Addresses that several instructions form
  // together are followed within `code`, so give it a whole function.
  virtual std::vector<Instruction> decode(Bytes code, ElfAddress address, const Context& context) const = 0;
  // Throws Error if the library behind it cannot be loaded.
  virtual std::unique_ptr<Printer> make_printer(Syntax syntax) const = 0;
  // Every instruction's address is a multiple of this.
  virtual unsigned instruction_alignment() const = 0;
};

}  // namespace perfsift::isa
