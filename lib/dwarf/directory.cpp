#include "dwarf/directory.h"

#include <dwarf.h>

#include "dwarf/entries.h"

namespace perfsift::dwarf {
namespace {

// The number that an operation pushes, which may be stored in .debug_addr.
std::optional<uint64_t> pushed_address(Dwarf_Attribute& location, const Dwarf_Op& operation) {
  Dwarf_Attribute stored;
  uint64_t value = 0;
  switch (operation.atom) {
    case DW_OP_addr:
    case DW_OP_const4u:
    case DW_OP_const8u: return operation.number;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
      if (dwarf_getlocation_attr(&location, &operation, &stored) != 0) return std::nullopt;
      if (dwarf_formaddr(&stored, &value) == 0 || dwarf_formudata(&stored, &value) == 0) return value;
      return std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

void Directory::add_unit(Dwarf_Die root, Depth depth) {
  std::vector<Dwarf_Die> pending{root};
  while (!pending.empty()) {
    Dwarf_Die unit = pending.back();
    pending.pop_back();
    if (!units_.insert(unit.addr).second) continue;
    const bool records_nest = !is_c_language(dwarf_srclang(&unit));
    size_t function_depth = SIZE_MAX;
    walk_below(unit, [&](Dwarf_Die& entry, size_t level) {
      if (level <= function_depth) function_depth = SIZE_MAX;
      switch (dwarf_tag(&entry)) {
        case DW_TAG_variable: add_variable(entry, function_depth != SIZE_MAX); return Walk::Skip;
        case DW_TAG_imported_unit:
          if (const auto imported = target_of(entry, DW_AT_import)) pending.push_back(*imported);
          return Walk::Skip;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
          if (depth == Depth::Namespaces) return Walk::Skip;
          if (!dwarf_hasattr(&entry, DW_AT_declaration) && dwarf_hasattr(&entry, DW_AT_name))
            records_[text_of(entry, DW_AT_name)].push_back(entry.addr);
          return records_nest ? Walk::Enter : Walk::Skip;
        case DW_TAG_subprogram:
          function_depth = std::min(function_depth, level);
          return depth == Depth::Functions && !dwarf_hasattr(&entry, DW_AT_declaration) ? Walk::Enter
                                                                                        : Walk::Skip;
        case DW_TAG_lexical_block:
        case DW_TAG_namespace:
        case DW_TAG_module: return Walk::Enter;
        default: return Walk::Skip;
      }
    });
  }
}

void Directory::add_variable(Dwarf_Die variable, bool is_local) {
  if (!is_local || dwarf_hasattr(&variable, DW_AT_external))
    by_name_.try_emplace(linkage_name_of(variable), variable.addr);
  Dwarf_Attribute location;
  Dwarf_Block block;
  if (dwarf_formblock(dwarf_attr(&variable, DW_AT_location, &location), &block) != 0 || block.length == 0 ||
      block.data[0] == DW_OP_fbreg)
    return;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&location, &operations, &count) != 0 || count == 0 || count > 2) return;
  const auto address = pushed_address(location, operations[0]);
  if (!address) return;
  if (count == 1)
    by_address_.try_emplace(*address, variable.addr);
  else if (operations[1].atom == DW_OP_form_tls_address || operations[1].atom == DW_OP_GNU_push_tls_address)
    thread_locals_.emplace_back(variable.addr, *address);
}

std::pair<const void*, uint64_t> Directory::thread_local_before(uint64_t offset) const {
  std::pair<const void*, uint64_t> best{};
  for (const auto& variable : thread_locals_)
    if (variable.second <= offset && (!best.first || variable.second > best.second)) best = variable;
  return best;
}

std::span<const void* const> Directory::records_named(std::string_view name) const {
  const auto found = records_.find(name);
  return found != records_.end() ? found->second : std::span<const void* const>();
}

const Directory& SharedDirectory::get(Reader& reader) const {
  return directory_.get([&] {
    Directory directory;
    reader.for_each_unit([&](Dwarf_Die root) {
      directory.add_unit(root, Directory::Depth::Functions);
      return true;
    });
    return directory;
  });
}

std::optional<Dwarf_Die> reach_entry(Reader& reader, const void* addr) {
  if (!addr) return std::nullopt;
  if (const auto entry = reader.entry_at(addr)) return entry;
  reader.for_each_unit([](Dwarf_Die) { return true; });
  return reader.entry_at(addr);
}

}  // namespace perfsift::dwarf
