#include "isa/arch.h"

#include <fmt/format.h>

#include "elf/file.h"
#include "isa/effects.h"

namespace perfsift::isa {

const CallingConvention& Arch::calling_convention() const { return effects->calling_convention(); }

bool has(const Arch* arch, Capability capability) {
  if (arch == nullptr) return false;
  switch (capability) {
    case Capability::Linkage: return arch->linkage != nullptr;
    case Capability::Unwinding: return arch->unwinding != nullptr;
    case Capability::Disassembly: return arch->disassembly != nullptr;
    case Capability::Effects: return arch->effects != nullptr;
  }
  return false;
}

std::string describe_lack(const Arch* arch, Capability capability, std::string_view machine) {
  constexpr std::string_view parts[] = {"reader of call stubs", "unwinder", "disassembler",
                                        "model of instructions' effects"};
  return fmt::format("perfsift has no {} for {}", parts[static_cast<size_t>(capability)],
                     arch != nullptr ? arch->name() : machine);
}

std::string describe_lack(const Arch* arch, Capability capability, const elf::File& file) {
  return describe_lack(
      arch, capability,
      fmt::format("ELF machine {} ({}-bit, {}-endian)", file.machine(), 8 * file.address_size(),
                  file.byte_order() == std::endian::big ? "big" : "little"));
}

}  // namespace perfsift::isa
