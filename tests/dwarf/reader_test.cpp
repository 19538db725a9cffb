#include "dwarf/reader.h"

#include <dwarf.h>

#include <set>

#include "base/error.h"
#include "debugged.h"
#include "dwarf/entries.h"

namespace perfsift::test {
namespace {

class ReaderTest : public DwarfSandbox {};

// The subprogram with `address`, then the blocks and inlined calls that hold it.
std::vector<Dwarf_Die> scopes_at(dwarf::Reader& reader, ElfAddress address) {
  const auto function = reader.function_at(address);
  if (!function) return {};
  std::vector<Dwarf_Die> scopes{*function};
  dwarf::walk_below(*function, [&](Dwarf_Die& entry, size_t depth) {
    const int tag = dwarf_tag(&entry);
    if (depth + 1 != scopes.size() || (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine))
      return dwarf::Walk::Skip;
    bool inside = false;
    reader.for_each_range(entry, [&](dwarf::AddressRange range) { inside |= range.contains(address); });
    if (inside) scopes.push_back(entry);
    return inside ? dwarf::Walk::Enter : dwarf::Walk::Skip;
  });
  return scopes;
}

// Each variable in scope at each address, with the first operation of its location there.
std::set<std::string> variable_locations(const Debugged& program) {
  dwarf::Reader reader(*program.info);
  std::set<std::string> found;
  for (const ElfAddress address : program.code()) {
    for (const Dwarf_Die& scope : scopes_at(reader, address)) {
      dwarf::walk_below(scope, [&](Dwarf_Die& entry, size_t) {
        Dwarf_Attribute attribute;
        if (!dwarf_attr(&entry, DW_AT_location, &attribute)) return dwarf::Walk::Skip;
        for (const auto& [range, operations] : reader.locations(attribute)) {
          if (range.contains(address) && operations.size() == 1)
            found.insert(fmt::format("{:x} {} {:x}", address.value, dwarf::text_of(entry, DW_AT_name),
                                     operations[0].atom));
        }
        return dwarf::Walk::Skip;
      });
    }
  }
  return found;
}

TEST_F(ReaderTest, SplitUnitsHaveTheLocationsOfPlainOnes) {
  for (const char* compiler : {"gcc", "clang"}) {
    REQUIRE_TOOL(compiler);
    for (const std::string version : {"-gdwarf-4", "-gdwarf-5"}) {
      const auto plain = variable_locations(Debugged(build_inlines(compiler, version, "plain")));
      EXPECT_GT(plain.size(), 500U);
      EXPECT_TRUE(
          variable_locations(Debugged(build_inlines(compiler, version + " -gsplit-dwarf", "split"))) == plain)
          << compiler << version;
    }
  }
}

TEST_F(ReaderTest, ScopesHoldTheInlineFramesAndServeEveryReader) {
  const Debugged program(build_inlines("gcc", "", "program"));
  dwarf::Reader reader(*program.info);
  const dwarf::Reader other(*program.info);
  const auto [start, end] = bounds_of("program", "main");
  for (ElfAddress address = start; address < end; address = address + 1) {
    std::vector<std::string_view> names;
    for (Dwarf_Die scope : scopes_at(reader, address))
      if (dwarf_tag(&scope) != DW_TAG_lexical_block)
        names.insert(names.begin(), dwarf::linkage_name_of(other.entry_at(scope.addr).value()));
    std::vector<std::string> expected;
    for (const dwarf::SourceFrame& frame : program.info->frames_at(address))
      expected.push_back(plain_name(frame.function));
    ASSERT_THAT(names, testing::ElementsAreArray(expected));
  }
  EXPECT_THAT(std::string(dwarf::text_of(reader.unit_at(start).value(), DW_AT_name)),
              testing::EndsWith("first.cpp"));
}

TEST_F(ReaderTest, WalkVisitsWhatReadelfLists) {
  for (const char* compiler : {"gcc", "clang"}) {
    REQUIRE_TOOL(compiler);
    const Debugged program(build_inlines(compiler, "", "program"));
    std::string visited;
    dwarf::Reader(*program.info).for_each_unit([&](Dwarf_Die root) {
      dwarf::walk_below(root, [&](Dwarf_Die& entry, size_t depth) {
        visited += fmt::format("<{}><{:x}>\n", depth + 1, dwarf_dieoffset(&entry));
        return dwarf::Walk::Enter;
      });
      return true;
    });
    EXPECT_EQ(visited, run("readelf -wi program | grep DW_TAG | grep -oE '<[1-9][0-9]*><[0-9a-f]+>'"));
  }
}

}  // namespace
}  // namespace perfsift::test
