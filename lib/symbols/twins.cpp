#include "symbols/twins.h"

#include <algorithm>

#include "dwarf/debug_info.h"
#include "symbols/names.h"
#include "symbols/qualified_name.h"

namespace perfsift::symbols {
namespace {

bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

// GNU ld cannot fold functions. The other linkers sign their work.
bool may_be_folded_by_linker(const Binary& binary) {
  return binary.identity().kind == BinaryKind::File &&
         std::ranges::any_of(std::array{binary.image(), binary.debug_file()}, [](const elf::File* file) {
           if (file == nullptr) return false;
           const elf::Section* comment = file->find_section(".comment");
           const std::string_view text = comment != nullptr ? as_text(comment->stored) : "";
           return text.find("LLD") != std::string_view::npos || text.find("mold") != std::string_view::npos ||
                  file->find_section(".note.gnu.gold-version") != nullptr;
         });
}

// The forms of a constructor have different linkage names and read the same, and so do a thunk and its
// target.
bool read_differently(std::string_view one, std::string_view other) {
  const std::array names{demangle(one), demangle(other)};
  if (names[0] == one || names[1] == other) return false;
  const auto text_of = [](const NamePart& part) {
    return std::tie(part.identifier, part.arguments, part.parameters);
  };
  return !std::ranges::equal(QualifiedName(names[0]).parts, QualifiedName(names[1]).parts, {}, text_of,
                             text_of);
}

// A mangled name holds each of its identifiers, after its length.
bool lacks_an_identifier(std::string_view mangled, std::string_view described) {
  return std::ranges::any_of(QualifiedName(described).parts, [&](const NamePart& part) {
    const std::string_view word = part.identifier;
    const bool is_abbreviated = word == "std" || word == "allocator" || word.starts_with("basic_");
    return !is_abbreviated && !word.empty() && std::ranges::all_of(word, is_identifier_character) &&
           mangled.find(std::to_string(word.size()).append(word)) == std::string_view::npos;
  });
}

}  // namespace

bool is_folded_twin(const Binary& binary, const Symbol& symbol, std::string_view described) {
  const auto stem = [](std::string_view name) { return name.substr(0, name.find_first_of(".@")); };
  const std::string_view name = stem(symbol.raw_name);
  if (symbol.kind != SymbolKind::Function || described.empty() || name == stem(described)) return false;
  if (is_mangled(name))
    return is_mangled(described) ? read_differently(name, stem(described))
                                 : lacks_an_identifier(name, described);
  // C has real aliases, such as malloc for __libc_malloc, but those have no definition of their own.
  const dwarf::DebugInfo* debug_info = binary.debug_info();
  return debug_info != nullptr &&
         (debug_info->unit_defines(symbol.start, name) ||
          (may_be_folded_by_linker(binary) && debug_info->some_c_unit_defines(name)));
}

dwarf::SourceLine declaration_of(const Binary& binary, ElfAddress start) {
  const dwarf::DebugInfo* debug_info = binary.debug_info();
  const auto frames =
      debug_info != nullptr ? debug_info->frames_at(start) : std::vector<dwarf::SourceFrame>();
  return frames.empty() ? dwarf::SourceLine() : frames.back().declaration;
}

std::string_view source_file_of(const Binary& binary, ElfAddress start) {
  const std::string_view file = declaration_of(binary, start).file;
  return file.empty() ? binary.unit_of(start) : file;
}

}  // namespace perfsift::symbols
