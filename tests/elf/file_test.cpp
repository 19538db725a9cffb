#include "elf/file.h"

#include <elf.h>

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "elf/compression.h"
#include "elf/eh_frame.h"
#include "elf/relocations.h"
#include "support/sandbox.h"

namespace perfsift::elf {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class ElfFile : public test::Sandbox {
 public:
  // Both byte orders and both classes.
  std::vector<std::string> samples() const {
    run("cc -O1 -g $PROGRAMS/spin.c -o spin");
    std::vector<std::string> paths = {
        path("spin"), test::source_path("tests/fixtures/s390x/symfs/opt/workload/workload"),
        test::source_path("tests/fixtures/aarch64/symfs/opt/workload/libmix.so")};
    write("small.c", "int other(int); int count; int f(int x) { return other(x) + count; }");
    if (attempt("cc -m32 -O1 -fPIC -shared -nostdlib small.c -o small.so").status == 0)
      paths.push_back(path("small.so"));
    return paths;
  }

  std::vector<std::string> output_of(const std::string& command) const {
    return test::lines_of(run(command));
  }
};

TEST_F(ElfFile, HeadersEqualThoseOfReadelf) {
  for (const std::string& sample : samples()) {
    const auto file = File::open(sample);
    EXPECT_THAT(run("readelf -n " + sample), HasSubstr("Build ID: " + file->build_id().hex() + "\n"));
    std::vector<std::string> sections;
    for (const Section& section : file->sections().subspan(1))
      sections.push_back(fmt::format("{} {:0{}x} {:06x}", section.name, section.address.value,
                                     file->address_size() * 2, section.size));
    EXPECT_EQ(sections, output_of("readelf -SW " + sample +
                                  R"( | sed -n 's/^ *\[ *[1-9][0-9]*\]//p' | awk '{print $1, $3, $5}')"));

    for (const std::string& line :
         output_of("readelf -lW " + sample + " | awk '$1 == \"LOAD\" {print $2, $3}'")) {
      const auto fields = split(line, ' ');
      const FileOffset offset(*parse_integer<uint64_t>(fields[0].substr(2), 16));
      const ElfAddress address(*parse_integer<uint64_t>(fields[1].substr(2), 16));
      EXPECT_EQ(file->address_of(offset + 1), address + 1);
      EXPECT_EQ(file->bytes_at(address + 1).data(), &file->bytes()[offset.value + 1]);
    }
    EXPECT_FALSE(file->address_of(FileOffset(file->bytes().size())));
    EXPECT_TRUE(file->bytes_at(file->end_address()).empty());
  }
}

TEST_F(ElfFile, SymbolsEqualThoseOfReadelf) {
  for (const std::string& sample : samples()) {
    const auto file = File::open(sample);
    const SymbolTable table(*file, file->find_section_of_type(SHT_SYMTAB));
    std::vector<std::string> functions;
    for (size_t index = 0; index < table.size(); ++index)
      if (const Symbol symbol = table[index]; symbol.type == STT_FUNC)
        functions.push_back(fmt::format("{:0{}x} {} {}", symbol.address.value, file->address_size() * 2,
                                        symbol.size, symbol.name));
    EXPECT_FALSE(functions.empty());
    EXPECT_EQ(functions, output_of("readelf -sW " + sample +
                                   " | awk '/.symtab/ {on = 1} on && $4 == \"FUNC\" {print $2, $3, $8}'"));
  }
}

TEST_F(ElfFile, RelocationsEqualThoseOfReadelf) {
  for (const std::string& sample : samples()) {
    const auto file = File::open(sample);
    std::vector<std::string> relocations;
    for (const Relocation& relocation : dynamic_relocations(*file, {}, ElfAddress(UINT64_MAX)))
      relocations.push_back(fmt::format(
          "{:0{}x} {}", relocation.place.value, file->address_size() * 2,
          relocation.symbol.name.empty() ? fmt::format("{:x}", relocation.addend) : relocation.symbol.name));
    EXPECT_FALSE(relocations.empty());
    EXPECT_EQ(relocations,
              output_of("readelf -rW " + sample +
                        " | awk '/ R_/ {print $1, (NF > 4 ? $5 : $4)}' | sed 's/@.*//' | LC_ALL=C sort"));
  }
}

TEST_F(ElfFile, RelocationsOfARangeAreThoseOfTheWholeThatLieInIt) {
  for (const std::string& sample : samples()) {
    const auto file = File::open(sample);
    const auto places = [&](ElfAddress begin, ElfAddress end) {
      std::vector<ElfAddress> found;
      for (const Relocation& relocation : dynamic_relocations(*file, begin, end))
        found.push_back(relocation.place);
      return found;
    };
    const std::vector<ElfAddress> all = places({}, ElfAddress(UINT64_MAX));
    for (auto first = all.begin(); first != all.end(); ++first)
      for (auto last = first; last != all.end(); ++last)
        ASSERT_EQ(places(*first, *last), std::vector(first, last)) << sample;
  }
}

TEST_F(ElfFile, FrameRangesEqualThoseOfReadelf) {
  std::vector<std::string> paths = samples();
  // Its CIEs have a personality routine and language-specific data.
  paths.emplace_back(trim(test::lines_of(run("c++ -print-file-name=libstdc++.so"))[0]));
  for (const std::string& sample : paths) {
    const auto file = File::open(sample);
    std::vector<std::string> ranges;
    for (const FrameRange& range : read_frame_ranges(*file))
      ranges.push_back(fmt::format("{0:0{2}x}..{1:0{2}x}", range.start.value, range.start.value + range.size,
                                   file->address_size() * 2));
    EXPECT_FALSE(ranges.empty());
    EXPECT_EQ(ranges,
              output_of("readelf -wN -wf " + sample +
                        " | sed -n 's/.* FDE .*pc=//p' | awk -F. '$1 \"\" != $3 \"\"' | LC_ALL=C sort"));
  }
}

TEST_F(ElfFile, InflatesSections) {
  run("cc -O1 -g $PROGRAMS/spin.c -o spin");
  const auto plain = File::open(path("spin"));
  for (const std::string format : {"zlib-gabi", "zlib-gnu", "zstd"}) {
    // binutils has zstd from 2.40 on.
    if (attempt(fmt::format("objcopy --compress-debug-sections={0} spin {0}", format)).status != 0 &&
        format == "zstd")
      continue;
    const auto packed = File::open(path(format));
    const Section* section = packed->find_section(".debug_info");
    ASSERT_TRUE(section && is_compressed(*section)) << format;
    EXPECT_EQ(as_text(packed->contents(*section)), as_text(plain->find_section(".debug_info")->stored))
        << format;

    std::string damaged = read(format);
    damaged.replace(section->stored.data() - packed->bytes().data() + 24, 8, 8, '\xff');
    const auto file = File::open(write("damaged", damaged));
    EXPECT_THAT([&] { file->contents(*file->find_section(".debug_info")); },
                ThrowsMessage<Error>(HasSubstr("debug_info is damaged")));
  }
}

TEST_F(ElfFile, RefusesASectionThatClaimsToBeHuge) {
  run("cc -O1 -g $PROGRAMS/spin.c -o spin && objcopy --compress-debug-sections=zlib-gnu spin");
  std::string bytes = read("spin");
  bytes[bytes.find("ZLIB") + 7] = 1;
  const auto file = File::open(write("huge", bytes));
  const auto section = std::ranges::find_if(file->sections(), is_compressed);
  EXPECT_THAT([&] { file->contents(*section); }, ThrowsMessage<Error>(HasSubstr("claims to unpack to")));
}

TEST_F(ElfFile, UnpacksWholeFiles) {
  run("cc $PROGRAMS/spin.c -o spin && head -c 1M /dev/zero >>spin");
  for (const std::string tool : {"gzip", "xz", "zstd"}) {
    if (!has_tool(tool)) continue;
    run(tool + " -1 <spin >packed && head -c 300 packed >cut");
    EXPECT_TRUE(as_text(File::open(path("packed"))->bytes()) == read("spin")) << tool;
    EXPECT_THAT([&] { File::open(path("cut")); },
                ThrowsMessage<Error>(HasSubstr("cut: compressed data is damaged")))
        << tool;
  }
}

TEST_F(ElfFile, SaysWhyAFileIsRefused) {
  run("cc $PROGRAMS/spin.c -o spin && head -c -100 spin >cut && : >empty && echo hello >text && mkfifo fifo");
  for (const auto& [name, reason] : {std::pair("cut", "cut: ELF file is damaged or cut short"),
                                     {"empty", "empty: not an ELF file"},
                                     {"text", "text: not an ELF file"},
                                     {"fifo", "fifo: not a regular file"},
                                     {"absent", "absent: No such file"}}) {
    const std::string file = path(name);
    EXPECT_THAT([&] { File::open(file); }, ThrowsMessage<Error>(HasSubstr(reason)));
  }
}

TEST_F(ElfFile, DamageGivesAnErrorOrAnswersWithinTheFile) {
  const auto original = File::open(test::source_path("tests/fixtures/s390x/symfs/opt/workload/libmix.so"));
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<uint8_t> bytes(original->bytes().begin(), original->bytes().end());
    if (round % 2 == 0) bytes[offsetof(Elf64_Ehdr, e_type) + 1] = ET_REL;
    for (int change = 0; change < 20; ++change)
      bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    try {
      const auto file = File::from_memory("damaged", std::move(bytes));
      ++accepted;
      for (const Section& section : file->sections()) {
        ASSERT_LE(file->bytes_at(section.address).size(), file->bytes().size());
        const SymbolTable table(*file, &section);
        for (size_t index = 0; index < table.size(); ++index)
          ASSERT_LT(table[index].name.size(), file->bytes().size());
      }
      ASSERT_TRUE(std::ranges::is_sorted(dynamic_relocations(*file, {}, ElfAddress(UINT64_MAX)), {},
                                         &Relocation::place));
      ASSERT_TRUE(std::ranges::is_sorted(read_frame_ranges(*file), {}, &FrameRange::start));
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("damaged: "));
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace perfsift::elf
