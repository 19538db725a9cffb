#include "datatype/call_targets.h"

#include <elf.h>

#include <algorithm>

#include "disasm/function.h"
#include "elf/symbols.h"
#include "symbols/names.h"

namespace perfsift::datatype {

const std::vector<ElfAddress>& CallTargets::entries_of(const symbols::Binary& binary, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = entries_.try_emplace({&binary, name});
  std::vector<ElfAddress>& entries = known->second;
  const elf::File& image = *binary.image();
  for (const int type : {SHT_DYNSYM, SHT_SYMTAB}) {
    if (!is_new || !entries.empty()) break;
    const elf::SymbolTable table(image, image.find_section_of_type(type));
    for (size_t index = table.first_global(); index < table.size(); ++index) {
      const elf::Symbol symbol = table[index];
      if (!symbol.defined || symbol.name != name) continue;
      entries.push_back(symbol.address);
      if (symbol.type != STT_GNU_IFUNC) continue;
      // A stripped library has no names for the variants, but its resolver takes their addresses.
      const disasm::Function resolver(binary, {symbol.address, symbol.size});
      for (const isa::Instruction& instruction : resolver.instructions())
        if (instruction.target_kind == isa::TargetKind::Address) entries.push_back(instruction.target);
    }
  }
  return entries;
}

std::optional<std::string_view> CallTargets::name_of_call(const isa::Instruction& call,
                                                          const symbols::Binary& caller,
                                                          const disasm::References& references,
                                                          const symbols::Binary& binary, ElfAddress entry) {
  if (call.flow != isa::Flow::Call) return std::nullopt;
  const disasm::Reference target = references.resolve(call);
  const std::string_view name = symbols::unversioned(target.name);
  if (call.target_kind == isa::TargetKind::Code && &caller == &binary && call.callee() == entry) return name;
  const bool is_import = target.kind == disasm::Reference::Kind::GotSlot ||
                         (target.symbol != nullptr && target.symbol->kind == symbols::SymbolKind::PltStub) ||
                         caller.identity().kind == symbols::BinaryKind::Module;
  if (!is_import || name.empty() || std::ranges::count(entries_of(binary, name), entry) == 0)
    return std::nullopt;
  return name;
}

}  // namespace perfsift::datatype
