#include <random>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "elf/file.h"
#include "fixture.h"

namespace perfsift::symbols {
namespace {

class ElfSymbols : public SymbolsFixture {
 public:
  const Binary& assemble(const std::string& source) {
    write("lib.s", ".text\n" + source);
    run("cc -shared -nostdlib lib.s -o lib.so");
    return open_file("lib.so");
  }

  // Every stub that objdump names, but for those of ifuncs, which it leaves as "*ABS*+0x...".
  void expect_stubs_of_objdump(const std::string& file, const std::string& objdump = "objdump") {
    const Binary& binary = open_file(file);
    const auto stubs = test::lines_of(run(fmt::format(
        R"({} -d -j .plt -j .plt.sec -j .plt.got {} | sed -n 's/^\([0-9a-f]*\) <\([^*]*@plt\)>:$/\1 \2/p')",
        objdump, file)));
    ASSERT_FALSE(stubs.empty()) << file;
    for (const std::string& stub : stubs) {
      const ElfAddress address(std::stoull(stub, nullptr, 16));
      EXPECT_EQ(name_at(binary, address + 4), split(stub, ' ')[1]) << file;
    }
  }

  // The name of what main calls first.
  std::string first_callee(const std::string& file) {
    const std::string target = run("objdump --disassemble=main --no-show-raw-insn " + file +
                                   " | awk '$2 ~ /^(call|bl|brasl)/ {sub(/.*,/, \"\", $3); print $3}'");
    return name_at(open_file(file), ElfAddress(std::stoull(target, nullptr, 16)));
  }

