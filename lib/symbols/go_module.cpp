#include "symbols/go_module.h"

#include <elf.h>

#include "elf/offsets.h"
#include "elf/relocations.h"

namespace perfsift::symbols {
namespace {

// The table's header is a magic number, two zeros, the least instruction size and the size of a word. Words
// follow; these are their numbers from 1.18 on.
constexpr size_t go_header_size = 8;
constexpr size_t header_text_word = 2;
constexpr size_t header_names_word = 3;

// The runtime's `moduledata` starts with the addresses of the table and of its names.
constexpr size_t module_text_word = 22;
constexpr size_t module_first_data_word = 38;
constexpr size_t module_words = 48;

std::optional<GoLayout> go_layout_of(Bytes table, const elf::File& image) {
  if (table.size() < go_header_size + 8 * size_t{image.address_size()} || table[4] != 0 || table[5] != 0 ||
      !std::has_single_bit(table[6]) || table[6] > 4 || table[7] != image.address_size())
    return std::nullopt;
  switch (load<uint32_t>(table.data(), image.byte_order())) {
    case 0xfffffffb: return GoLayout::Go12;
    case 0xfffffffa: return GoLayout::Go116;
    case 0xfffffff0: return GoLayout::Go118;
    case 0xfffffff1: return GoLayout::Go120;
    default: return std::nullopt;
  }
}

class GoModuleFinder {
 public:
  explicit GoModuleFinder(const elf::File& image) : image_(image), word_size_(image.address_size()) {}

  std::optional<GoModule> find() const {
    for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab"})
      if (const elf::Section* section = image_.find_section(name)) return module_at(*section, 0, true);
    // A C linker merges the table into another section of a position-independent file.
    const elf::Section* merged = image_.find_section(".data.rel.ro");
    if (!merged || (!image_.find_section(".go.buildinfo") && !image_.find_section(".note.go.buildid")))
      return std::nullopt;
    // Each false start costs a search for the runtime's record.
    int tries = 16;
    for (size_t offset = 0; offset < merged->stored.size() && tries > 0; offset += word_size_) {
      if (!go_layout_of(merged->stored.subspan(offset), image_)) continue;
      if (auto module = module_at(*merged, offset, false)) return module;
      --tries;
    }
    return std::nullopt;
  }

 private:
  std::optional<GoModule> module_at(const elf::Section& section, size_t offset, bool is_certain) const {
    const Bytes table = section.stored.subspan(offset);
    const std::optional<GoLayout> layout = go_layout_of(table, image_);
    if (!layout) return std::nullopt;
    GoModule module{*layout, table};
    if (*layout < GoLayout::Go118) return module;

    const Bytes header = table.subspan(go_header_size);
    const std::vector<ElfAddress> record =
        find_record(section.address + offset, word(header, header_names_word));
    if (record.empty()) {
      module.text = ElfAddress(word(header, header_text_word));
      return is_certain && module.text != ElfAddress() ? std::optional(module) : std::nullopt;
    }
    module.text = record[module_text_word];
    module.possible_function_data.assign(record.begin() + module_first_data_word, record.end());
    return module;
  }

  std::vector<ElfAddress> find_record(ElfAddress table, uint64_t names_offset) const {
    const ElfAddress names = table + names_offset;
    for (const std::string_view name : {".go.module", ".noptrdata"}) {
      const elf::Section* section = image_.find_section(name);
      if (!section) continue;
      const std::vector<ElfAddress> words = relocated_words(*section);
      for (size_t index = 0; index + module_words <= words.size(); ++index)
        if (words[index] == table && words[index + 1] == names)
          return {&words[index], &words[index] + module_words};
    }
    return {};
  }

  // Some linkers leave an address in the relocation alone.
  std::vector<ElfAddress> relocated_words(const elf::Section& section) const {
    std::vector<ElfAddress> words(section.stored.size() / word_size_);
    for (size_t index = 0; index < words.size(); ++index)
      words[index] = ElfAddress(word(section.stored, index));
    if (image_.type() != ET_DYN) return words;
    const ElfAddress end = section.address + words.size() * word_size_;
    for (const elf::Relocation& relocation : elf::dynamic_relocations(image_, section.address, end))
      if (const size_t index = (relocation.place - section.address) / word_size_;
          index < words.size() && words[index] == ElfAddress())
        words[index] = relocation.symbol.address + static_cast<uint64_t>(relocation.addend);
    return words;
  }

  uint64_t word(Bytes words, size_t index) const {
    return elf::load_word(&words[index * word_size_], word_size_, image_.byte_order());
  }

  const elf::File& image_;
  unsigned word_size_;
};

}  // namespace

std::optional<GoModule> find_go_module(const elf::File& image) { return GoModuleFinder(image).find(); }

}  // namespace perfsift::symbols
