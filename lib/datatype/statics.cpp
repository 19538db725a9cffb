#include "datatype/statics.h"

#include <dwarf.h>
#include <elf.h>

#include "dwarf/entries.h"
#include "isa/arch.h"

namespace perfsift::datatype {
namespace {

// Where the thread pointer is, counted from the start of the program's thread-local block.
int64_t find_thread_pointer(const elf::File& image, const isa::CallingConvention& convention) {
  ElfAddress start(UINT64_MAX);
  ElfAddress end;
  uint64_t alignment = 1;
  for (const elf::Section& section : image.sections()) {
    if ((section.flags & SHF_TLS) == 0) continue;
    start = std::min(start, section.address);
    end = std::max(end, section.address + section.size);
    alignment = std::max(alignment, section.alignment);
  }
  const auto aligned = [&](uint64_t size) { return (size + alignment - 1) / alignment * alignment; };
  return static_cast<int64_t>(convention.thread_header_size != 0 ? -aligned(convention.thread_header_size)
                                                                 : aligned(end - start));
}

}  // namespace

Statics::Statics(const disasm::References& references, const symbols::Binary& binary, dwarf::Reader& reader,
                 dwarf::Types& types, const dwarf::SharedDirectory& directory)
    : references_(references),
      binary_(binary),
      reader_(reader),
      types_(types),
      all_units_(directory),
      thread_pointer_offset_(find_thread_pointer(*binary.image(), binary.arch()->calling_convention())) {}

void Statics::enter_unit(Dwarf_Die root) {
  if (root.addr == unit_.addr) return;
  unit_ = root;
  own_ = {};
  describes_types_.reset();
  known_.clear();
  // gcc describes all that a C file uses. That spares a search of the thousands of units of a kernel.
  const std::string_view producer = dwarf::text_of(root, DW_AT_producer);
  relies_on_others_ = !producer.starts_with("GNU C") || producer.starts_with("GNU C++");
}

bool Statics::unit_describes_types() {
  if (describes_types_) return *describes_types_;
  bool found = false;
  dwarf::walk_below(unit_, [&](Dwarf_Die& entry, size_t) {
    const int tag = dwarf_tag(&entry);
    found = found || tag == DW_TAG_base_type || tag == DW_TAG_formal_parameter;
    return found ? dwarf::Walk::Stop : dwarf::Walk::Enter;
  });
  return *(describes_types_ = found);
}

std::optional<Dwarf_Die> Statics::find(Finder finder) {
  for (const auto depth : {dwarf::Directory::Depth::Namespaces, dwarf::Directory::Depth::Functions}) {
    std::optional<dwarf::Directory>& own = own_[static_cast<size_t>(depth)];
    if (!own) own.emplace().add_unit(unit_, depth);
    if (const void* found = finder(*own)) return reader_.entry_at(found);
  }
  return relies_on_others_ ? reach_entry(reader_, finder(all_units_.get(reader_))) : std::nullopt;
}

StaticView Statics::view_of(std::optional<Dwarf_Die> variable, uint64_t offset) {
  if (!variable) return {};
  return {{&types_.of(*variable), static_cast<int64_t>(offset), 0, true},
          dwarf::text_of(*variable, DW_AT_name)};
}

StaticView Statics::at(ElfAddress address) {
  const symbols::Symbol* symbol = binary_.symbol_at(address);
  if (symbol == nullptr || symbol->kind == symbols::SymbolKind::Recovered) {
    const elf::Section* section = binary_.image()->section_at(address);
    if (section != nullptr && section->is_got()) return {.why_not = Verdict::GotSlot};
    const bool is_read_only =
        section != nullptr && ((section->flags & SHF_WRITE) == 0 || section->name.starts_with(".rodata") ||
                               section->name == ".data.rel.ro");
    return {.why_not = is_read_only ? Verdict::Literal : Verdict::UnknownGlobal};
  }
  if (symbol->raw_name.starts_with("_ZTV")) return {.why_not = Verdict::VirtualTable};
  if (symbol->raw_name.starts_with("CSWTCH.") || symbol->raw_name.starts_with(".L"))
    return {.why_not = Verdict::Literal};
  // Only a module's imports are data that looks like code.
  if (symbol->kind != symbols::SymbolKind::Data && binary_.image()->section_at(address) != nullptr)
    return {.why_not = Verdict::Literal};
  auto known = known_.find(symbol->start);
  if (known == known_.end()) {
    const auto variable = find([&](const dwarf::Directory& directory) {
      const void* defined = directory.variable_at(symbol->start);
      return defined != nullptr
                 ? defined
                 : directory.variable_named(symbol->raw_name.substr(0, symbol->raw_name.find('@')));
    });
    known = known_.emplace(symbol->start, view_of(variable, 0)).first;
  }
  StaticView found = known->second;
  found.view.offset = static_cast<int64_t>(address - symbol->start);
  return found;
}

StaticView Statics::behind_slot(ElfAddress address) {
  const disasm::Reference slot =
      references_.resolve({.target = address, .target_kind = isa::TargetKind::Memory, .access_size = 8});
  if (slot.kind != disasm::Reference::Kind::GotSlot) return {.why_not = Verdict::GotSlot};
  if (slot.symbol != nullptr) return {.address = slot.symbol->start + slot.offset};
  return view_of(find([&](const dwarf::Directory& directory) { return directory.variable_named(slot.name); }),
                 slot.offset);
}

StaticView Statics::thread_local_at(uint64_t offset) {
  // Some compilers give these no usable location, and a symbol of a function's own has another name.
  const disasm::Reference symbol = references_.thread_local_reference(offset);
  const auto by_name = [&](const dwarf::Directory& directory) {
    return directory.variable_named(symbol.name);
  };
  if (const auto named = symbol.name.empty() ? std::nullopt : find(by_name))
    return view_of(named, symbol.offset);
  uint64_t start = 0;
  const auto variable = find([&](const dwarf::Directory& directory) -> const void* {
    const auto [entry, entry_start] = directory.thread_local_before(offset);
    const auto candidate = reach_entry(reader_, entry);
    start = entry_start;
    return candidate && offset - start < types_.of(*candidate).size ? entry : nullptr;
  });
  return view_of(variable, offset - start);
}

bool Statics::has_address_constant(const isa::Instruction& instruction) const {
  const bool may_have = instruction.target_kind == isa::TargetKind::Immediate ||
                        instruction.target_kind == isa::TargetKind::Displacement;
  return may_have && binary_.image()->type() != ET_DYN &&
         references_.resolve(instruction).kind != disasm::Reference::Kind::None;
}

}  // namespace perfsift::datatype
