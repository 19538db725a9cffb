#include "arch/s390x/plugin.h"

#include <elf.h>

#include <array>

namespace perfsift::arch::s390x {

uint16_t Plugin::elf_machine() const { return EM_S390; }

std::span<const std::string_view> Plugin::names() const {
  static constexpr auto all = std::to_array<std::string_view>({"s390x", "s390"});
  return all;
}

const isa::Arch& plugin() {
  static const Plugin instance;
  return instance;
}

}  // namespace perfsift::arch::s390x
