#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "dwarf/debug_info.h"
#include "elf/file.h"
#include "elf/relocations.h"
#include "fixture.h"
#include "symbols/kernel_variables.h"
#include "symbols/running_kernel.h"

namespace perfsift::symbols {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr std::string_view small_kallsyms =
    "0000000000000000 A fixed_percpu_data\n"
    "ffffffff81000000 T _text\n"
    "ffffffff81000000 T startup\n"
    "ffffffff81000100 T _stext\n"
    "ffffffff81000200 t schedule\n"
    "ffffffff81000210 t $x\n"
    "ffffffff81000300 T _etext\n"
    "ffffffff82000000 D jiffies\n"
    "ffffffffc0001080 t fat_write\t[fat]\n"
    "ffffffffc0001000 t fat_read\t[fat]\n";

class KernelSymbols : public SymbolsFixture {
 public:
  // Its _text is at 0x1000000.
  void build_vmlinux(const std::string& file) {
    write("kernel.s",
          ".text; .globl _text, schedule, _etext; _text: .skip 0x200; .type schedule, %function; schedule: "
          ".skip 0x80; .size "
          "schedule, 0x80; _etext:");
    run("mkdir -p $(dirname " + file +
        ") && cc -nostdlib -static -Wl,-e,_text,-Ttext=0x1000000,--build-id kernel.s -o " + file);
    kernel.build_id = identity_of(file).build_id;
  }

  std::string name_at_offset(uint64_t offset) { return name_at(open(kernel), FileOffset(offset)); }

