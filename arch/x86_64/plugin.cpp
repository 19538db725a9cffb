#include "arch/x86_64/plugin.h"

#include <elf.h>

#include <array>

namespace perfsift::arch::x86_64 {

uint16_t Plugin::elf_machine() const { return EM_X86_64; }

std::span<const std::string_view> Plugin::names() const {
  static constexpr auto all = std::to_array<std::string_view>({"x86_64", "amd64"});
  return all;
}

const isa::Arch& plugin() {
  static const Plugin instance;
  return instance;
}

}  // namespace perfsift::arch::x86_64
