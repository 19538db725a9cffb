// Text with a symbol on each line, read as a copy of kallsyms and as a JIT map.
#include "harness.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"

namespace perfsift::fuzz {
namespace {

void look_up_all(const symbols::NameSource* names) {
  if (names == nullptr) return;
  for (const symbols::Symbol& function : names->functions())
    for (const ElfAddress address : {function.start - 1, function.start, function.end()})
      if (const auto found = names->find(address))
        expect(found->holds(address), "a symbol holds the address that it was found by");
}

void read_kallsyms(const std::string& path, symbols::Kallsyms::Origin origin) {
  const symbols::Kallsyms list(FileDescriptor::open(path), origin);
  list.hides_addresses();
  list.has_module(list.last_module());
  look_up_all(list.core_names(list.address_of("_text").value_or(RuntimeAddress()).value).get());
  look_up_all(list.module_names("fat", RuntimeAddress(0xffffffffc0000000), 0x4000).get());
}

}  // namespace

void try_input(Bytes input) {
  const std::string path = store_file("symbols", input);
  attempt([&] { read_kallsyms(path, symbols::Kallsyms::Origin::Copy); });
  attempt([&] { read_kallsyms(path, symbols::Kallsyms::Origin::Kernel); });
  const symbols::JitMap map(std::string(as_text(input)), path);
  look_up_all(&map);
}

}  // namespace perfsift::fuzz
