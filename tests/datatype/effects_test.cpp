// The effects of s390x and aarch64 instructions come from our own tables, so objdump checks them on a program
// and a C library.

#include "isa/effects.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

struct Dumped {
  std::string_view mnemonic;
  std::string_view operands;
};

bool starts_with_any(std::string_view mnemonic, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, ' '),
                             [&](std::string_view prefix) { return mnemonic.starts_with(prefix); });
}

std::optional<unsigned> first_register(std::string_view operands, std::string_view prefix) {
  if (!operands.starts_with(prefix)) return std::nullopt;
  return parse_integer<unsigned>(operands.substr(prefix.size(), operands.find(',') - prefix.size()));
}

bool s390x_agrees(const Dumped& dumped, const isa::Effects& effects) {
  const isa::Sum& address = effects.access.address;
  if (const auto first = first_register(dumped.operands, "%r")) {
    const bool only_reads = starts_with_any(dumped.mnemonic, "st c tm b j ex nop") &&
                            !starts_with_any(dumped.mnemonic, "cs bras brct basr");
    if (!only_reads && !starts_with_any(dumped.mnemonic, "sfpc sfasr") && !effects.writes(*first))
      return false;
  }
  if (!effects.access.exists())
    return dumped.operands.find("(%r") == std::string_view::npos ||
           starts_with_any(dumped.mnemonic, "la s r b nop v lc ex t lfpc lm");
  if (address.base == isa::no_register || dumped.operands.find("%r0") != std::string_view::npos) return true;
  const std::string index = address.index == isa::no_register ? "" : fmt::format("%r{},", address.index);
  const std::string operands = "," + std::string(dumped.operands);
  const bool is_store = dumped.mnemonic.starts_with("st");
  return (!is_store || (effects.access.writes && !effects.access.reads)) &&
         (operands.find(fmt::format(",{}({}%r{})", address.constant, index, address.base)) !=
              std::string::npos ||
          operands.starts_with(
              fmt::format(",{}({},%r{})", address.constant, effects.access.size, address.base)));
}

bool aarch64_agrees(const Dumped& dumped, const isa::Effects& effects) {
  const isa::MemoryAccess& access = effects.access;
  const auto wide = first_register(dumped.operands, "x");
  const auto first = wide ? wide : first_register(dumped.operands, "w");
  const bool only_reads =
      starts_with_any(dumped.mnemonic, "st cm cc cb tb tst br blr ret swp ldadd ldclr ldset ldeor");
  if (first && !only_reads && !effects.writes(*first)) return false;
  const size_t open = dumped.operands.find(", [");
  if (open == std::string_view::npos) return !access.exists() || access.address.space == isa::Space::Image;
  // Memory tags and SVE.
  if (starts_with_any(dumped.mnemonic, "stg stzg st2g stz2g ldg") || dumped.operands.starts_with("{z"))
    return true;
  std::string address = access.address.base == 31 ? "sp" : fmt::format("x{}", access.address.base);
  if (access.address.index != isa::no_register)
    address += fmt::format(", {}{}", dumped.operands.find("xtw") != std::string_view::npos ? 'w' : 'x',
                           access.address.index);
  else
    address += access.address.constant != 0 ? fmt::format(", #{}]", access.address.constant) : "]";
  const bool advances =
      dumped.operands.ends_with('!') || dumped.operands.find("], ") != std::string_view::npos;
  return dumped.operands.substr(open + 3).starts_with(address) &&
         (dumped.mnemonic.starts_with("st") ? access.writes : access.reads) &&
         (!advances || effects.writes(access.address.base));
}

class EffectsAgainstObjdump : public Sandbox {
 public:
  // An example for each mnemonic, from the first part of the code.
  std::map<std::string, std::string> disagreements(const std::string& library,
                                                   bool (*agrees)(const Dumped&, const isa::Effects&)) const {
    const auto file = elf::File::open(library);
    const elf::Section& section = *file->find_section(".text");
    const Bytes code = section.stored.first(std::min<size_t>(section.stored.size(), 200'000));
    const isa::Arch& arch = *isa::find_arch(file->machine());
    const std::vector<isa::Instruction> instructions = arch.disassembly->decode(code, section.address, {});
    const std::string dump = run(fmt::format("objdump -dz -j .text --no-show-raw-insn --stop-address={} {}",
                                             instructions.back().address.value, library));
    std::map<std::string, std::string> examples;
    size_t compared = 0;
    for (std::string_view rest = dump; !rest.empty();) {
      const std::vector<std::string_view> columns = split(take_line(rest), '\t');
      if (columns.size() < 3 || columns[1].starts_with('.')) continue;
      const ElfAddress address(
          parse_integer<uint64_t>(columns[0].substr(0, columns[0].size() - 1), 16).value());
      const auto ours = std::ranges::lower_bound(instructions, address, {}, &isa::Instruction::address);
      if (ours->address != address) continue;
      ++compared;
      const Bytes bytes = code.subspan(address - section.address, ours->size);
      if (!agrees({columns[1], columns[2]}, arch.effects->of(*ours, bytes)))
        examples.emplace(columns[1], columns[2]);
    }
    EXPECT_GT(compared, instructions.size() * 8 / 10);
    return examples;
  }

  void check(const std::string& machine, bool (*agrees)(const Dumped&, const isa::Effects&)) const {
    const std::string ours = source_path("tests/fixtures/" + machine + "/symfs/opt/workload/workload");
    if (attempt("objdump -d --stop-address=0 " + ours).status != 0)
      GTEST_SKIP() << "objdump does not know " << machine;
    EXPECT_THAT(disagreements(ours, agrees), testing::IsEmpty());
    REQUIRE_SHARED();
    const std::string libc = fmt::format("recordings/{0}/symfs/usr/lib/{0}-linux-gnu/libc.so.6", machine);
    EXPECT_THAT(disagreements(shared_path(libc), agrees), testing::IsEmpty());
  }
};

TEST_F(EffectsAgainstObjdump, S390x) { check("s390x", s390x_agrees); }
TEST_F(EffectsAgainstObjdump, Aarch64) { check("aarch64", aarch64_agrees); }

}  // namespace
}  // namespace perfsift::test
