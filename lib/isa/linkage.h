#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "isa/context.h"

namespace perfsift::isa {

struct PltStub {
  ElfAddress start;
  uint32_t size = 0;
  // The GOT slot that it jumps through. The lazy half of a split stub (.plt beside .plt.sec) has none,
  // and gives the index of its entry in .rela.plt instead.
  std::optional<ElfAddress> slot;
  uint32_t relocation_index = 0;
};

// Gives each of `stubs`, which are in address order, the bytes up to the next or to `end`, within `limit`.
void set_stub_sizes(std::span<PltStub> stubs, ElfAddress end, uint32_t limit);

enum class RelocationKind : uint8_t {
  Other,
  Irelative,   // what the ifunc resolver at the addend returns
  Relative,    // the addend, as an ElfAddress
  TlsOffset,   // a thread-local's distance from the thread pointer
  Absolute,    // symbol + addend
  PcRelative,  // symbol + addend - place
};

struct RelocationType {
  RelocationKind kind = RelocationKind::Other;
  uint8_t width = 0;  // Absolute, PcRelative: bytes stored
  uint8_t shift = 0;  // Absolute, PcRelative: low bits dropped before storing
};

// A relocation of a kernel module, ready to apply.
struct Fixup {
  uint32_t type = 0;
  std::span<uint8_t> bytes;  // from the place to the end of its section
  ElfAddress place;
  uint64_t value = 0;  // symbol + addend
  std::endian order = std::endian::little;
  // The value of the relocation whose place is `value`. The low half of an address may name the high half so.
  std::optional<uint64_t> paired_value;
};

// This runs for every binary with samples, so it matches bytes and starts no disassembler.
class Linkage {
 public:
  virtual ~Linkage() = default;

  // The address that the binary's code keeps in a register to reach its data from, if the ABI has one.
  virtual std::optional<ElfAddress> global_pointer(const elf::File& /*file*/) const { return std::nullopt; }
  // The stubs in a section such as .plt, .plt.sec, .plt.got or .iplt, in order, without its header.
  virtual std::vector<PltStub> plt_stubs(Bytes code, ElfAddress address, const Context& context) const = 0;
  // Where linkers put the stubs between the functions, the bytes of the longest, and otherwise 0. Then
  // plt_stubs() is given any code, at an address that is a multiple of this.
  virtual unsigned longest_stub_among_functions() const { return 0; }

  virtual RelocationType relocation_type(uint32_t type) const = 0;
  // Does nothing if the type is unknown or the bytes are too few. This version stores Absolute and
  // PcRelative values; override it for types that patch a part of an instruction.
  virtual void apply(const Fixup& fixup) const;
};

}  // namespace perfsift::isa
