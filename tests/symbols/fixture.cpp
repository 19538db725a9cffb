#include "fixture.h"

#include <cstdlib>

#include "base/error.h"
#include "elf/file.h"

namespace perfsift::symbols {

SymbolsFixture::SymbolsFixture() { unsetenv("DEBUGINFOD_URLS"); }

const Binary& SymbolsFixture::open(const BinaryIdentity& identity) { return open_last({identity}); }

const Binary& SymbolsFixture::open_last(const std::vector<BinaryIdentity>& identities) {
  BinarySet& set = *sets_.emplace_back(std::make_unique<BinarySet>(options, host));
  BinaryId id;
  for (const BinaryIdentity& identity : identities) id = set.intern(identity);
  return set[id];
}

BinaryIdentity SymbolsFixture::identity_of(const std::string& file) const {
  const std::string full = file.starts_with('/') ? file : path(file);
  return {.path = full, .build_id = elf::File::open(full)->build_id()};
}

void SymbolsFixture::put_in_cache(const std::string& file, const BuildId& id, const std::string& entry) {
  const std::string hex = id.hex();
  run(
      fmt::format("mkdir -p cache/any/{0} cache/.build-id/{1} && cp {3} cache/any/{0}/{4} && ln -sfn "
                  "../../any/{0} cache/.build-id/{1}/{2}",
                  hex, hex.substr(0, 2), hex.substr(2), file, entry));
  options.build_id_cache = path("cache");
}

std::string name_at(const Binary& binary, ElfAddress address) {
  const Symbol* symbol = binary.symbol_at(address);
  return symbol ? std::string(symbol->raw_name) : "";
}

std::string name_at(const Binary& binary, FileOffset offset) {
  const std::optional<ElfAddress> address = binary.elf_address(offset);
  return address ? name_at(binary, *address) : "";
}

std::string problem_of(const Binary& binary) {
  constexpr std::array kinds = {"Missing", "Stale", "Unreadable"};
  const std::optional<Problem>& problem = binary.problem();
  return problem ? fmt::format("{}: {}", kinds[static_cast<size_t>(problem->kind)], problem->message) : "";
}

BuildId made_up_build_id() { return BuildId(bytes_of("no file has this id.")); }

}  // namespace perfsift::symbols
