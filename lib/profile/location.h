#pragma once

#include <string>
#include <vector>

#include "base/hash.h"
#include "dwarf/debug_info.h"
#include "perfdata/format.h"
#include "profile/map_tree.h"
#include "symbols/binary.h"

namespace perfsift::profile {

using perfdata::CpuMode;
using LocationId = Id<struct Location>;

// A place in a binary, the same in every process that maps it.
struct Location {
  enum class Role : uint8_t {
    Exact,
    ReturnAddress,  // it stands for the call that ends just before it
    InFunction,     // the start of a function, which stands for whichever of its calls was made
    InBinary,       // any of its addresses, for a view that tells no functions apart
    CutMark,        // no place: it stands for frames that are missing, mostly the outermost
    NoStack,        // no place: the only frame of time that no sample speaks for
    // Only where samples were moved to the instruction before:
    Returned,  // a call, whose callee had just returned
    Entered,   // the sampled instruction, since the one before is not known
  };

  const symbols::Binary* binary = nullptr;  // null where nothing was mapped
  FileOffset offset;                        // without a binary, the run-time address
  CpuMode mode = CpuMode::Unknown;
  Role role = Role::Exact;
  uint32_t jit_lines = 0;  // a packed symbols::JitLines, where a JIT put other code here later

  bool operator==(const Location&) const = default;
};
inline size_t hash_value(const Location& location) {
  return hash_mix(reinterpret_cast<uintptr_t>(location.binary) << 20 | static_cast<size_t>(location.role),
                  location.offset.value + location.jit_lines);
}

// What `address` stood for in `mapping` at `time`.
Location location_in(const Mapping& mapping, RuntimeAddress address, CpuMode mode, Location::Role role,
                     uint64_t time);
// Whether a JIT compiler made it, which may have compiled the same method to other places too.
bool is_jit_code(const Location& location);

// What a location's binary says about it.
struct Place {
  // Inside the instruction: for a return address, inside the call. Empty if the binary is not at hand.
  std::optional<ElfAddress> address;
  const symbols::Symbol* symbol = nullptr;
  uint64_t symbol_offset = 0;  // of the location as it was recorded
};
Place find_place(const Location& location);
// A recovered function has bounds, but no name to speak of.
inline bool has_name(const Place& place) {
  return place.symbol != nullptr && place.symbol->kind != symbols::SymbolKind::Recovered;
}

// The functions that were inlined at `place`, innermost first, then the one that holds them. Empty
// without debug information.
std::vector<dwarf::SourceFrame> source_frames(const Location& location, const Place& place);
dwarf::SourceLine source_line(const Location& location, const Place& place);

// Whether its code is at hand and a plugin can decode it.
bool can_be_annotated(const Location& location, const Place& place);

// Whether it is the core kernel, whose symbols are at hand and whose code is not.
bool is_kernel_with_only_names(const symbols::Binary* binary);

// The letter in "[k]".
char letter_of(CpuMode mode);
// "kernel", "user" and so on.
std::string_view name_of(CpuMode mode);
// The short name of the binary, or "[unknown]".
std::string_view binary_name(const Location& location);
// Its recorded path, or "[unknown]".
std::string_view binary_path(const Location& location);
// In hex; empty if unknown.
std::string binary_build_id(const Location& location);
// Where the location ran, if that is the same in every process: all but files, JIT dumps and the vDSO.
std::optional<RuntimeAddress> fixed_address(const Location& location);

// Its fixed address, or else its offset: what stands for a location that has no symbol.
uint64_t nameless_address(const Location& location);
constexpr std::string_view cut_mark_label = "[truncated]";
// What a location that is no place is called; empty for all others.
std::string_view mark_label(const Location& location);
// That label, or the number as 0x0000000000001234.
std::string nameless_label(const Location& location);

}  // namespace perfsift::profile
