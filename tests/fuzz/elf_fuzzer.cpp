// An ELF file: its symbols, PLT stubs, functions from .eh_frame, relocations, MiniDebugInfo and code.
#include "annotate/write.h"
#include "harness.h"
#include "jail.h"
#include "render/stdio.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  constexpr size_t most_functions = 12;
  constexpr uint64_t most_bytes_each = 160;
  symbols::BinarySet binaries(jailed_search(), {});
  const symbols::Binary& binary = store_binary(binaries, input);
  for (uint64_t offset = 0; offset < input.size(); offset += 97)
    if (const auto address = binary.elf_address(FileOffset(offset)))
      if (const symbols::Symbol* symbol = binary.symbol_at(*address))
        expect(symbol->holds(*address), "a symbol holds the address that it was found by");
  if (binary.arch() == nullptr) return;

  std::vector<annotate::Subject> subjects;
  const std::span<const symbols::Symbol> functions = binary.functions();
  for (size_t index = 0; index < functions.size(); index += functions.size() / most_functions + 1) {
    symbols::Symbol start = functions[index];
    start.size = std::min(start.size, most_bytes_each);
    if (!binary.image()->bytes_at(start.start).empty())
      subjects.push_back(annotate::Subject::of(binary, start));
  }
  if (const auto address = binary.elf_address(FileOffset(input.size() / 4)))
    if (const auto window = annotate::Subject::around(binary, *address)) subjects.push_back(*window);

  const annotate::Workspace workspace({}, {.symfs = jail_folder()});
  const annotate::Options options{
      .stable = input.size() % 3 == 0,
      .syntax = input.size() % 5 == 0 ? isa::Syntax::Intel : isa::Syntax::Default};
  expect_printable([&](Output& output) {
    if (input.size() % 7 == 0) {
      annotate::write_json(workspace, subjects, options, Workers(1), output);
      return;
    }
    annotate::write_text(
        workspace, subjects, options, Workers(1),
        [](std::string& text, const Row& row) { render::append_row(text, row, false); }, output);
  });
}

}  // namespace perfsift::fuzz
