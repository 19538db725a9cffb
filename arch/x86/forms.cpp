#include "arch/x86/forms.h"

#include <algorithm>

namespace perfsift::arch::x86 {

isa::Instruction Form::at(ElfAddress address, Bytes code) const {
  ElfAddress target = is_relative ? address + size : ElfAddress();
  const uint8_t* field = &code[field_offset];
  constexpr std::endian order = std::endian::little;
  switch (field_size) {
    case 1: target = target + load<int8_t>(field, order); break;
    case 2: target = target + load<int16_t>(field, order); break;
    case 4:
      target =
          target + (is_signed ? int64_t{load<int32_t>(field, order)} : int64_t{load<uint32_t>(field, order)});
      break;
    case 8: target = target + load<uint64_t>(field, order); break;
    default: break;
  }
  return {address, target, size, flow, target_kind, access_size, conditional, padding};
}

const Form* KnownForms::find(Bytes code) const {
  uint16_t next = 0;
  for (const uint8_t byte : code) {
    next = nodes_[next][byte];
    if (next == 0) break;
    if (next >= leaf) return forms_[next - leaf].size <= code.size() ? &forms_[next - leaf] : nullptr;
  }
  return nullptr;
}

void KnownForms::add(Bytes head, const Form& form) {
  constexpr size_t longest_head = 6;
  constexpr size_t most_entries = 2048;
  if (head.size() > longest_head || std::max(nodes_.size(), forms_.size()) >= most_entries) return;
  uint16_t node = 0;
  for (const uint8_t byte : head.first(head.size() - 1)) {
    if (nodes_[node][byte] == 0) {
      nodes_[node][byte] = static_cast<uint16_t>(nodes_.size());
      nodes_.emplace_back();
    }
    node = nodes_[node][byte];
    if (node >= leaf) return;
  }
  const auto number = static_cast<size_t>(std::ranges::find(forms_, form) - forms_.begin());
  if (number == forms_.size()) forms_.push_back(form);
  nodes_[node][head.back()] = static_cast<uint16_t>(leaf + number);
}

}  // namespace perfsift::arch::x86
