#include "symbols/name_match.h"

#include <elf.h>

#include "elf/symbols.h"

namespace perfsift::symbols {
namespace {

// Takes a bracketed list off the front of `text`, if there is one.
void skip_list(std::string_view& text, char open, char close) {
  if (!text.starts_with(open)) return;
  for (int depth = 0; !text.empty();) {
    depth += (text.front() == open ? 1 : 0) - (text.front() == close ? 1 : 0);
    text.remove_prefix(1);
    if (depth == 0) return;
  }
}

bool is_decoration(std::string_view rest) {
  while (rest.starts_with("[abi:")) skip_list(rest, '[', ']');
  if (rest.starts_with("::<")) rest.remove_prefix(2);
  skip_list(rest, '<', '>');
  const bool has_parameters = rest.starts_with('(');
  skip_list(rest, '(', ')');
  // What goes on with "::" is something inside the function, such as a lambda.
  if (has_parameters) return rest.find("::") == std::string_view::npos && !rest.ends_with("@plt");
  return rest.empty() || rest.starts_with('.') || (rest.starts_with('@') && rest != "@plt");
}

}  // namespace

bool answers_to(std::string_view name, std::string_view typed) {
  if (name == typed) return true;
  int depth = 0;
  for (size_t start = 0; start < name.size() && !typed.empty(); ++start) {
    const bool follows_return_type =
        start > 0 && depth == 0 && name[start - 1] == ' ' && !name.ends_with(typed);
    if ((start == 0 || follows_return_type) && name.substr(start).starts_with(typed) &&
        is_decoration(name.substr(start + typed.size())))
      return true;
    depth += (name[start] == '<' || name[start] == '(' ? 1 : 0) -
             (name[start] == '>' || name[start] == ')' ? 1 : 0);
  }
  return false;
}

std::vector<ElfAddress> addresses_of_alias(const Binary& binary, std::string_view name) {
  const std::string variant = "__" + std::string(name) + "_";
  std::vector<ElfAddress> aliased;
  std::vector<ElfAddress> variants;
  bool is_ifunc = false;
  for (const elf::File* file : {binary.image(), binary.debug_file()}) {
    if (file == nullptr) continue;
    for (const int type : {SHT_DYNSYM, SHT_SYMTAB}) {
      const elf::SymbolTable table(*file, file->find_section_of_type(type));
      for (size_t index = 0; index < table.size(); ++index) {
        const elf::Symbol symbol = table[index];
        if (!symbol.defined) continue;
        if (symbol.type == STT_GNU_IFUNC && symbol.name == name) is_ifunc = true;
        if (symbol.type == STT_FUNC && symbol.name == name) aliased.push_back(symbol.address);
        if (symbol.type == STT_FUNC && symbol.name.starts_with(variant)) variants.push_back(symbol.address);
      }
    }
  }
  return is_ifunc ? variants : aliased;
}

}  // namespace perfsift::symbols
