#pragma once

#include <array>
#include <vector>

#include "isa/instruction.h"

namespace perfsift::arch::x86 {

// An isa::Instruction without its address, and with the place of its target for the target itself.
struct Form {
  uint8_t size = 0;
  isa::Flow flow = isa::Flow::Next;
  isa::TargetKind target_kind = isa::TargetKind::None;
  uint8_t access_size = 0;
  bool conditional = false;
  bool padding = false;
  uint8_t field_offset = 0;
  uint8_t field_size = 0;
  bool is_signed = false;
  bool is_relative = false;

  isa::Instruction at(ElfAddress address, Bytes code) const;
  bool operator==(const Form&) const = default;
};

// Remembers forms by their heads, the bytes before any displacement and immediate. Programs repeat a few
// thousand heads, and finding one here is several times quicker than Zydis.
class KnownForms {
 public:
  // Null unless `code` starts with a whole instruction whose head is known.
  const Form* find(Bytes code) const;
  void add(Bytes head, const Form& form);

 private:
  // For each next byte: 0, the number of another node, or `leaf` plus the number of a form.
  using Node = std::array<uint16_t, 256>;
  static constexpr uint16_t leaf = 0x8000;

  std::vector<Node> nodes_{Node{}};
  std::vector<Form> forms_;
};

}  // namespace perfsift::arch::x86
