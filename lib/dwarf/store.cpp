#include "dwarf/store.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"
#include "dwarf/function_names.h"
#include "dwarf/supplement.h"

namespace perfsift::dwarf {
namespace {

RangeMap executable_sections(const elf::File& file) {
  std::vector<RangeMap::Entry> ranges;
  for (const elf::Section& section : file.sections())
    if (section.is_code()) ranges.push_back({{section.address, section.address + section.size}});
  return {std::move(ranges), RangeMap::OnOverlap::LowestWins};
}

// To reach a unit, libdw reads the header of each one before it, and the kernel maps 64 KB around each.
// Doing that here, and giving the pages back on the way, saves 100 MB on a Linux kernel.
void read_unit_headers(const elf::File& file, const Handle& handle) {
  constexpr size_t stride = size_t{2} << 20;
  const Bytes entries = section_bytes(file, ".debug_info");
  Dwarf_Die unused;
  for (size_t start = 0; start + stride < entries.size(); start += stride) {
    dwarf_offdie(handle.get(), start + stride, &unused);
    file.release(entries.subspan(start, stride));
  }
}

Handle handle_for(const elf::File& file, Reader::Needs needs) {
  std::vector<NamedSection> sections;
  const auto add = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
      if (const Bytes bytes = section_bytes(file, name); !bytes.empty()) sections.push_back({name, bytes});
  };
  // libdw wants to see .debug_line before it accepts DW_AT_stmt_list, or a dwz file with strings alone.
  add({".debug_info", ".debug_abbrev", ".debug_aranges", ".debug_str", ".debug_line_str",
       ".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line"});
  if (needs == Reader::Needs::Locations) add({".debug_loc", ".debug_loclists", ".debug_types"});
  Handle handle(file, sections);
  read_unit_headers(file, handle);
  return handle;
}

void add_defined_functions(Dwarf_Die root, HashSet<std::string_view>& names) {
  walk_below(root, [&](Dwarf_Die& entry, size_t) {
    if (dwarf_tag(&entry) == DW_TAG_subprogram && !dwarf_hasattr(&entry, DW_AT_declaration))
      names.insert(linkage_name_of(entry));
    return Walk::Skip;
  });
}

}  // namespace

Store::Store(const elf::File& file, std::string binary_path, DebugInfo::FileFinder finder)
    : file_(file),
      finder_(std::move(finder)),
      split_files_(file, std::move(binary_path), finder_),
      code_(executable_sections(file)) {}

const Unit* Store::unit_at(ElfAddress address) const {
  if (!code_.at(address)) return nullptr;
  const auto find_in = [&](const UnitMap& map) {
    const RangeMap::Entry* range = map.ranges.at(address);
    return range ? map.units[range->value] : nullptr;
  };
  const Unit* unit = find_in(listed_units());
  return unit ? unit : find_in(unlisted_units());
}

const Unit& Store::unit_with_offset(uint64_t offset) const {
  const std::scoped_lock lock(mutex_);
  return units_.try_emplace(offset, offset).first->second;
}

// Where several units claim the code of one inline function, the linker kept the first one's.
const Store::UnitMap& Store::listed_units() const {
  return listed_.get([&] {
    const Reader reader(*this, Reader::Needs::Scopes);
    Dwarf_Aranges* table = nullptr;
    size_t count = 0;
    if (dwarf_getaranges(reader.dwarf(), &table, &count) != 0) count = 0;
    std::vector<std::pair<Dwarf_Off, AddressRange>> listed(count);
    for (size_t index = 0; auto& [offset, range] : listed) {
      Dwarf_Word size = 0;
      dwarf_getarangeinfo(dwarf_onearange(table, index++), &range.start.value, &size, &offset);
      range.end = range.start + size;
    }
    std::ranges::sort(listed, {}, &std::pair<Dwarf_Off, AddressRange>::first);

    UnitMap map;
    std::vector<RangeMap::Entry> ranges;
    for (const auto& [offset, range] : listed) {
      if (map.units.empty() || map.units.back()->offset != offset)
        map.units.push_back(&unit_with_offset(offset));
      if (code_.at(range.start)) ranges.push_back({range, static_cast<uint32_t>(map.units.size() - 1)});
    }
    map.ranges = RangeMap(std::move(ranges), RangeMap::OnOverlap::LowestWins);
    return map;
  });
}

