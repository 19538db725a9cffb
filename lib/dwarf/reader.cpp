#include "dwarf/reader.h"

#include <dwarf.h>

#include "dwarf/store.h"
#include "elf/offsets.h"

namespace perfsift::dwarf {
namespace {

// libdw's cursor over a range or location list. Offset 0 asks it to find the start and the base itself.
struct ListCursor {
  ptrdiff_t offset = 0;
  Dwarf_Addr base = 0;
};

// In a DWARF 5 split unit, an attribute is an offset in `lists`, or an index of the offsets after its header.
std::optional<ListCursor> start_of_split_list(Dwarf_Attribute& attribute, Bytes lists, const SplitUnit& unit,
                                              std::endian order) {
  Dwarf_Word value = 0;
  if (dwarf_formudata(&attribute, &value) != 0 || lists.size() < 12) return std::nullopt;
  if (attribute.form != DW_FORM_sec_offset) {
    const bool wide = load<uint32_t>(lists.data(), order) == UINT32_MAX;
    const size_t header = wide ? 20 : 12;
    const unsigned width = wide ? 8 : 4;
    if (lists.size() < header || value >= (lists.size() - header) / width) return std::nullopt;
    value = header + elf::load_word(&lists[header + value * width], width, order);
  }
  if (value >= lists.size()) return std::nullopt;
  return ListCursor{static_cast<ptrdiff_t>(value), unit.base.value};
}

bool is_dwarf5(Dwarf_CU* unit) {
  Dwarf_Half version = 0;
  dwarf_cu_info(unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return version >= 5;
}

}  // namespace

Reader::Reader(const Store& store, Needs needs)
    : store_(store), needs_(needs), handles_(store.borrow(needs)) {}

Reader::~Reader() { store_.give_back(needs_, std::move(handles_)); }

Dwarf* Reader::dwarf() const { return handles_->main.get(); }

std::endian Reader::byte_order() const { return store_.file().byte_order(); }

std::optional<Dwarf_Die> Reader::skeleton_of(const Unit& unit) const {
  Dwarf_Die entry;
  if (!dwarf_offdie(dwarf(), unit.offset, &entry)) return std::nullopt;
  return entry;
}

std::optional<Dwarf_Die> Reader::root_of(const Unit& unit) {
  const SplitUnit* split = store_.split_unit(unit, *this);
  if (!split) return skeleton_of(unit);
  const auto [handle, added] = handles_->split.try_emplace(split, store_.file(), split->sections);
  if (added) handles_->split_units[handle->second.get()] = split;
  Dwarf_Die root;
  if (!dwarf_offdie(handle->second.get(), split->root_offset, &root)) return std::nullopt;
  return root;
}

const SplitUnit* Reader::split_unit_of(Dwarf_CU* unit) const {
  const auto found = handles_->split_units.find(dwarf_cu_getdwarf(unit));
  return found == handles_->split_units.end() ? nullptr : found->second;
}

std::optional<Dwarf_Die> Reader::unit_at(ElfAddress address) {
  const Unit* unit = store_.unit_at(address);
  return unit ? root_of(*unit) : std::nullopt;
}

void Reader::for_each_unit(FunctionRef<bool(Dwarf_Die)> visit) {
  for (const Unit* unit : store_.all_units())
    if (const auto root = root_of(*unit); root && !visit(*root)) return;
}

std::optional<Dwarf_Die> Reader::function_at(ElfAddress address) {
  const Unit* unit = store_.unit_at(address);
  const Function* function = unit ? store_.functions(*unit).at(address) : nullptr;
  const auto root = function ? root_of(*unit) : std::nullopt;
  if (!root) return std::nullopt;
  return function->entry_in(*root);
}

std::optional<Dwarf_Die> Reader::entry_at(const void* addr) const {
  if (const auto entry = handles_->main.entry_at(addr)) return entry;
  for (const auto& [unit, handle] : handles_->split)
    if (const auto entry = handle.entry_at(addr)) return entry;
  return handles_->supplement ? handles_->supplement->entry_at(addr) : std::nullopt;
}

void Reader::for_each_range(Dwarf_Die entry, FunctionRef<void(AddressRange)> visit) const {
  ListCursor cursor;
  uint64_t missing_base = 0;
  Dwarf_Attribute list;
  if (const SplitUnit* split = split_unit_of(entry.cu); split && dwarf_attr(&entry, DW_AT_ranges, &list)) {
    if (is_dwarf5(entry.cu)) {
      const auto start = start_of_split_list(list, bytes_named(split->sections, ".debug_rnglists"), *split,
                                             store_.file().byte_order());
      if (!start) return;
      cursor = *start;
    } else {
      // Older lists are all relative: to the unit, until they set a base of their own.
      missing_base = split->base.value;
    }
  }
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  while ((cursor.offset = dwarf_ranges(&entry, cursor.offset, &cursor.base, &start, &end)) > 0) {
    const uint64_t shift = cursor.base == 0 ? missing_base : 0;
    const AddressRange range{ElfAddress(start + shift), ElfAddress(end + shift)};
    if (range.start < range.end && store_.code().at(range.start)) visit(range);
  }
}

std::vector<LocationEntry> Reader::locations(Dwarf_Attribute attribute) const {
  ListCursor cursor;
  const bool is_list = attribute.form == DW_FORM_loclistx || attribute.form == DW_FORM_sec_offset;
  if (const SplitUnit* split = split_unit_of(attribute.cu); split && is_list && is_dwarf5(attribute.cu)) {
    const auto start = start_of_split_list(attribute, bytes_named(split->sections, ".debug_loclists"), *split,
                                           store_.file().byte_order());
    if (!start) return {};
    cursor = *start;
  }
  std::vector<LocationEntry> entries;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  while ((cursor.offset = dwarf_getlocations(&attribute, cursor.offset, &cursor.base, &start, &end,
                                             &operations, &count)) > 0)
    if (start <= end) entries.push_back({{ElfAddress(start), ElfAddress(end)}, {operations, count}});
  return entries;
}

}  // namespace perfsift::dwarf