  std::vector<std::string> linkers() const {
    std::vector<std::string> found;
    for (const std::string linker : {"bfd", "lld", "mold"})
      if (has_tool("ld." + linker)) found.push_back("-fuse-ld=" + linker);
    return found;
  }
};

TEST_F(ElfSymbols, OffsetsLeadToTheRightNameWithEveryLinker) {
  for (const std::string& linker : linkers()) {
    for (const std::string pie : {"-pie", "-no-pie"}) {
      run(fmt::format("rm -f spin && cc -O1 {} {} $PROGRAMS/spin.c -o spin", linker, pie));
      const std::string offset = run(R"(objdump -dF spin | sed -n 's/.*<hot> (File Offset: \(.*\)):/\1/p')");
      const Binary& binary = open_file("spin");
      EXPECT_FALSE(binary.is_loaded());
      EXPECT_EQ(binary.elf_address(FileOffset(std::stoull(offset, nullptr, 16))), address_in("spin", "hot"))
          << linker;
      EXPECT_TRUE(binary.is_loaded());
      EXPECT_EQ(name_at(binary, address_in("spin", "hot") + 5), "hot") << linker;
      EXPECT_EQ(problem_of(binary), "");
    }
  }
}

TEST_F(ElfSymbols, FindsData) {
  run("cc -O1 $PROGRAMS/spin.c -o spin");
  const Binary& binary = open_file("spin");
  const Symbol* sink = binary.symbol_at(address_in("spin", "sink") + 3);
  ASSERT_TRUE(sink);
  EXPECT_EQ(sink->raw_name, "sink");
  EXPECT_EQ(sink->kind, SymbolKind::Data);
  EXPECT_EQ(sink, binary.symbol_at(sink->start));
  EXPECT_EQ(name_at(binary, ElfAddress(1 << 30)), "");
  for (const Symbol& function : binary.functions()) EXPECT_NE(function.kind, SymbolKind::Data);
}

TEST_F(ElfSymbols, ADataLabelNamesOnlyItsOwnAddress) {
  const Binary& binary = assemble(".data; table: .skip 64");
  EXPECT_EQ(name_at(binary, address_in("lib.so", "table")), "table");
  EXPECT_EQ(name_at(binary, address_in("lib.so", "table") + 1), "");
}

TEST_F(ElfSymbols, ChoosesAmongAliasesAsPerfDoes) {
  const Binary& binary = assemble(R"(
    .macro name n; .type \n, %function; \n: .size \n, 16; .endm
    .weak weak_and_long; name weak_and_long; name strong; .skip 16
    .globl global; name global; name local_and_long; .skip 16
    name __underscored; name _one; .skip 16
    name short; name longer; .skip 16
    name first; name later; .skip 16
    name sized; .globl label_at_start; label_at_start: .skip 16
    name _ZN1a1bEv; name _Z1fSs; .skip 16
    .type just_a_part, %function; just_a_part: .size just_a_part, 4; name whole; .skip 16
  )");
  std::vector<std::string_view> names;
  for (const Symbol& function : binary.functions()) names.push_back(function.raw_name);
  EXPECT_THAT(
      names, testing::ElementsAre("strong", "global", "_one", "longer", "first", "sized", "_Z1fSs", "whole"));
}

TEST_F(ElfSymbols, NestedSymbolsAndLabels) {
  const Binary& binary = assemble(R"(
    .type outer, %function; outer: .skip 8
    .type inner, %function; inner: .skip 8; .size inner, 8
    .skip 8
    local_label: .skip 8
    .globl second_entry; second_entry: .skip 8; .size outer, 40
    .skip 8
    unsized: .skip 8
    .globl hidden; .hidden hidden; hidden: .size hidden, 0
    "$x": .skip 8
    .cfi_startproc; .skip 8; .cfi_endproc
    .skip 8
    last: .skip 8
  )");
  const ElfAddress outer = address_in("lib.so", "outer");
  std::vector<std::string> names;
  for (uint64_t offset = 0; offset <= 88; offset += 8) names.push_back(name_at(binary, outer + offset));
  // Linkers turn a hidden label into a plain local one.
  EXPECT_THAT(names, testing::ElementsAre("outer", "inner", "outer", "outer", "second_entry", "", "unsized",
                                          testing::AnyOf("unsized", "hidden"),
                                          fmt::format("0x{:016x}", outer.value + 64), "", "last", ""));
}

// A binary that is asked often answers from an index.
TEST_F(ElfSymbols, AnAddressKeepsItsNameHoweverOftenOthersAreAskedFor) {
  const Binary& binary = assemble(R"(
    .type outer, %function; outer: .skip 200
    .type inner, %function; inner: .skip 8; .size inner, 8
    .skip 200; .size outer, 408
    .type tiny, %function; tiny: .skip 4; .size tiny, 4
    .skip 20
    .cfi_startproc; .skip 300; .cfi_endproc
    .cfi_startproc; .skip 40; .type late, %function; late: .skip 40; .size late, 40; .cfi_endproc
    unsized: .skip 100
  )");
  const ElfAddress start = address_in("lib.so", "outer");
  std::vector<const Symbol*> first(920);
  for (size_t offset = 0; offset < first.size(); ++offset) first[offset] = binary.symbol_at(start + offset);
  ASSERT_EQ(first[204]->raw_name, "inner");
  std::mt19937 random(1);
  for (int count = 0; count < 20'000; ++count) {
    const size_t offset = random() % first.size();
    ASSERT_EQ(binary.symbol_at(start + offset), first[offset]) << offset;
  }
}

TEST_F(ElfSymbols, RecoversEveryFunctionOfStrippedCode) {
  run("cc -O1 -rdynamic $PROGRAMS/spin.c -o spin && strip spin -o stripped");
  const Binary& stripped = open({.path = path("stripped")});
  const Symbol* hot = open_file("spin").symbol_at(address_in("spin", "hot"));
  const Symbol* recovered = stripped.symbol_at(hot->end() - 1);
  ASSERT_TRUE(recovered);
  EXPECT_EQ(recovered->raw_name, fmt::format("0x{:016x}", hot->start.value));
  EXPECT_EQ(recovered->size, hot->size);
  EXPECT_EQ(recovered->kind, SymbolKind::Recovered);
  EXPECT_EQ(name_at(stripped, address_in("spin", "mid")), "mid");
  EXPECT_THAT(stripped.functions(),
              testing::Contains(testing::Field(&Symbol::raw_name, recovered->raw_name)));
}

TEST_F(ElfSymbols, MergesAThinnedSymtabWithDynsym) {
  run("cc -O1 -rdynamic $PROGRAMS/spin.c -o spin && strip -K hot spin -o thinned");
  for (const char* name : {"hot", "mid"})
    EXPECT_EQ(name_at(open_file("thinned"), address_in("spin", name)), name);
}

TEST_F(ElfSymbols, MergesMiniDebugInfoWithDynsym) {
  REQUIRE_TOOL("xz");
  run("cc -O1 -rdynamic $PROGRAMS/spin.c -o spin && objcopy --only-keep-debug spin mini && strip -K hot mini "
      "&& xz mini && "
      "strip spin -o packed && cp packed broken && objcopy --add-section .gnu_debugdata=mini.xz packed && "
      "truncate -s 100 mini.xz && objcopy --add-section .gnu_debugdata=mini.xz broken");
  for (const char* name : {"hot", "mid"})
    EXPECT_EQ(name_at(open_file("packed"), address_in("spin", name)), name);
  EXPECT_EQ(name_at(open_file("broken"), address_in("spin", "mid")), "mid");
}

TEST_F(ElfSymbols, NamesPltStubsOfEveryLinker) {
  write("a.c", "long labs(long); int main(int n, char** v) { return labs(n) > 5; }");
  for (const std::string& linker : linkers()) {
    for (const std::string flags : {"", "-no-pie", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt"}) {
      // The last is for x86 alone.
      if (attempt(fmt::format("rm -f a && cc -O1 -fno-builtin {} {} a.c -o a", linker, flags)).status != 0 &&
          flags.starts_with("-fcf"))
        continue;
      EXPECT_EQ(first_callee("a"), "labs@plt") << linker << " " << flags;
      if (linker.ends_with("bfd")) expect_stubs_of_objdump("a");
    }
  }
}

TEST_F(ElfSymbols, NamesTheStubOfAnIfunc) {
  write("a.c", R"(static int plain(void) { return 0; }
                  static void* choose_the_best(void) { return plain; }
                  int work(void) __attribute__((ifunc("choose_the_best")));
                  int main(void) { return work() + 1; })");
  for (const std::string& linker : linkers()) {
    for (const std::string flags : {"", "-static"}) {
      run(fmt::format("rm -f a && cc -O1 {} {} a.c -o a", linker, flags));
      EXPECT_EQ(first_callee("a"), "work@plt") << linker << " " << flags;
    }
  }
}

TEST_F(ElfSymbols, NamesPltStubsOfOtherArchitectures) {
  REQUIRE_SHARED();
  for (const std::string arch : {"s390x", "aarch64"}) {
    const std::string folder = test::shared_path("recordings/" + arch);
    const Binary& binary = open_file(folder + "/symfs/opt/workload/workload");
    const auto stubs = test::lines_of(run(R"(sed -n 's/^\([0-9a-f]*\) <\(.*@plt\)>:$/\1 \2/p' )" + folder +
                                          "/expected/workload.objdump.txt"));
    ASSERT_GT(stubs.size(), 3);
    for (const std::string& stub : stubs)
      EXPECT_EQ(name_at(binary, ElfAddress(std::stoull(stub, nullptr, 16) + 8)), split(stub, ' ')[1]);
  }
}

TEST_F(ElfSymbols, ADamagedFileGivesOnlySymbolsThatHoldTheAddress) {
  run("cp $FIXTURES/s390x/symfs/opt/workload/libmix.so .");
  const std::string original = read("libmix.so");
  std::mt19937 random(1);
  size_t functions = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = original;
    if (round % 4 == 0) bytes[17] = 1;  // ET_REL
    for (int change = 0; change < 15; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    BinarySet set({}, {});
    const Binary& binary = set[set.intern({.path = write("damaged", bytes)})];
    functions += binary.functions().size();
    for (ElfAddress address; address.value < 0x2100; address = address + 24) {
      const Symbol* symbol = binary.symbol_at(address);
      ASSERT_TRUE(!symbol || (symbol->holds(address) && !symbol->raw_name.empty())) << round;
    }
  }
  EXPECT_GT(functions, 500);
}

TEST_F(ElfSymbols, ThreadsAgreeWithTheListOfFunctions) {
  const std::string library = test::lines_of(run("realpath $(c++ -print-file-name=libstdc++.so)"))[0];
  const std::span<const Symbol> functions = open_file(library).functions();
  ASSERT_GT(functions.size(), 1000);
  EXPECT_TRUE(std::ranges::is_sorted(functions, {}, &Symbol::start));
  expect_stubs_of_objdump(library);

  const Binary& binary = open_file(library);
  std::array<std::vector<const Symbol*>, 3> found;
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (auto& symbols : found)
      threads.emplace_back([&] {
        for (const Symbol& function : functions) symbols.push_back(binary.symbol_at(function.start));
      });
  }
  EXPECT_TRUE(found[0] == found[1] && found[0] == found[2]);
  for (size_t index = 0; index < functions.size(); ++index) {
    ASSERT_TRUE(found[0][index]) << functions[index].raw_name;
    ASSERT_EQ(found[0][index]->raw_name, functions[index].raw_name);
    ASSERT_EQ(found[0][index]->size, functions[index].size);
  }
}

}  // namespace
}  // namespace perfsift::symbols
