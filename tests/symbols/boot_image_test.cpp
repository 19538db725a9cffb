#include <sys/inotify.h>
#include <unistd.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "elf/file.h"
#include "made_kernel.h"
#include "support/packed.h"

namespace perfsift::symbols {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class BootImages : public MadeKernel {
 public:
  // In made memory, each word of code is its own offset.
  void expect_memory(const std::string& file) {
    SCOPED_TRACE(file);
    options.vmlinux = path(file);
    const Binary& binary = open(kernel);
    ASSERT_EQ(problem_of(binary), "");
    for (const uint64_t index : {0, 255, 256, 599})
      EXPECT_EQ(name_at(binary, FileOffset(0x10f + 16 * index)), fmt::format("f{}", index));
    EXPECT_EQ(name_at(binary, FileOffset(0x2f00)).size(), 160);
    EXPECT_EQ(name_at(binary, FileOffset(0x7004)), "variable");
    ASSERT_TRUE(binary.image() && binary.arch()) << binary.why_no_image();
    EXPECT_EQ(load<uint32_t>(binary.image()->bytes_at(ElfAddress(text + 0x2340)).data(), std::endian::big),
              0x2340);
    EXPECT_EQ(binary.image()->find_section(".text")->size, 0x3000);
  }

  static std::string code_of(const Binary& binary) {
    const elf::Section* section = binary.image() ? binary.image()->find_section(".text") : nullptr;
    return section ? to_hex(binary.image()->bytes_at(section->address).first(section->size)) : "";
  }
  std::string hex_of(const std::string& file) const { return to_hex(bytes_of(read(file))); }
};

TEST_F(BootImages, FindsTheSymbolsInEachLayoutOfTheirTable) {
  for (const char* layout : {"4.14", "5.10", "6.1", "6.4", "7.0"}) {
    make(fmt::format("make memory little {0} | make image >{0}", layout));
    expect_memory(layout);
  }
}

TEST_F(BootImages, TakesOffEachWrapping) {
  REQUIRE_TOOL("zstd");
  make(
      "make memory little 6.4 | make image >Image && gzip -k Image && zstd -q Image && make zboot <Image.zst "
      ">zboot && "
      "make uki <zboot >uki && make memory big 6.4 | zstd | make s390 >s390");
  for (const char* file : {"Image.gz", "Image.zst", "zboot", "uki", "s390"}) expect_memory(file);
}

TEST_F(BootImages, DamageGivesAReasonOrTheRightNames) {
  make("make memory little 6.4 | make image | gzip | make zboot >whole");
  const std::string whole = read("whole");
  std::minstd_rand random(1);
  for (int round = 0; round < 100; ++round) {
    std::string damaged = whole;
    const size_t place = 8 + random() % (whole.size() - 8);
    if (round % 2 == 0)
      damaged.resize(std::max<size_t>(place, 16));
    else
      damaged[place] = static_cast<char>(random());
    options.vmlinux = write("damaged", damaged);
    const Binary& binary = open(kernel);
    EXPECT_EQ(name_at(binary, FileOffset(0x100)), binary.problem() ? "" : "f0") << round;
    if (binary.problem()) {
      EXPECT_THAT(binary.problem()->message, StartsWith(path("damaged")));
    }
  }
}

TEST_F(BootImages, MustBeTheRecordedBuild) {
  make("make memory little 6.4 | make image >Image");
  options.vmlinux = path("Image");
  const auto expect_refusal = [&](const std::string& reason) {
    EXPECT_EQ(name_at(open(kernel), FileOffset(0x100)), "");
    EXPECT_THAT(problem_of(open(kernel)), AllOf(StartsWith("Stale: " + path("Image")), HasSubstr(reason)));
  };
  kernel.build_id = BuildId(bytes_of("another kernel's id."));
  expect_refusal("not the build that was recorded");

  kernel.build_id = {};
  kernel.size = 0x7008;
  host.os_release = "1.2";
  expect_memory("Image");
  kernel.size = 0x7048;
  expect_refusal("is of another kernel");
  host.os_release = "1.3";
  expect_refusal("not of the recorded release");
}

#ifdef __x86_64__

TEST_F(BootImages, MovedCodeIsWhatTheLinkerMakesForThatAddress) {
  REQUIRE_TOOL("zstd");
  REQUIRE_TOOL("lz4");
  REQUIRE_TOOL("pahole");
  make("make kernel");
  write("size", test::little_endian(static_cast<uint32_t>(read("payload").size())));
  options.vmlinux = path("vmlinuz");
  for (const std::string packer :
       {"gzip", "xz --check=crc32 --x86 --lzma2", "xz -F lzma", "lz4 -l", "zstd"}) {
    make(fmt::format("{} -c <payload | cat - {} | make bzimage >vmlinuz", packer,
                     packer == "gzip" ? "" : "size"));
    const Binary& binary = open(kernel);
    EXPECT_EQ(name_at(binary, address_in("moved.elf", "submit")), "submit") << packer << problem_of(binary);
    EXPECT_EQ(code_of(binary), hex_of("text")) << packer;
  }

  make("echo BZh9 | make bzimage >vmlinuz");
  EXPECT_THAT(problem_of(open(kernel)), HasSubstr("vmlinuz: not compressed with"));

  run("strip vmlinux");
  options.vmlinux = path("vmlinux");
  options.kallsyms = path("kallsyms");
  EXPECT_THAT(open(kernel).why_no_image(), HasSubstr("lacks the relocations"));
}

TEST_F(BootImages, IsFoundUnaskedAndOpenedOnlyForCode) {
  REQUIRE_TOOL("pahole");
  make_kernel();
  run("mkdir -p root/boot && mv vmlinuz root/boot/vmlinuz-1.2");
  host.os_release = "1.2";
  options = {.symfs = path("root"), .kallsyms = path("kallsyms")};
  const FileDescriptor watcher(inotify_init1(IN_NONBLOCK), "inotify");
  ASSERT_GE(inotify_add_watch(watcher.get(), path("root/boot/vmlinuz-1.2").c_str(), IN_OPEN), 0);
  const auto was_opened = [&] {
    std::array<char, 256> events;
    return ::read(watcher.get(), events.data(), events.size()) > 0;
  };

  const Binary& binary = open(kernel);
  EXPECT_EQ(name_at(binary, address_in("moved.elf", "submit")), "submit");
  EXPECT_EQ(name_at(binary, address_in("moved.elf", "__per_cpu_offset")), "__per_cpu_offset");
  EXPECT_EQ(binary.build_id(), kernel.build_id);
  EXPECT_FALSE(binary.problem() || binary.debug_info() || was_opened());
  EXPECT_EQ(code_of(binary), hex_of("text"));
  EXPECT_TRUE(was_opened());

  options.kallsyms = {};
  EXPECT_EQ(name_at(open(kernel), address_in("moved.elf", "submit")), "submit");

  options.kallsyms = path("kallsyms");
  kernel.build_id = BuildId(bytes_of("another kernel's id."));
  EXPECT_THAT(open(kernel).why_no_image(), AllOf(HasSubstr("vmlinuz-1.2: not the build"), HasSubstr("-k")));

  kernel.build_id = made_up_build_id();
  run("sed -i '/ T by_/s/0 T/8 T/' kallsyms");
  EXPECT_THAT(open(kernel).why_no_image(), HasSubstr("kallsyms is of another build than"));
}

TEST_F(BootImages, KcoreGivesTheCodeAsItRan) {
  REQUIRE_TOOL("pahole");
  make_kernel();
  const size_t patch = 2 * (address_in("moved.elf", "submit").value - text);
  const auto patched = [&](std::string code) { return code.replace(patch, 8, "0f1f4000"); };
  options.kallsyms = path("kcore_dir/kallsyms");
  EXPECT_EQ(code_of(open(kernel)), patched(hex_of("text")));

  options.vmlinux = path("vmlinuz");
  EXPECT_EQ(code_of(open(kernel)), patched(hex_of("text")));
  EXPECT_TRUE(open(kernel).btf());

  // Its addresses must go on leading to the symbols and DWARF of the vmlinux.
  options.vmlinux = path("vmlinux");
  run("objcopy -O binary -j .text vmlinux linked");
  ASSERT_NE(hex_of("linked"), hex_of("text"));
  EXPECT_EQ(code_of(open(kernel)), patched(hex_of("linked")));
  EXPECT_TRUE(open(kernel).debug_info());

  run("truncate -s -1 kcore_dir/kcore");
  for (const std::string& image : {path("vmlinux"), path("vmlinuz"), std::string()}) {
    options.vmlinux = image;
    EXPECT_THAT(open(kernel).why_no_image(), HasSubstr("kcore: cut short")) << image;
  }
}

TEST_F(BootImages, KcoreGivesAModulesCodeAsItRan) {
  const BinaryIdentity module{.kind = BinaryKind::Module,
                              .path = "/fat.ko",
                              .load_address = RuntimeAddress(0xffffffffc0001000),
                              .size = 0x1000};
  options.kallsyms = write("kcore_dir/kallsyms",
                           "ffffffff89400000 T _text\nffffffff89400100 T printk\nffffffff89400200 T _etext\n"
                           "ffffffffc0001000 t fat_read\t[fat]\n");
  write("ran.s", ".byte 0x0f, 0x1f, 0x44, 0, 0, 0xe8; .long 0xffffffff89400100 - 0xffffffffc000100a; ret");
  write("fat.s", ".type fat_read, @function; fat_read: call __fentry__; call printk; ret");
  make(
      "cc -c ran.s fat.s && objcopy -O binary -j .text ran.o ran && make core ffffffffc0001000 <ran "
      ">kcore_dir/kcore");
  const auto expect_as_it_ran = [&] {
    const Binary& binary = open_last({kernel, module});
    ASSERT_THAT(code_of(binary), StartsWith("0f1f440000e8"));
    const auto distance = load<int32_t>(binary.image()->bytes_at(ElfAddress(6)).data(), std::endian::little);
    EXPECT_EQ(name_at(binary, ElfAddress(10) + distance), "printk");
  };
  expect_as_it_ran();
  run("mv fat.o fat.ko");
  options.symfs = path("");
  expect_as_it_ran();
}

#endif

}  // namespace
}  // namespace perfsift::symbols
