// A kernel's boot image: its wrappings, its table of symbols, its relocations and its code.
#include "elf/file.h"
#include "harness.h"
#include "symbols/btf.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  constexpr uint64_t text = 0xffffffff89400000;
  symbols::SearchOptions options = jailed_search();
  options.vmlinux = store_file("vmlinuz", input);
  symbols::BinarySet binaries(options, {});
  const symbols::Binary& kernel = binaries[binaries.intern(
      {.kind = symbols::BinaryKind::Kernel, .load_address = RuntimeAddress(text), .anchor = "_text"})];
  for (uint64_t offset = 0; offset < 0x8000; offset += 0x7f1)
    if (const symbols::Symbol* symbol = kernel.symbol_at(ElfAddress(text + offset)))
      expect(symbol->holds(ElfAddress(text + offset)), "a symbol holds the address that it was found by");
  if (const elf::File* image = kernel.image())
    for (const elf::Section& section : image->sections())
      for (const Bytes bytes : {section.stored, image->bytes_at(section.address)})
        expect(bytes.empty() ||
                   (bytes.data() >= image->bytes().data() && &bytes.back() <= &image->bytes().back()),
               "a section lies in its file");
  kernel.btf();
}

}  // namespace perfsift::fuzz
