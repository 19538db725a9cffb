#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/address.h"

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
};

}  // namespace perfsift::isa
