// An ELF file's code, variables and types: what each instruction touches, and the layouts of those types.
#include <numeric>

#include "datatype/layout.h"
#include "harness.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  constexpr size_t most_functions = 8;
  constexpr uint64_t most_bytes_each = 400;
  symbols::BinarySet binaries(jailed_search(), {});
  const symbols::Binary& binary = store_binary(binaries, input);
  if (!disasm::has_code(binary)) return;
  const datatype::Analyzer analyzer;
  const std::span<const symbols::Symbol> functions = binary.functions();
  for (const symbols::Symbol& function : functions.last(std::min(functions.size(), most_functions))) {
    const disasm::Function code(binary, {function.start, std::min(function.size, most_bytes_each)});
    if (code.size() == 0) continue;
    std::vector<size_t> instructions(code.size());
    std::iota(instructions.begin(), instructions.end(), 0);
    std::string last_type;
    for (const datatype::Access& access : analyzer.analyze(datatype::FlowGraph(code), instructions)) {
      access.field_label(true);
      if (access.verdict == datatype::Verdict::Typed && std::exchange(last_type, access.type) != access.type)
        datatype::lay_out({.handle = access.handle, .uses = {{&access, {{}}, access.offset}}}, analyzer);
    }
  }
}

}  // namespace perfsift::fuzz
