#include "arch/aarch64/plugin.h"

#include <elf.h>

#include <array>

namespace perfsift::arch::aarch64 {

uint16_t Plugin::elf_machine() const { return EM_AARCH64; }

std::span<const std::string_view> Plugin::names() const {
  static constexpr auto all = std::to_array<std::string_view>({"aarch64", "arm64"});
  return all;
}

const isa::Arch& plugin() {
  static const Plugin instance;
  return instance;
}

}  // namespace perfsift::arch::aarch64
