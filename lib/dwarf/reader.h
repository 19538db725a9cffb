#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <vector>

#include "dwarf/debug_info.h"
#include "dwarf/range_map.h"

namespace perfsift::dwarf {

struct HandleSet;
struct SplitUnit;
class Unit;

// Where a value is while the code in `range` runs.
struct LocationEntry {
  AddressRange range;
  std::span<const Dwarf_Op> operations;
};

// Direct use of libdw on a DebugInfo, for one thread. A libdw handle must not be shared, so a reader
// borrows one from a pool; that is cheap. A Dwarf_Die is valid while its reader lives, but its `addr`
// identifies the entry in every reader, and strings live as long as the DebugInfo.
class Reader {
 public:
  // Location lists are large, and inflated only for those who ask.
  enum class Needs : uint8_t { Scopes, Locations };

  explicit Reader(const DebugInfo& info) : Reader(*info.store_, Needs::Locations) {}
  Reader(const Store& store, Needs needs);
  ~Reader();

  // The binary's own entries; it may be null. dwz's shared file is linked to it, split units are not.
  Dwarf* dwarf() const;
  std::endian byte_order() const;

  // The root entry of the unit with the code at `address`: the split unit, where there is one.
  std::optional<Dwarf_Die> unit_at(ElfAddress address);
  // The same for each compile unit in turn, with or without code, until `visit` returns false.
  void for_each_unit(FunctionRef<bool(Dwarf_Die root)> visit);
  // The subprogram with the code at `address`.
  std::optional<Dwarf_Die> function_at(ElfAddress address);
  // The entry whose `addr` another reader saw, if it is in the binary, in dwz's file or in a split unit
  // that this reader has reached.
  std::optional<Dwarf_Die> entry_at(const void* addr) const;

  // Use these two, not libdw's: it does not know the base address of a split unit.
  // The code of an entry, less what the linker discarded.
  void for_each_range(Dwarf_Die entry, FunctionRef<void(AddressRange)> visit) const;
  // A location list, or a lone expression as one entry for all addresses. gcc gives an empty range to a
  // location that holds only between two instructions.
  std::vector<LocationEntry> locations(Dwarf_Attribute attribute) const;

  // The unit's entry in the binary itself, and the root of its contents.
  std::optional<Dwarf_Die> skeleton_of(const Unit& unit) const;
  std::optional<Dwarf_Die> root_of(const Unit& unit);

 private:
  const SplitUnit* split_unit_of(Dwarf_CU* unit) const;

  const Store& store_;
  Needs needs_;
  std::unique_ptr<HandleSet> handles_;
};

}  // namespace perfsift::dwarf
