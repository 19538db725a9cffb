#include "arch/x86_32/plugin.h"

#include <elf.h>

namespace perfsift::arch::x86_32 {

const isa::Arch& plugin() {
  static constexpr std::string_view names[] = {"i686", "i586", "i486", "i386", "x86"};
  static const isa::Arch arch{
      .names = names, .elf_machine = EM_386, .address_size = 4, .honours_precise_ip = true};
  return arch;
}

}  // namespace perfsift::arch::x86_32
