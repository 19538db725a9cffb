#pragma once

#include <vector>

#include "base/lazy.h"
#include "elf/relocations.h"
#include "isa/instruction.h"
#include "symbols/binary.h"

namespace perfsift::disasm {

// What lies at an instruction's target.
struct Reference {
  enum class Kind : uint8_t {
    None,
    Code,      // `offset` bytes into a function or PLT stub
    Data,      // `offset` bytes into a variable
    GotSlot,   // the slot that leads to `name` plus `offset`
    String,    // `bytes` are its text
    Constant,  // `bytes` are what the instruction reads, from read-only data with no symbol
    Section,   // all that is known is that it lies `offset` bytes into the section `name`
  };

  Kind kind = Kind::None;
  std::string_view name;  // before demangling
  uint64_t offset = 0;
  Bytes bytes;
  const symbols::Symbol* symbol = nullptr;  // what `name` names, if this binary has it
};

// Names the targets of one binary's instructions. Safe to share between threads.
class References {
 public:
  // has_code(binary) must hold.
  explicit References(const symbols::Binary& binary);

  Reference resolve(const isa::Instruction& instruction) const;
  // The name and offset of the variable at `offset` in the binary's thread-local block.
  Reference thread_local_reference(uint64_t offset) const;

 private:
  bool holds_address(const isa::Instruction& instruction) const;
  Reference symbol_reference(ElfAddress address) const;
  Reference slot_reference(const isa::Instruction& instruction) const;
  Reference literal_reference(const isa::Instruction& instruction, const elf::Section& section) const;

  const symbols::Binary& binary_;
  const elf::File& image_;
  Lazy<std::vector<elf::Relocation>> slot_relocations_;
  Lazy<std::vector<elf::Relocation>> code_relocations_;
  Lazy<std::vector<elf::Symbol>> thread_locals_;
};

}  // namespace perfsift::disasm
