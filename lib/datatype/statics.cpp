#include "datatype/statics.h"

#include <elf.h>

#include "isa/arch.h"

namespace perfsift::datatype {
namespace {

// Where the thread pointer is, counted from the start of the program's thread-local block.
int64_t find_thread_pointer(const elf::File& image, const isa::CallingConvention& convention) {
  if (convention.thread_pointer_in_block) return *convention.thread_pointer_in_block;
  ElfAddress start(UINT64_MAX);
  ElfAddress end;
  uint64_t alignment = 1;
  for (const elf::Section& section : image.sections()) {
    if ((section.flags & SHF_TLS) == 0) continue;
    start = std::min(start, section.address);
    end = std::max(end, section.address + section.size);
    alignment = std::max(alignment, section.alignment);
  }
  const auto aligned = [&](uint64_t size) { return typeinfo::aligned_up(size, alignment); };
  return static_cast<int64_t>(convention.thread_header_size != 0 ? -aligned(convention.thread_header_size)
                                                                 : aligned(end - start));
}

StaticView view_of(typeinfo::Variable variable, uint64_t offset) {
  if (variable.type == nullptr) return {};
  return {{variable.type, static_cast<int64_t>(offset), 0, true}, variable.name};
}

}  // namespace

Statics::Statics(const disasm::References& references, const symbols::Binary& binary,
                 typeinfo::Source& source)
    : references_(references),
      binary_(binary),
      source_(source),
      thread_pointer_offset_(find_thread_pointer(*binary.image(), binary.arch()->calling_convention())) {}

StaticView Statics::at(ElfAddress address) {
  const symbols::Symbol* symbol = binary_.symbol_at(address);
  if (symbol == nullptr || symbol->kind == symbols::SymbolKind::Recovered) {
    if (const auto [variable, offset] = source_.variable_at(address); variable.type != nullptr)
      return view_of(variable, offset);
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
  // A module's imports look like code, and so do all variables of a kernel whose .data is executable.
  if (symbol->kind != symbols::SymbolKind::Data)
    if (const elf::Section* section = binary_.image()->section_at(address);
        section != nullptr && (section->flags & SHF_WRITE) == 0)
      return {.why_not = Verdict::Literal};
  auto known = known_.find(symbol->start);
  if (known == known_.end())
    known = known_.emplace(symbol->start, view_of(source_.variable_of(*symbol), 0)).first;
  StaticView found = known->second;
  found.view.offset = static_cast<int64_t>(address - symbol->start);
  return found;
}

StaticView Statics::behind_slot(ElfAddress address) {
  const disasm::Reference slot = references_.resolve({.target = address,
                                                      .target_kind = isa::TargetKind::Memory,
                                                      .access_size = binary_.arch()->address_size});
  if (slot.kind != disasm::Reference::Kind::GotSlot) return {.why_not = Verdict::GotSlot};
  if (slot.symbol != nullptr) return {.address = slot.symbol->start + slot.offset};
  return view_of(source_.variable_named(slot.name), slot.offset);
}

StaticView Statics::thread_local_at(uint64_t offset) {
  // Some compilers give these no usable location, and a symbol of a function's own has another name.
  const disasm::Reference symbol = references_.thread_local_reference(offset);
  const typeinfo::Variable named =
      symbol.name.empty() ? typeinfo::Variable() : source_.variable_named(symbol.name);
  if (named.type != nullptr) return view_of(named, symbol.offset);
  const auto [variable, inside] = source_.thread_local_at(offset);
  return view_of(variable, inside);
}

bool Statics::has_address_constant(const isa::Instruction& instruction) const {
  const bool may_have = instruction.target_kind == isa::TargetKind::Immediate ||
                        instruction.target_kind == isa::TargetKind::Displacement;
  return may_have && binary_.image()->type() != ET_DYN &&
         references_.resolve(instruction).kind != disasm::Reference::Kind::None;
}

}  // namespace perfsift::datatype
