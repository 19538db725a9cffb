#pragma once

// To add an architecture, make a folder in arch/ with a class that implements everything below, and name
// the folder in arch/registry.cpp. A plugin is shared between threads and runs on any host.

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/function_ref.h"
#include "isa/boot.h"
#include "isa/instruction.h"
#include "isa/linkage.h"

namespace perfsift::isa {

struct CallingConvention;
struct Effects;
struct StackConvention;

class Arch {
 public:
  virtual ~Arch() = default;

  // 1. Identity.
  virtual uint16_t elf_machine() const = 0;  // EM_*
  // What `uname -m` prints, then other names that recordings use.
  virtual std::span<const std::string_view> names() const = 0;

  // 2. Linking. These run for every binary with samples, so they match bytes and start no disassembler.
  // The stubs in a section such as .plt, .plt.sec, .plt.got or .iplt, in order, without its header.
  virtual std::vector<PltStub> plt_stubs(Bytes section, ElfAddress address) const = 0;
  virtual RelocationType relocation_type(uint32_t type) const = 0;
  // Does nothing if the type is unknown or the bytes are too few. This version stores Absolute and
  // PcRelative values; override it for types that patch a part of an instruction.
  virtual void apply(const Fixup& fixup) const;

  // 3. Unwinding.
  virtual const StackConvention& stack_convention() const = 0;

  // 4. Disassembly.
  // Instructions that cover all of `code`, which starts with one. Unknown ones get the length that their
  // encoding implies, so that those after them do not shift. Addresses that several instructions form
  // together are followed within `code`, so give it a whole function.
  virtual std::vector<Instruction> decode(Bytes code, ElfAddress address) const = 0;
  // Throws Error if the disassembler cannot be loaded.
  virtual std::unique_ptr<Printer> make_printer(Syntax syntax) const = 0;
  // Every instruction's address is a multiple of this.
  virtual unsigned instruction_alignment() const = 0;

  // 5. Data types.
  // Of an instruction that decode() gave, with its own `bytes`. One that the plugin does not know must
  // clobber every register that it may write.
  virtual Effects effects(const Instruction& instruction, Bytes bytes) const = 0;
  virtual const CallingConvention& calling_convention() const = 0;
  // For recordings that do not say.
  virtual uint32_t cache_line_size() const { return 64; }

  // 6. Kernels.
  // Empty unless `image` is a boot image of this architecture. Only its headers are looked at.
  virtual std::optional<BootPayload> boot_payload(Bytes /*image*/) const { return std::nullopt; }
  // Does to the addresses within a kernel what its boot code does when it moves it by `shift`. `payload` is
  // unpacked, and an ELF file. False if that lacks what it takes.
  virtual bool move_kernel(Bytes /*payload*/, uint64_t /*shift*/,
                           FunctionRef<std::span<uint8_t>(ElfAddress)> /*memory_at*/) const {
    return true;
  }
};

// Null for a machine without a plugin. The target perfsift_arch defines these.
const Arch* find_arch(uint16_t elf_machine);
const Arch* find_arch(std::string_view uname_machine);
std::vector<const Arch*> all_arches();

}  // namespace perfsift::isa