  BinaryIdentity kernel{.kind = BinaryKind::Kernel,
                        .path = "[kernel.kallsyms]",
                        .build_id = made_up_build_id(),
                        .load_address = RuntimeAddress(0xffffffff89400000),
                        .anchor = "_text"};
  BinaryIdentity fat{.kind = BinaryKind::Module,
                     .path = "/lib/modules/none/fat.ko",
                     .load_address = RuntimeAddress(0xffffffffc0001000),
                     .size = 0x1000};
};

TEST_F(KernelSymbols, AShiftedKallsymsIsPlacedByItsAnchor) {
  options.kallsyms = write("kallsyms", small_kallsyms);
  const Binary& binary = open(kernel);
  const Symbol* symbol = binary.symbol_at(*binary.elf_address(FileOffset(0x2ff)));
  ASSERT_TRUE(symbol);
  EXPECT_EQ(symbol->raw_name, "schedule");
  EXPECT_EQ(symbol->start, ElfAddress(0xffffffff89400200));
  EXPECT_EQ(symbol->size, 0x100);
  EXPECT_EQ(name_at_offset(0), "startup");
  EXPECT_EQ(name_at_offset(0x1000000), "jiffies");
  EXPECT_EQ(name_at_offset(0x2000000), "");
  EXPECT_EQ(name_at_offset(-1), "");
  EXPECT_EQ(binary.functions().size(), 4);

  kernel.anchor = "_stext";
  kernel.load_address = kernel.load_address + 0x100;
  EXPECT_EQ(name_at_offset(0x100), "schedule");
  EXPECT_EQ(name_at_offset(-1), "startup");

  kernel.load_address = {};
  EXPECT_EQ(name_at_offset(0xffffffff81000200), "schedule");
}

TEST_F(KernelSymbols, ReadsACopyInAnyForm) {
  write("plain", small_kallsyms);
  options.kallsyms = path("kallsyms");
  for (const std::string filter : {"sed 's/$/\\r/;G'", "head -c -1", "sort -k3", "tr '\\t' ' '", "gzip"}) {
    run(filter + " <plain >kallsyms");
    EXPECT_EQ(name_at_offset(0x200), "schedule") << filter;
    EXPECT_EQ(name_at(open(fat), FileOffset(0)), "fat_read") << filter;
  }
}

TEST_F(KernelSymbols, SaysWhatIsWrongWithACopy) {
  options.kallsyms = write("zeros", "0000000000000000 T _text\n0000000000000000 t schedule\n");
  EXPECT_THAT(problem_of(open(kernel)),
              AllOf(StartsWith("Unreadable: " + path("zeros")), HasSubstr("kptr_restrict")));
  EXPECT_EQ(name_at_offset(0), "");
  options.kallsyms = write("partial", "ffffffff81000200 t schedule\n");
  EXPECT_THAT(problem_of(open(kernel)), HasSubstr("has no symbol _text"));
  options.kallsyms = write("text", "hello\n");
  EXPECT_THAT([&] { open(kernel); }, ThrowsMessage<Error>(HasSubstr("text: not a copy of /proc/kallsyms")));
  options.kallsyms = path("absent");
  EXPECT_THAT([&] { open(kernel); }, ThrowsMessage<Error>(HasSubstr("absent: No such file")));
}

TEST_F(KernelSymbols, FindsKallsymsInTheCache) {
  EXPECT_THAT(problem_of(open(kernel)),
              AllOf(StartsWith("Stale"), HasSubstr(kernel.build_id.hex()), HasSubstr("--kallsyms")));
  EXPECT_EQ(name_at_offset(0x200), "");
  put_in_cache(write("kallsyms", small_kallsyms), kernel.build_id, "kallsyms");
  EXPECT_EQ(name_at_offset(0x200), "schedule");
  EXPECT_EQ(name_at(open_last({kernel, fat}), FileOffset(0x80)), "fat_write");
}

TEST_F(KernelSymbols, ElfAddressesAreThoseOfVmlinux) {
  build_vmlinux("root/boot/vmlinux-1.2");
  options.vmlinux = path("root/boot/vmlinux-1.2");
  const auto expect_schedule = [&](uint64_t size) {
    const Binary& binary = open(kernel);
    ASSERT_EQ(binary.elf_address(FileOffset(0x200)), ElfAddress(0x1000200));
    EXPECT_EQ(name_at(binary, ElfAddress(0x1000200)), "schedule");
    EXPECT_EQ(binary.symbol_at(ElfAddress(0x1000200))->size, size);
    EXPECT_TRUE(binary.image());
  };
  expect_schedule(0x80);

  options = {.symfs = path("root")};
  host.os_release = "1.2";
  expect_schedule(0x80);

  options.kallsyms = write("kallsyms", small_kallsyms);
  expect_schedule(0x100);
  EXPECT_EQ(name_at_offset(0x1000008), "") << "data goes by the vmlinux, which has no jiffies";
}

TEST_F(KernelSymbols, RefusesTheWrongVmlinux) {
  build_vmlinux("vmlinux");
  options.vmlinux = path("vmlinux");
  kernel.build_id = made_up_build_id();
  EXPECT_THAT(problem_of(open(kernel)), AllOf(StartsWith("Stale: " + path("vmlinux")), HasSubstr("-k")));
  EXPECT_EQ(name_at_offset(0x200), "");

  run("strip vmlinux");
  EXPECT_THAT([&] { open(kernel); }, ThrowsMessage<Error>(HasSubstr("vmlinux: has no symbols")));
  options.vmlinux = write("vmlinuz", "MZ");
  EXPECT_THAT([&] { open(kernel); }, ThrowsMessage<Error>(HasSubstr("vmlinuz: neither a vmlinux nor")));
}

TEST_F(KernelSymbols, ReadsTheRunningKernelWhilePreloading) {
  const auto lines = test::lines_of(attempt("tee copy </proc/kallsyms | grep -w _stext").out);
  if (lines.empty() || std::stoull(lines[0], nullptr, 16) == 0)
    GTEST_SKIP() << "the kernel's addresses are hidden";
  kernel.anchor = "_stext";
  kernel.load_address = RuntimeAddress(std::stoull(lines[0], nullptr, 16));
  options.kallsyms = "/proc/kallsyms";
  if (!running_kernel_build_id().empty()) {
    EXPECT_THAT(problem_of(open(kernel)), HasSubstr("is of the running kernel"));
  }
  options.kallsyms = {};
  kernel.build_id = {};
  EXPECT_THAT(problem_of(open(kernel)), StartsWith("Stale"));

  host = running_host();
  const Binary& live = open(kernel);
  if (live.image()) GTEST_SKIP() << "a vmlinux is installed, which goes first";
  options.kallsyms = path("copy");
  const std::span<const Symbol> functions = open(kernel).functions();
  ASSERT_GT(functions.size(), 1000);
  const std::jthread preload([&](const std::stop_token& stop) { live.preload(stop); });
  for (size_t index = 0; index < functions.size(); index += 7) {
    ASSERT_EQ(name_at(live, functions[index].end() - 1), functions[index].raw_name);
    ASSERT_EQ(live.symbol_at(functions[index].start)->size, functions[index].size);
  }
}

TEST_F(KernelSymbols, ModuleNamesNeverComeFromAnotherBoot) {
  options.kallsyms = write("kallsyms", small_kallsyms);
  EXPECT_EQ(name_at(open(fat), FileOffset(0x7f)), "fat_read");
  EXPECT_EQ(name_at(open(fat), FileOffset(0xfff)), "fat_write");
  EXPECT_EQ(name_at(open(fat), FileOffset(0x1000)), "");
  fat.load_address = fat.load_address - 0x1000;
  fat.size = 0x2000;
  EXPECT_EQ(name_at(open(fat), FileOffset(0x1000)), "");
  EXPECT_THAT(problem_of(open(fat)), AllOf(StartsWith("Missing: " + fat.path), HasSubstr("another boot")));
}

TEST_F(KernelSymbols, AListMustEndWhereTheRecordedKernelDoes) {
  const auto list_with = [&](uint64_t text, uint64_t code_size, uint64_t size) {
    options.kallsyms =
        write("kallsyms", fmt::format("{:x} T _text\n{:x} t schedule\n{:x} D _etext\n{:x} A _edata\n", text,
                                      text + 0x200, text + code_size, text + size));
  };
  const auto expect_refusal = [&](const std::string& reason) {
    EXPECT_EQ(name_at_offset(0x200), "");
    EXPECT_THAT(problem_of(open(kernel)),
                AllOf(StartsWith("Stale: " + options.kallsyms), HasSubstr(reason), HasSubstr("--kallsyms")));
  };
  for (const BuildId& id : {made_up_build_id(), BuildId()})
    for (const uint64_t size : {0x1ef2, 0x6040}) {
      kernel.build_id = id;
      kernel.size = size;
      for (const uint64_t text : {0xffffffff81000000, 0xffffffff89400000, 0xffffffffb3e00000}) {
        list_with(text, 0x1ef2, 0x6040);
        EXPECT_EQ(name_at_offset(0x200), "schedule");
        EXPECT_EQ(problem_of(open(kernel)), "");
        list_with(text, 0x1f02, 0x6080);
        expect_refusal("is of another kernel");
      }
      list_with(0x3fffe8f8000, 0x1ef2, 0x6040);
      expect_refusal("cannot have moved");
      list_with(0xffffffff810001c8, 0x1ef2, 0x6040);
      expect_refusal("cannot have moved");
    }
  for (const int lines : {2, 3}) {
    list_with(0xffffffff89400000, 0x1ef2, 0x6040);
    run(fmt::format("sed -i {}q kallsyms", lines));
    expect_refusal("is cut short");
  }
}

TEST_F(KernelSymbols, AMapThatEndsAtNoSymbolRaisesNoAlarm) {
  options.kallsyms = write("kallsyms", small_kallsyms);
  for (const RuntimeAddress end : {RuntimeAddress(UINT64_MAX), fat.load_address, fat.load_address - 1}) {
    kernel.size = end - kernel.load_address;
    EXPECT_EQ(name_at(open_last({fat, kernel}), FileOffset(0x200)), "schedule");
  }
}

TEST_F(KernelSymbols, WithoutAnAnchorTheListMustBeOfTheRecordedBoot) {
  options.kallsyms = write("kallsyms", small_kallsyms);
  kernel.load_address = {};
  EXPECT_EQ(problem_of(open_last({fat, kernel})), "");
  fat.load_address = fat.load_address + 0x8000;
  EXPECT_THAT(problem_of(open_last({fat, kernel})), HasSubstr("is from another boot"));
}

TEST_F(KernelSymbols, AForeignListNamesNoModuleEither) {
  options.kallsyms = write("kallsyms", small_kallsyms);
  kernel.size = 0x300;
  EXPECT_EQ(name_at(open_last({kernel, fat}), FileOffset(0)), "fat_read");
  kernel.size = 0x310;
  EXPECT_EQ(name_at(open_last({kernel, fat}), FileOffset(0)), "");
}

TEST_F(KernelSymbols, AListThatIsCutAnywhereGivesNoWrongName) {
  const std::string whole = std::string(small_kallsyms) +
                            "ffffffffc0001100 t fat_sync\t[fat]\nffffffffc0000000 t old_start\t[old]\n";
  const BinaryIdentity old{.kind = BinaryKind::Module,
                           .path = "[old]",
                           .load_address = RuntimeAddress(0xffffffffc0000000),
                           .size = 0x1000};
  kernel.size = 0x300;
  for (size_t size = whole.find("startup"); size <= whole.size(); ++size) {
    options.kallsyms = write("kallsyms", whole.substr(0, size));
    const auto expect = [&](const Binary& binary, uint64_t offset, const std::string& name) {
      const std::string found = name_at(binary, FileOffset(offset));
      EXPECT_EQ(found, binary.problem() ? "" : name) << size;
      EXPECT_TRUE(size < whole.size() || found == name);
    };
    expect(open_last({old, fat, kernel}), 0x280, "schedule");
    expect(open_last({kernel, old, fat}), 0x108, "fat_sync");
  }
}

TEST_F(KernelSymbols, WithoutABuildIdAVmlinuxMustFitTheMap) {
  build_vmlinux("vmlinux");
  options.vmlinux = path("vmlinux");
  kernel.build_id = {};
  kernel.load_address = RuntimeAddress(0x3000000);
  kernel.size = 0x280;
  EXPECT_EQ(name_at_offset(0x200), "schedule");
  kernel.size = 0x290;
  EXPECT_EQ(name_at_offset(0x200), "");
  EXPECT_THAT(problem_of(open(kernel)), AllOf(StartsWith("Stale: " + path("vmlinux")), HasSubstr("-k")));
}

TEST_F(KernelSymbols, AVmlinuxWithTheBuildIdOutweighsAListOfAnotherBuild) {
  build_vmlinux("vmlinux");
  options.vmlinux = path("vmlinux");
  options.kallsyms = write("kallsyms", "3000000 T _text\n30001f0 T other\n3000280 T _etext\n");
  kernel.load_address = RuntimeAddress(0x3000000);
  EXPECT_EQ(name_at_offset(0x200), "schedule");
  kernel.build_id = {};
  EXPECT_EQ(name_at_offset(0x200), "");
  EXPECT_THAT(problem_of(open(kernel)), HasSubstr("are of different kernels"));
}

TEST_F(KernelSymbols, WithoutABuildIdAModuleMustFitWhatIsKnown) {
  const auto build = [&](const std::string& release, int first_size) {
    write("fat.s",
          fmt::format(".text; .type one, %function; one: .skip {}; .type two, %function; two: .skip 16\n"
                      ".section .modinfo, \"a\"; .asciz \"a=b\", \"vermagic={} SMP\"",
                      first_size, release));
    run("cc -c fat.s -o fat.ko");
  };
  options.symfs = path("");
  host.os_release = "1.2";
  fat.path = "/fat.ko";
  build("1.2", 0x80);
  EXPECT_EQ(name_at(open(fat), FileOffset(0x80)), "two");
  build("1.3", 0x80);
  EXPECT_THAT(problem_of(open(fat)), AllOf(StartsWith("Stale"), HasSubstr("for the kernel 1.3")));
  build("1.2", 0x1000);
  EXPECT_THAT(problem_of(open(fat)), AllOf(StartsWith("Stale"), HasSubstr("its code takes 4112 bytes")));
  build("1.2", 0x70);
  options.kallsyms = write("kallsyms", small_kallsyms);
  EXPECT_EQ(name_at(open(fat), FileOffset(0x70)), "fat_read");
  build("1.2", 0x80);
  EXPECT_EQ(name_at(open(fat), FileOffset(0x80)), "two");
}

TEST_F(KernelSymbols, VariablesLiePastTheEndOfTheMap) {
  options.kallsyms = write("kallsyms",
                           "ffffffff81000000 T _text\nffffffff81001000 T _etext\nffffffff81002000 D _edata\n"
                           "ffffffff81003000 b counter\nffffffff81004000 B _end\n");
  kernel.size = 0x2000;
  const Binary& binary = open(kernel);
  EXPECT_EQ(name_at(binary, find_kernel_variable(binary, kernel.load_address + 0x3008).value()), "counter");
  for (const uint64_t offset : {-8L, 0x4008L, 1L << 40})
    EXPECT_FALSE(find_kernel_variable(binary, kernel.load_address + offset));
}

TEST_F(KernelSymbols, AModuleLooksLinked) {
  write("module.c",
        "int printk(int);\n"
        "__attribute__((section(\".init.text\"))) int start(void) { return printk(1); }\n"
        "int first(int x) { return x + 1; }\n"
        "__attribute__((section(\".text.unlikely\"))) int rare(int x) { return printk(x) + 1; }\n");
  run("cc -O1 -g -r -nostdlib -Wl,--build-id module.c -o module.ko");
  fat.build_id = identity_of("module.ko").build_id;
  fat.path = path("module.ko");
  run("objcopy --only-keep-debug module.ko module.debug && strip -g module.ko && gzip module.ko");
  put_in_cache("module.debug", fat.build_id, "debug");

  const Binary& module = open(fat);
  ASSERT_EQ(module.functions().size(), 3);
  EXPECT_EQ(name_at(module, FileOffset(0)), "first");
  const Symbol& rare = module.functions()[1];
  EXPECT_EQ(name_at(module, FileOffset(rare.start.value)), "rare");
  EXPECT_EQ(module.debug_info()->line_at(rare.start).line, 4);
  EXPECT_EQ(module.debug_info()->line_at(module.functions()[2].start).line, 2);

  const elf::File& image = *module.image();
  const elf::Relocation call = elf::read_relocations(image, *image.find_section(".rela.text.unlikely"))[0];
  EXPECT_EQ(name_at(module, call.symbol.address), "printk");
  EXPECT_NE(as_text(image.bytes_at(rare.start)), as_text(image.find_section(".text.unlikely")->stored));
}

TEST_F(KernelSymbols, CodeThatTheKernelMovesIsNotNamedFromTheFile) {
  write(
      "module.s",
      R"(.text; before: .skip 16; .section .plt, "a"; .byte 0; .section .text.late, "ax"; after: .skip 64)");
  run("cc -c module.s -o module.ko");
  options.symfs = path("");
  fat.path = "/module.ko";
  EXPECT_EQ(name_at(open(fat), FileOffset(15)), "before");
  EXPECT_EQ(name_at(open(fat), FileOffset(32)), "");
}

TEST_F(KernelSymbols, ModulesAreLaidOutAsTheKernelLoadedThem) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  const std::string folder = test::shared_path("recordings/x86_64-kernel");
  const Binary& module = open(
      {.kind = BinaryKind::Module,
       .path = folder + "/symfs/lib/modules/6.1.0-60-cloud-amd64/kernel/fs/fat/fat.ko",
       .build_id =
           identity_of(folder + "/symfs/lib/modules/6.1.0-60-cloud-amd64/kernel/fs/fat/fat.ko").build_id});
  const auto lines = test::lines_of(
      run("zstd -dc " + folder + "/kallsyms.zst | grep -i ' t .*\\[fat\\]' | grep -v cleanup_module"));
  ASSERT_GT(lines.size(), 100);
  for (const std::string& line : lines) {
    const uint64_t offset = std::stoull(line, nullptr, 16) - 0xffffffffc03eb000;
    const Symbol* symbol = module.symbol_at(module.elf_address(FileOffset(offset)).value());
    ASSERT_TRUE(symbol) << line;
    EXPECT_EQ(symbol->start, ElfAddress(offset)) << line;
  }
  // Each function starts with a call of __fentry__.
  const Bytes code = module.image()->bytes_at(ElfAddress());
  EXPECT_EQ(name_at(module, ElfAddress(5 + load<int32_t>(&code[1], std::endian::little))), "__fentry__");
}

}  // namespace
}  // namespace perfsift::symbols
