#include "symbols/kernel_variables.h"

namespace perfsift::symbols {

std::optional<FileOffset> find_kernel_variable(const Binary& kernel, RuntimeAddress address) {
  // Code reaches its variables by signed 32-bit distances. This spares most addresses the lookup.
  const FileOffset offset(address - kernel.identity().load_address);
  if (offset.value > INT32_MAX) return std::nullopt;
  const std::optional<ElfAddress> linked = kernel.elf_address(offset);
  const Symbol* symbol = linked ? kernel.symbol_at(*linked) : nullptr;
  return symbol && symbol->kind == SymbolKind::Data ? std::optional(offset) : std::nullopt;
}

}  // namespace perfsift::symbols
