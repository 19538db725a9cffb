#include "dwarf/split_files.h"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "dwarf/entries.h"
#include "elf/offsets.h"

namespace perfsift::dwarf {
namespace {

constexpr std::string_view split_suffix = ".dwo";

// The section of a column in a package's index; empty for those that we do not read.
std::string_view column_section(uint32_t column, bool dwarf5) {
  switch (column) {
    case 1: return ".debug_info";
    case 3: return ".debug_abbrev";
    case 4: return ".debug_line";
    case 5: return dwarf5 ? ".debug_loclists" : ".debug_loc";
    case 6: return ".debug_str_offsets";
    case 8: return dwarf5 ? ".debug_rnglists" : "";
    default: return "";
  }
}

// Reads .debug_cu_index (DWARF 5, section 7.3.5, and GNU's version 2). Throws Error if it is damaged.
std::vector<NamedSection> sections_in_package(const elf::File& package, uint64_t id) {
  const std::endian order = package.byte_order();
  ByteReader index(section_bytes(package, ".debug_cu_index"), order, ".debug_cu_index");
  const bool dwarf5 = index.u32() != 2;
  const uint64_t columns = index.u32();
  const uint64_t units = index.u32();
  const uint64_t slots = index.u32();
  const Bytes ids = index.array(slots, 8);
  const Bytes rows = index.array(slots, 4);
  ByteReader column_kinds = index.section(columns * 4);
  ByteReader offsets(index.array(units, columns * 4), order, ".debug_cu_index");
  ByteReader sizes(index.array(units, columns * 4), order, ".debug_cu_index");

  uint64_t row = 0;
  for (uint64_t probe = 0; probe < slots; ++probe) {
    const uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
    row = load<uint32_t>(&rows[slot * 4], order);
    if (row == 0 || load<uint64_t>(&ids[slot * 8], order) == id) break;
  }
  if (row == 0 || columns > 16) return {};

  offsets.array(row - 1, columns * 4);
  sizes.array(row - 1, columns * 4);
  std::vector<NamedSection> sections{{".debug_str", section_bytes(package, ".debug_str.dwo")}};
  while (!column_kinds.at_end()) {
    const std::string_view name = column_section(column_kinds.u32(), dwarf5);
    const uint32_t offset = offsets.u32();
    const uint32_t size = sizes.u32();
    if (name.empty()) continue;
    ByteReader whole(section_bytes(package, std::string(name) += split_suffix), order, name);
    whole.skip(offset);
    sections.push_back({name, whole.bytes(size)});
  }
  return sections;
}

// gcc gives each type unit a section of its own. Those of one name are put together in `joined`.
std::vector<NamedSection> sections_in_object(const elf::File& object,
                                             std::vector<std::vector<uint8_t>>& joined) {
  std::map<std::string_view, std::vector<Bytes>> parts;
  for (const elf::Section& section : object.sections()) {
    if (!section.name.ends_with(split_suffix)) continue;
    const std::string_view name = section.name.substr(0, section.name.size() - split_suffix.size());
    if (name == ".debug_macro" || name == ".debug_macinfo") continue;
    parts[name].push_back(object.contents(section));
  }
  std::vector<NamedSection> sections;
  constexpr size_t most_joined = size_t{1} << 28;  // parts that overlap could multiply the file's size
  for (const auto& [name, list] : parts) {
    sections.push_back({name, list.back()});
    if (list.size() == 1) continue;
    std::vector<uint8_t>& whole = joined.emplace_back();
    for (const Bytes part : list)
      if (whole.size() < most_joined) whole.insert(whole.end(), part.begin(), part.end());
    sections.back() = {name, whole};
  }
  return sections;
}

}  // namespace

std::optional<Skeleton> read_skeleton(Dwarf_Die root) {
  Skeleton skeleton;
  uint8_t type = 0;
  dwarf_cu_info(root.cu, nullptr, &type, nullptr, nullptr, &skeleton.id, nullptr, nullptr);
  if (type != DW_UT_skeleton && type != DW_UT_split_compile) return std::nullopt;
  skeleton.file_name = split_file_name(root);
  skeleton.compile_folder = text_of(root, DW_AT_comp_dir);
  skeleton.address_table =
      number_of(root, DW_AT_addr_base).value_or(number_of(root, DW_AT_GNU_addr_base).value_or(0));
  skeleton.range_table = number_of(root, DW_AT_GNU_ranges_base).value_or(0);
  dwarf_lowpc(&root, &skeleton.base.value);
  return skeleton;
}

std::optional<SplitUnit> SplitFiles::find(const Skeleton& skeleton) const {
  const auto& package = package_.get([&] { return finder_(binary_path_ + ".dwp", {}); });
  const std::string name(skeleton.file_name);
  const std::string beside_binary = folder_of(binary_path_);
  try {
    if (package)
      if (auto unit = join(skeleton, sections_in_package(*package, skeleton.id))) return unit;

    const std::string as_compiled =
        name.starts_with('/') ? name : fmt::format("{}/{}", skeleton.compile_folder, name);
    for (const std::string& path :
         {as_compiled, beside_binary + name, beside_binary + std::string(base_name(name))}) {
      std::unique_ptr<elf::File> object = finder_(path, {});
      if (!object) continue;
      std::vector<std::vector<uint8_t>> joined;
      if (auto unit = join(skeleton, sections_in_object(*object, joined))) {
        unit->joined_sections = std::move(joined);
        unit->own_file = std::move(object);
        return unit;
      }
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// Addresses stay in the binary. Cut at the unit's offsets, those sections need no skeleton to be read.
std::optional<SplitUnit> SplitFiles::join(const Skeleton& skeleton,
                                          std::vector<NamedSection> sections) const {
  sections.push_back(
      {".debug_addr", elf::from_offset(section_bytes(binary_, ".debug_addr"), skeleton.address_table)});
  sections.push_back(
      {".debug_ranges", elf::from_offset(section_bytes(binary_, ".debug_ranges"), skeleton.range_table)});

  const Handle handle(binary_, sections);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(handle.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    uint64_t id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    if (id == skeleton.id && dwarf_tag(&root) == DW_TAG_compile_unit)
      return SplitUnit{nullptr, std::move(sections), dwarf_dieoffset(&root), skeleton.base};
  }
  return std::nullopt;
}

}  // namespace perfsift::dwarf
