#include "annotate/subject.h"

#include "disasm/window.h"

namespace perfsift::annotate {

Subject Subject::of(const symbols::Binary& binary, const symbols::Symbol& symbol) {
  return {.binary = &binary,
          .extent = disasm::extent_of(symbol),
          .raw_name = symbol.raw_name,
          .is_named = symbol.kind != symbols::SymbolKind::Recovered};
}

std::optional<Subject> Subject::around(const symbols::Binary& binary, ElfAddress address) {
  if (const symbols::Symbol* symbol = binary.symbol_at(address))
    return symbol->kind != symbols::SymbolKind::Data ? std::optional(of(binary, *symbol)) : std::nullopt;
  const std::vector<disasm::Extent> windows = disasm::windows_around(binary, {&address, 1});
  if (windows.empty()) return std::nullopt;
  return Subject{.binary = &binary, .extent = windows[0]};
}

}  // namespace perfsift::annotate
