#include "typeinfo/dwarf_records.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"
#include "typeinfo/dwarf_tags.h"

namespace perfsift::typeinfo {
namespace {

// Without the search of origins and declarations that text_of() makes.
std::string_view own_name(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr(&entry, DW_AT_name, &attribute));
  return name != nullptr ? name : "";
}

}  // namespace

UnitRecords::UnitRecords(Dwarf_Die root) : is_complete_(dwarf_tag(&root) == DW_TAG_compile_unit) {
  dwarf::walk_below(root, [&](Dwarf_Die& entry, size_t) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_imported_unit) is_complete_ = false;
    if (only_renames(tag)) aliases_.push_back(entry);
    if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
        !dwarf_hasattr(&entry, DW_AT_declaration))
      records_.push_back({entry, own_name(entry)});
    return tag == DW_TAG_namespace ? dwarf::Walk::Enter : dwarf::Walk::Skip;
  });
}

const Dwarf_Die* UnitRecords::named(std::string_view name) const {
  const auto found = std::ranges::find(records_, name, &Record::name);
  return found != records_.end() ? &found->entry : nullptr;
}

void UnitRecords::read_members() {
  const auto mention = [&](Dwarf_Die entry, void* alias, size_t record) {
    if (const auto type = dwarf::target_of(entry, DW_AT_type))
      mentions_.push_back({type->addr, alias, static_cast<uint32_t>(record)});
  };
  for (const Dwarf_Die& alias : aliases_) mention(alias, alias.addr, 0);
  // Nested records join the list while it is read.
  for (size_t record = 0; record < records_.size(); ++record) {
    bool is_first = true;
    dwarf::walk_below(records_[record].entry, [&](Dwarf_Die& entry, size_t) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
        records_.push_back({entry, own_name(entry)});
      if (only_renames(tag)) mention(entry, entry.addr, 0);
      if (tag != DW_TAG_member && tag != DW_TAG_inheritance) return dwarf::Walk::Skip;
      if (std::exchange(is_first, false)) records_[record].first_member = own_name(entry);
      mention(entry, nullptr, record);
      return dwarf::Walk::Skip;
    });
  }
  std::ranges::stable_sort(mentions_, {}, &Mention::type);
}

Dwarf_Die UnitRecords::naming_entry(const Record& record) const {
  if (!record.name.empty()) return record.entry;
  for (const Mention& mention : std::ranges::equal_range(mentions_, record.entry.addr, {}, &Mention::type))
    if (mention.alias != nullptr) return {.addr = mention.alias, .cu = record.entry.cu};
  return record.entry;
}

std::vector<Dwarf_Die> UnitRecords::around(Dwarf_Die type, std::string_view first_member) {
  constexpr size_t most_spellings = 64;
  if (!is_complete_) return {};
  if (!std::exchange(has_read_members_, true)) read_members();
  std::vector<Dwarf_Die> found;
  std::vector<void*> spellings{type.addr};
  for (size_t next = 0; next < spellings.size(); ++next) {
    if (next == most_spellings) return {};
    for (const Mention& mention : std::ranges::equal_range(mentions_, spellings[next], {}, &Mention::type)) {
      if (mention.alias != nullptr)
        spellings.push_back(mention.alias);
      else
        found.push_back(naming_entry(records_[mention.record]));
    }
  }
  for (const Record& record : records_)
    if (!first_member.empty() && record.first_member == first_member) found.push_back(naming_entry(record));
  return found;
}

}  // namespace perfsift::typeinfo