const Store::UnitMap& Store::unlisted_units() const {
  return unlisted_.get([&] {
    UnitMap map;
    std::ranges::set_difference(all_units(), listed_units().units, std::back_inserter(map.units), {},
                                &Unit::offset, &Unit::offset);
    const Reader reader(*this, Reader::Needs::Scopes);
    std::vector<RangeMap::Entry> ranges;
    for (uint32_t index = 0; index < map.units.size() && ranges.size() <= RangeMap::most_ranges; ++index) {
      auto root = reader.skeleton_of(*map.units[index]);
      if (!root) continue;
      const auto add = [&](AddressRange range) { ranges.push_back({range, index}); };
      reader.for_each_range(*root, add);
      // perf inject --jit writes a unit that is nothing but a line table.
      if (Dwarf_Die child; !has_code(*root) && dwarf_child(&*root, &child) != 0)
        std::ranges::for_each(lines(*map.units[index]).ranges(), add);
    }
    map.ranges = RangeMap(std::move(ranges), RangeMap::OnOverlap::LowestWins);
    return map;
  });
}

const std::vector<const Unit*>& Store::all_units() const {
  return all_units_.get([&] {
    const Reader reader(*this, Reader::Needs::Scopes);
    std::vector<const Unit*> units;
    Dwarf_CU* unit = nullptr;
    uint8_t type = 0;
    Dwarf_Die root;
    while (dwarf_get_units(reader.dwarf(), unit, &unit, nullptr, &type, &root, nullptr) == 0)
      if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile)
        units.push_back(&unit_with_offset(dwarf_dieoffset(&root)));
    return units;
  });
}

const LineTable& Store::lines(const Unit& unit) const {
  return unit.parts().lines.get([&]() -> LineTable {
    const Reader reader(*this, Reader::Needs::Scopes);
    const auto root = reader.skeleton_of(unit);
    if (!root) return {};
    const uint64_t offset = number_of(*root, DW_AT_stmt_list).value_or(UINT64_MAX);
    const Bytes programs = section_bytes(file_, ".debug_line");
    if (offset >= programs.size()) return {};
    LineTable table({.byte_order = file_.byte_order(),
                     .program = programs.subspan(offset),
                     .strings = section_bytes(file_, ".debug_str"),
                     .line_strings = section_bytes(file_, ".debug_line_str"),
                     .compile_folder = text_of(*root, DW_AT_comp_dir),
                     .code = &code_});
    // Whole sections, because the kernel also maps the pages around those that were read.
    file_.release(programs);
    if (!reads_entries_) file_.release(section_bytes(file_, ".debug_info"));
    return table;
  });
}

const FunctionIndex& Store::functions(const Unit& unit) const {
  return unit.parts().functions.get([&] {
    reads_entries_ = true;
    Reader reader(*this, Reader::Needs::Scopes);
    const auto root = reader.root_of(unit);
    return root ? FunctionIndex(reader, *root) : FunctionIndex();
  });
}

const InlineTree& Store::inlines(const Unit& unit, const Function& function) const {
  return function.inlines.get([&] {
    Reader reader(*this, Reader::Needs::Scopes);
    const auto root = reader.root_of(unit);
    return root ? InlineTree(reader, function.entry_in(*root)) : InlineTree();
  });
}

const FunctionName& Store::name_of(const Unit& unit, const InlineTree::Scope& scope) const {
  const std::atomic_ref remembered(scope.name);
  if (const FunctionName* name = remembered.load(std::memory_order_acquire)) return *name;
  Unit::Names& names = unit.parts().names;
  const std::scoped_lock lock(names.mutex);
  const auto [entry, is_new] = names.by_entry.try_emplace(scope.entry);
  if (is_new) entry->second = read_name(unit, scope.entry);
  remembered.store(&entry->second, std::memory_order_release);
  return entry->second;
}

