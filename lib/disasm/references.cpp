#include "disasm/references.h"

#include <elf.h>

#include <algorithm>

#include "elf/offsets.h"
#include "isa/arch.h"

namespace perfsift::disasm {
namespace {

using isa::TargetKind;
using Kind = Reference::Kind;

std::vector<elf::Relocation> read_slot_relocations(const elf::File& image) {
  // One by one, because lld puts all of .data between .got and .got.plt.
  constexpr size_t most_tables = 4;
  std::vector<elf::Relocation> all;
  for (size_t tables = 0; const elf::Section& section : image.sections())
    if (section.is_got() && tables++ < most_tables)
      std::ranges::copy(elf::dynamic_relocations(image, section.address, section.address + section.size),
                        std::back_inserter(all));
  std::ranges::stable_sort(all, {}, &elf::Relocation::place);
  return all;
}

std::vector<elf::Relocation> read_code_relocations(const elf::File& image) {
  std::vector<elf::Relocation> all;
  for (const elf::Section& section : image.sections()) {
    const elf::Section* patched = section.type == SHT_RELA ? image.section(section.info) : nullptr;
    if (patched == nullptr || !patched->is_code()) continue;
    std::ranges::copy(elf::read_relocations(image, section), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, &elf::Relocation::place);
  return all;
}

std::vector<elf::Symbol> read_thread_locals(const symbols::Binary& binary) {
  std::vector<elf::Symbol> found;
  for (const elf::File* file : {binary.image(), binary.debug_file()}) {
    if (file == nullptr || !found.empty()) continue;
    const elf::SymbolTable table(*file, file->find_section_of_type(SHT_SYMTAB));
    for (size_t index = 0; index < table.size(); ++index)
      if (table[index].type == STT_TLS && table[index].defined) found.push_back(table[index]);
  }
  return found;
}

// The text of a C string at the start of `bytes`.
std::optional<std::string_view> string_at(Bytes bytes) {
  constexpr size_t longest = 4096;
  bytes = bytes.first(std::min(bytes.size(), longest));
  const std::string_view text = before_nul(bytes);
  if (text.empty() || text.size() == bytes.size()) return std::nullopt;
  const auto is_text = [](char letter) {
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t' || letter == '\r';
  };
  if (!std::ranges::all_of(text, is_text)) return std::nullopt;
  return text;
}

// Small little-endian integers and round big-endian floats also start with a few printable bytes.
bool may_be_number(std::string_view text, Bytes bytes, ElfAddress address, std::endian order) {
  const bool zeros_follow = text.size() + 1 < bytes.size() && bytes[text.size() + 1] == 0;
  const bool like_number =
      order == std::endian::little ? text.size() == 1 : text.size() <= 3 && text[0] >= '<' && text[0] <= 'K';
  return like_number && zeros_follow && address.value % 4 == 0;
}

}  // namespace

References::References(const symbols::Binary& binary) : binary_(binary), image_(*binary.image()) {}

Reference References::resolve(const isa::Instruction& instruction) const {
  if (!holds_address(instruction)) return {};
  const ElfAddress target = instruction.target;
  if (instruction.target_kind == TargetKind::Code)
    if (const Reference code = symbol_reference(target); code.kind != Kind::None) return code;

  const elf::Section* section = image_.section_at(target);
  // The end of a table may be the end of its section.
  if (section == nullptr && instruction.target_kind == TargetKind::Address)
    section = image_.section_at(target - 1);
  Reference reference;
  if (section != nullptr && section->is_got()) reference = slot_reference(instruction);
  if (reference.kind == Kind::None) reference = symbol_reference(target);
  if (reference.kind == Kind::None && section != nullptr)
    reference = literal_reference(instruction, *section);

  // In a program at a fixed place, a mask or a size can look like an address inside something.
  if (instruction.target_kind == TargetKind::Immediate && image_.type() == ET_EXEC) {
    const bool is_round = target.value % 0x1000 == 0 || (target.value + 1) % 0x1000 == 0;
    const bool in_code = section != nullptr && section->is_code();
    const bool is_inside = reference.offset != 0 || reference.kind == Kind::Section;
    if (in_code ? is_inside || is_round : is_inside && is_round) return {};
  }
  return reference;
}

bool References::holds_address(const isa::Instruction& instruction) const {
  const TargetKind kind = instruction.target_kind;
  if (kind != TargetKind::Immediate && kind != TargetKind::Displacement)
    return kind != TargetKind::None && kind != TargetKind::Page;
  if (image_.type() == ET_EXEC) {
    const elf::Section* section = image_.section_at(instruction.target);
    return section != nullptr && section->address.value != 0;
  }
  if (image_.type() != ET_REL) return false;
  const auto& relocations = code_relocations_.get([&] { return read_code_relocations(image_); });
  for (auto next = std::ranges::lower_bound(relocations, instruction.address, {}, &elf::Relocation::place);
       next != relocations.end() && next->place < instruction.end(); ++next)
    if (next->symbol.address + next->addend == instruction.target) return true;
  return false;
}

Reference References::symbol_reference(ElfAddress address) const {
  const symbols::Symbol* symbol = binary_.symbol_at(address);
  if (symbol == nullptr) return {};
  return {.kind = symbol->kind == symbols::SymbolKind::Data ? Kind::Data : Kind::Code,
          .name = symbol->raw_name,
          .offset = address - symbol->start,
          .symbol = symbol};
}

Reference References::slot_reference(const isa::Instruction& instruction) const {
  const auto& relocations = slot_relocations_.get([&] { return read_slot_relocations(image_); });
  const auto found = std::ranges::lower_bound(relocations, instruction.target, {}, &elf::Relocation::place);
  Reference reference;
  if (found == relocations.end() || found->place != instruction.target) {
    // A static link and a packed relative relocation both leave the address in the slot.
    const Bytes slot = image_.bytes_at(instruction.target);
    const uint64_t stored = slot.size() >= image_.address_size()
                                ? elf::load_word(slot.data(), image_.address_size(), image_.byte_order())
                                : 0;
    if (stored != 0 && instruction.target_kind == TargetKind::Memory)
      reference = symbol_reference(ElfAddress(stored));
  } else if (!found->symbol.name.empty()) {
    reference.name = found->symbol.name;
    const symbols::Symbol* own = found->symbol.defined && found->symbol.type != STT_TLS
                                     ? binary_.symbol_at(found->symbol.address)
                                     : nullptr;
    if (own != nullptr && own->start == found->symbol.address) reference.symbol = own;
  } else if (const isa::Linkage* linkage = binary_.arch()->linkage) {
    const isa::RelocationKind kind = linkage->relocation_type(found->type).kind;
    if (kind == isa::RelocationKind::Relative || kind == isa::RelocationKind::Irelative)
      reference = symbol_reference(ElfAddress(found->addend));
    if (kind == isa::RelocationKind::TlsOffset) reference = thread_local_reference(found->addend);
  }
  if (!reference.name.empty()) reference.kind = Kind::GotSlot;
  return reference;
}

Reference References::thread_local_reference(uint64_t offset) const {
  for (const elf::Symbol& symbol : thread_locals_.get([&] { return read_thread_locals(binary_); }))
    if (offset - symbol.address.value < symbol.size)
      return {.name = symbol.name, .offset = offset - symbol.address.value};
  return {};
}

Reference References::literal_reference(const isa::Instruction& instruction,
                                        const elf::Section& section) const {
  const uint64_t offset = instruction.target - section.address;
  const bool read_only =
      (section.flags & (SHF_WRITE | SHF_EXECINSTR)) == 0 || section.name.starts_with(".rodata");
  if (read_only && section.type == SHT_PROGBITS) {
    const Bytes bytes = image_.bytes_at(instruction.target);
    const TargetKind kind = instruction.target_kind;
    if (kind == TargetKind::Memory && instruction.access_size != 0 && instruction.access_size <= bytes.size())
      return {.kind = Kind::Constant, .bytes = bytes.first(instruction.access_size)};
    if (const auto text =
            kind == TargetKind::Address || kind == TargetKind::Immediate ? string_at(bytes) : std::nullopt) {
      const bool is_unsure = may_be_number(*text, bytes, instruction.target, image_.byte_order());
      return {.kind = is_unsure ? Kind::Section : Kind::String,
              .name = section.name,
              .offset = offset,
              .bytes = bytes_of(*text)};
    }
  }
  return {.kind = Kind::Section, .name = section.name, .offset = offset};
}

}  // namespace perfsift::disasm
