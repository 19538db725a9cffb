#pragma once

#include <map>
#include <string>

#include "dwarf/debug_info.h"
#include "support/sandbox.h"

namespace perfsift::test {

// Other tools show a function that has no linkage name without its scopes and parameters.
std::string plain_name(std::string_view name);

// A binary and its DWARF.
struct Debugged {
  explicit Debugged(const std::string& path);
  explicit Debugged(std::unique_ptr<elf::File> opened);

  // Every `step`th address of .text.
  std::vector<ElfAddress> code(uint64_t step = 1) const;
  // "inner file:line < ... < file:line". The last function is left out: tools take it from the symbols.
  std::string describe(ElfAddress address) const;
  std::map<uint64_t, std::string> describe_code(uint64_t step = 1) const;

  std::unique_ptr<elf::File> file;
  std::unique_ptr<dwarf::DebugInfo> info;
};

class DwarfSandbox : public Sandbox {
 public:
  // Builds tests/programs/inlines with gcc or clang, and returns the path.
  std::string build_inlines(const std::string& compiler, const std::string& flags,
                            const std::string& name) const;
  // From nm.
  std::pair<ElfAddress, ElfAddress> bounds_of(const std::string& binary, const std::string& symbol) const;
};

}  // namespace perfsift::test
