#include "profile/location.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "isa/arch.h"
#include "symbols/jit_history.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"
#include "symbols/source_map.h"
#include "symbols/twins.h"

namespace perfsift::profile {
namespace {

using symbols::BinaryKind;

constexpr std::string_view unknown_binary = "[unknown]";

const symbols::SourceMap* source_map_at(const Location& location, const Place& place) {
  return place.address ? location.binary->source_map() : nullptr;
}

}  // namespace

Location location_in(const Mapping& mapping, RuntimeAddress address, CpuMode mode, Location::Role role,
                     uint64_t time) {
  Location location{mapping.binary, mapping.offset_of(address), mode, role};
  if (mapping.binary->identity().kind != BinaryKind::Jit) return location;
  if (const symbols::JitHistory* history = mapping.binary->jit_history())
    location.jit_lines =
        history->lines_at(ElfAddress(address.value) - (role == Location::Role::ReturnAddress ? 1 : 0), time)
            .pack();
  return location;
}

bool is_jit_code(const Location& location) {
  if (location.binary == nullptr) return false;
  const symbols::BinaryIdentity& identity = location.binary->identity();
  return identity.kind == BinaryKind::Jit || identity.kind == BinaryKind::JitDump ||
         symbols::is_jitted_file(identity.path);
}

Place find_place(const Location& location) {
  if (location.binary == nullptr) return {};
  const symbols::Binary& binary = *location.binary;
  const bool is_return = location.role == Location::Role::ReturnAddress;
  const std::optional<ElfAddress> inside = binary.elf_address(location.offset - (is_return ? 1 : 0));
  if (!inside) return {};
  const ElfAddress recorded = *inside + (is_return ? 1 : 0);
  const symbols::Symbol* symbol = binary.symbol_at(*inside, symbols::JitLines::unpack(location.jit_lines));
  if (is_return && (symbol == nullptr || symbol->start + symbol->size == recorded)) {
    // Not every frame was left by a call. The kernel's chains hold interrupted instructions too, and a
    // signal handler returns to the start of a trampoline.
    const symbols::Symbol* next = binary.symbol_at(recorded);
    if (next != nullptr && (location.mode == CpuMode::Kernel || symbol == nullptr))
      return {recorded, next, 0};
  }
  return {inside, symbol, symbol != nullptr ? recorded - symbol->start : 0};
}

std::vector<dwarf::SourceFrame> source_frames(const Location& location, const Place& place) {
  const symbols::SourceMap* map = source_map_at(location, place);
  if (map == nullptr) return {};
  std::vector<dwarf::SourceFrame> frames = map->frames_at(*place.address);
  if (location.role == Location::Role::InFunction && !frames.empty()) {
    frames.erase(frames.begin(), frames.end() - 1);
    frames[0].position.line = 0;
  }
  // What was inlined into one function must not appear under the name of another.
  if (frames.size() > 1 && place.symbol != nullptr &&
      symbols::is_folded_twin(*location.binary, *place.symbol, frames.back().function))
    return {{place.symbol->raw_name, frames.front().position}};
  return frames;
}

dwarf::SourceLine source_line(const Location& location, const Place& place) {
  if (location.role == Location::Role::InFunction) {
    const std::vector<dwarf::SourceFrame> frames = source_frames(location, place);
    return frames.empty() ? dwarf::SourceLine() : frames[0].position;
  }
  const symbols::SourceMap* map = source_map_at(location, place);
  return map != nullptr ? map->line_at(*place.address) : dwarf::SourceLine();
}

bool can_be_annotated(const Location& location, const Place& place) {
  return place.address && has(location.binary->arch(), isa::Capability::Disassembly) &&
         !location.binary->image()->bytes_at(*place.address).empty();
}

std::string_view name_of(CpuMode mode) {
  static constexpr std::string_view names[] = {"unknown",    "kernel",       "user",
                                               "hypervisor", "guest-kernel", "guest-user"};
  return names[static_cast<size_t>(mode)];
}

bool is_kernel_with_only_names(const symbols::Binary* binary) {
  return binary != nullptr && binary->identity().kind == symbols::BinaryKind::Kernel && !binary->problem() &&
         binary->image() == nullptr;
}

char letter_of(CpuMode mode) { return "?k.Hgu"[static_cast<size_t>(mode)]; }

std::string_view binary_name(const Location& location) {
  return location.binary != nullptr ? std::string_view(location.binary->short_name()) : unknown_binary;
}

std::string_view binary_path(const Location& location) {
  return location.binary != nullptr ? std::string_view(location.binary->identity().path) : unknown_binary;
}

std::string binary_build_id(const Location& location) {
  return location.binary != nullptr ? location.binary->build_id().hex() : "";
}

std::optional<RuntimeAddress> fixed_address(const Location& location) {
  if (location.binary == nullptr) return RuntimeAddress(location.offset.value);
  const symbols::BinaryIdentity& identity = location.binary->identity();
  if (identity.kind == BinaryKind::File || identity.kind == BinaryKind::Vdso ||
      identity.kind == BinaryKind::JitDump)
    return std::nullopt;
  return identity.load_address + location.offset.value;
}

uint64_t nameless_address(const Location& location) {
  return fixed_address(location).value_or(RuntimeAddress(location.offset.value)).value;
}

std::string_view mark_label(const Location& location) {
  if (location.role == Location::Role::CutMark) return cut_mark_label;
  return location.role == Location::Role::NoStack ? "[no stack]" : "";
}

std::string nameless_label(const Location& location) {
  if (const std::string_view mark = mark_label(location); !mark.empty()) return std::string(mark);
  return symbols::name_by_address(nameless_address(location));
}

}  // namespace perfsift::profile