FunctionName Store::read_name(const Unit& unit, const void* addr) const {
  Reader reader(*this, Reader::Needs::Scopes);
  const auto root = reader.root_of(unit);
  const auto function = root ? reader.entry_at(addr) : std::nullopt;
  if (!function) return {};
  Unit::Names& names = unit.parts().names;
  return {needs_qualified_name(*function, *root)
              ? names.qualified.emplace_back(qualified_name(*function, names.scopes))
              : linkage_name_of(*function),
          read_declaration(unit, *root, *function, reader)};
}

SourceLine Store::read_declaration(const Unit& unit, Dwarf_Die root, Dwarf_Die function,
                                   const Reader& reader) const {
  const auto number_in = [](std::optional<Dwarf_Attribute> attribute) {
    Dwarf_Word value = 0;
    return attribute && dwarf_formudata(&*attribute, &value) == 0 ? value : 0;
  };
  SourceLine declaration{
      .line = static_cast<uint32_t>(number_in(inherited_attribute(function, DW_AT_decl_line)))};
  const auto file = inherited_attribute(function, DW_AT_decl_file);
  if (!file) return declaration;
  // The number is one of the unit that holds the attribute, which under LTO is another. What dwz shares is
  // from a header, and not worth a second line table.
  const Unit* owner = &unit;
  if (file->cu != root.cu) {
    Dwarf_Die other;
    if (dwarf_cu_getdwarf(file->cu) != reader.dwarf() ||
        dwarf_cu_info(file->cu, nullptr, nullptr, &other, nullptr, nullptr, nullptr, nullptr) != 0 ||
        dwarf_tag(&other) != DW_TAG_compile_unit)
      return declaration;
    owner = &unit_with_offset(dwarf_dieoffset(&other));
  }
  declaration.file = lines(*owner).position(number_in(file), 0).file;
  return declaration;
}

const HashSet<std::string_view>& Store::defined_functions(const Unit& unit) const {
  return unit.parts().defined_functions.get([&] {
    HashSet<std::string_view> names;
    Reader reader(*this, Reader::Needs::Scopes);
    if (const auto root = reader.root_of(unit)) add_defined_functions(*root, names);
    return names;
  });
}

const HashSet<std::string_view>& Store::functions_defined_in_c() const {
  return defined_in_c_.get([&] {
    HashSet<std::string_view> names;
    Reader(*this, Reader::Needs::Scopes).for_each_unit([&](Dwarf_Die root) {
      if (is_c_language(dwarf_srclang(&root))) add_defined_functions(root, names);
      return true;
    });
    return names;
  });
}

const SplitUnit* Store::split_unit(const Unit& unit, const Reader& reader) const {
  const auto& split = unit.parts().split.get([&] {
    const auto root = reader.skeleton_of(unit);
    const auto skeleton = root ? read_skeleton(*root) : std::nullopt;
    return skeleton ? split_files_.find(*skeleton) : std::nullopt;
  });
  return split ? &*split : nullptr;
}

std::unique_ptr<HandleSet> Store::borrow(Reader::Needs needs) const {
  {
    const std::scoped_lock lock(mutex_);
    if (auto& idle = idle_handles_[static_cast<size_t>(needs)]; !idle.empty()) {
      std::unique_ptr<HandleSet> handles = std::move(idle.back());
      idle.pop_back();
      return handles;
    }
  }
  auto handles = std::make_unique<HandleSet>(HandleSet{.main = handle_for(file_, needs)});
  const auto& supplement = supplement_.get([&] { return find_supplement(file_, finder_); });
  if (supplement && handles->main.get()) {
    handles->supplement = handle_for(*supplement, needs);
    dwarf_setalt(handles->main.get(), handles->supplement->get());
  }
  return handles;
}

void Store::give_back(Reader::Needs needs, std::unique_ptr<HandleSet> handles) const {
  const std::scoped_lock lock(mutex_);
  idle_handles_[static_cast<size_t>(needs)].push_back(std::move(handles));
}

}  // namespace perfsift::dwarf
