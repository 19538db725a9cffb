#pragma once

// An architecture is a name and up to five capabilities. Each is of use without those after it, so a port
// can grow one at a time, and whatever needs a missing one says so.
//
// To add one, make a folder in arch/ whose plugin() returns an Arch, and name the folder in
// arch/registry.cpp. A plugin is shared between threads and runs on any host.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/boot.h"
#include "isa/instruction.h"
#include "isa/linkage.h"

namespace perfsift::isa {

struct CallingConvention;
class Semantics;
struct StackConvention;

struct Arch {
  // What `uname -m` prints, then other names that recordings use.
  std::span<const std::string_view> names;
  uint16_t elf_machine = 0;  // EM_*
  uint8_t address_size = 8;
  // Where one ELF machine has several ABIs: whether a file has this one.
  bool (*accepts)(const elf::File& file) = nullptr;
  // That of the 32-bit processes which its kernel runs too.
  const Arch* compat = nullptr;

  uint32_t cache_line_size = 64;  // for recordings that do not say
  // Its PMUs refuse a precision that they cannot give. Others accept it, and skid as usual.
  bool honours_precise_ip = false;
  // How the names start of the PMUs that follow one instruction through the pipeline.
  std::span<const std::string_view> precise_pmus;

  // The capabilities. Any may be null.
  const Linkage* linkage = nullptr;            // names of call stubs, and kernel modules
  const StackConvention* unwinding = nullptr;  // DWARF stacks, true chains and names of registers
  const Disassembler* disassembly = nullptr;   // annotation and skid
  const Semantics* effects = nullptr;          // data types; it needs the two before it
  const BootFormat* boot = nullptr;            // the kernel's code without a vmlinux

  std::string_view name() const { return names.front(); }
  // The architecture of a sample's registers, by its PERF_SAMPLE_REGS_ABI_*. Null if there is none.
  const Arch* for_register_abi(uint64_t abi) const {
    return abi == 0 ? nullptr : abi * 4 == address_size ? this : abi == 1 ? compat : nullptr;
  }
  // It must have `unwinding`.
  const StackConvention& stack_convention() const { return *unwinding; }
  // It must have `effects`.
  const CallingConvention& calling_convention() const;
};

enum class Capability : uint8_t { Linkage, Unwinding, Disassembly, Effects };

// `arch` may be null, and then has none.
bool has(const Arch* arch, Capability capability);
// "perfsift has no disassembler for ELF machine 40". `machine` says what to call an `arch` that is null.
std::string describe_lack(const Arch* arch, Capability capability, std::string_view machine);
std::string describe_lack(const Arch* arch, Capability capability, const elf::File& file);

// Null for a machine without a plugin. The target perfsift_arch defines these.
const Arch* find_arch(const elf::File& file);
const Arch* find_arch(uint16_t elf_machine);
const Arch* find_arch(std::string_view uname_machine);
std::vector<const Arch*> all_arches();

}  // namespace perfsift::isa
