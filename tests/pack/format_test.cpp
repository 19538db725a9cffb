// Packs that are damaged, or that perfsift did not write.
#include <random>

#include "base/error.h"
#include "elf/file.h"
#include "packed.h"
#include "packfile/pack.h"
#include "support/recording.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class PackFormat : public Packed {
 public:
  using Files = std::vector<std::pair<std::string, std::string>>;

  static std::shared_ptr<const packfile::Pack> open(const std::string& file) {
    auto opened = std::make_shared<const packfile::Pack>(file, MappedFile(file));
    opened->verify();
    return opened;
  }

  void write_frames(FunctionRef<void(packfile::FrameWriter&)> fill) const {
    Output output(path("perf.data"));
    const Workers workers(1);
    packfile::FrameWriter frames(output, workers);
    fill(frames);
    frames.finish();
    output.finish();
  }

  void write_pack(const std::string& json, const Files& files) const {
    write_frames([&](packfile::FrameWriter& frames) {
      packfile::TarWriter tar(frames);
      tar.add(std::string(packfile::manifest_name), bytes_of(json));
      tar.add("perf.data", bytes_of(RecordingWriter().as_pipe()));
      for (const auto& [name, contents] : files) tar.add(name, bytes_of(contents));
      tar.finish();
    });
  }

  const std::string whole =
      FileDescriptor::open(source_path("tests/fixtures/pack/version-1.pack")).read_all();
  packfile::Manifest manifest{.recording = {.member = "perf.data", .records_offset = 16}};
};

TEST_F(PackFormat, EveryChangedByteIsFound) {
  std::mt19937 random(1);
  for (size_t trial = 0; trial < 200; ++trial) {
    std::string damaged = whole;
    // The table is at the end.
    const size_t place = trial < 150 ? whole.size() - 1 - trial : random() % whole.size();
    damaged[place] = static_cast<char>(damaged[place] ^ (1 << random() % 8));
    EXPECT_TRUE(packfile::is_pack(bytes_of(damaged))) << place;
    EXPECT_THROW(open(write("damaged", damaged)), Error) << place;
  }
}

TEST_F(PackFormat, DamageGetsOneMessage) {
  write("cut", whole.substr(0, whole.size() / 2));
  EXPECT_THAT(refusal("perfsift report -i cut"), HasSubstr("cut: the pack is damaged: it is cut short"));
  write("changed", std::string(whole).replace(whole.size() * 3 / 4, 4, "oops"));
  EXPECT_THAT(refusal("perfsift script -i changed"), HasSubstr("changed: the pack is damaged"));
}

TEST_F(PackFormat, RefusesWhatItCannotDo) {
  write("perf.data", whole);
  EXPECT_THAT(refusal("perfsift report -i - <perf.data"), HasSubstr("name its file with -i"));
  EXPECT_THAT(refusal("perfsift pack -o again"), HasSubstr("a pack already"));
  EXPECT_THAT(refusal("perfsift pack"), HasSubstr("needs -o FILE"));
  EXPECT_THAT(refusal("perfsift pack -o perf.data"), HasSubstr("would replace an input"));
  EXPECT_THAT(refusal("perfsift pack -i - -o again <$FIXTURES/demo/perf.data"), HasSubstr("a pipe"));
  EXPECT_THAT(refusal("perfsift pack -i $FIXTURES/demo/perf.data -o /dev/full"), HasSubstr("No space"));
  RecordingWriter unreadable;
  unreadable.raw(std::string(8, '\0'));
  write("perf.data", unreadable.as_file());
  EXPECT_THAT(refusal("perfsift pack -o again"), HasSubstr("perf.data: it has no record that can be read"));
  EXPECT_EQ(run("ls"), "perf.data\n");
}

TEST_F(PackFormat, ALaterVersionAsksForANewerProgram) {
  write_pack(R"({"version": 2})", {});
  EXPECT_THAT(refusal("perfsift report"), HasSubstr("needs a newer perfsift"));
}

TEST_F(PackFormat, TheManifestMustFitTheArchive) {
  manifest.files["/bin/sh"] = {"../../bin/sh", "binary"};
  write_pack(to_json(manifest), {});
  EXPECT_THAT(refusal("perfsift report"), HasSubstr("it lacks ../../bin/sh"));
  manifest.files.clear();
  manifest.recording.records_size = UINT64_MAX;
  write_pack(to_json(manifest), {});
  EXPECT_THAT(refusal("perfsift report"), HasSubstr("the records reach past the end"));
}

TEST_F(PackFormat, LinksAreRefused) {
  const std::string tar =
      run("echo {} >perfsift-pack.json && ln -s target link && tar -c perfsift-pack.json link");
  write_frames([&](packfile::FrameWriter& frames) { frames.write(bytes_of(tar)); });
  EXPECT_THAT(refusal("perfsift report"), HasSubstr("link is not a plain file"));
}

TEST_F(PackFormat, SizesHaveLimits) {
  constexpr uint64_t gibibyte = 1 << 30;
  EXPECT_EQ(packfile::why_too_large(1000, 5 * gibibyte, gibibyte), "");
  EXPECT_THAT(packfile::why_too_large(1000, 2 * gibibyte, 100'000), HasSubstr("the limit"));
  EXPECT_THAT(packfile::why_too_large(gibibyte, 0, gibibyte), HasSubstr("its manifest"));
}

TEST_F(PackFormat, PathsMayBeAnyBytes) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  manifest.files[bytes] = {"files/" + packfile::percent_encoded(bytes), "binary"};
  manifest.answers[{"topic", bytes}] = {bytes, true};
  write_pack(to_json(manifest), {{manifest.files[bytes].member, "contents"}});
  const auto opened = open(path("perf.data"));
  EXPECT_EQ(opened->member(opened->manifest().files.at(bytes).member).size, 8);
  EXPECT_EQ(opened->manifest().answers.at({"topic", bytes}).text, bytes);
}

TEST_F(PackFormat, LargeDebugSectionsAreUnpackedOnlyWhenRead) {
  REQUIRE_TOOL("objcopy");
  const std::string contents(4 << 20, 'd');
  write("section", contents);
  run("objcopy --add-section .debug_large=section $FIXTURES/demo/opt/demo/ledger large");
  write_pack(to_json(manifest), {{"large", read("large")}});
  const auto opened = open(path("perf.data"));
  const auto file =
      elf::File::open("large", MappedFile(opened->contents_of(opened->member("large"), Workers(2))));
  EXPECT_EQ(file->build_id(), elf::File::open(path("large"))->build_id());
  const elf::Section& section = *file->find_section(".debug_large");
  EXPECT_EQ(section.stored[2 << 20], 0);
  EXPECT_TRUE(as_text(file->contents(section)) == contents);
}

TEST_F(PackFormat, SoAreLargeCodeAndConstants) {
  REQUIRE_TOOL("gcc");
  write("large.s", ".text\n.fill 3000000, 1, 0x11\n.section .rodata\n.fill 3000000, 1, 0x22\n");
  run("gcc -shared -nostdlib large.s -o large");
  write_pack(to_json(manifest), {{"large", read("large")}});
  const auto opened = open(path("perf.data"));
  const auto file =
      elf::File::open("large", MappedFile(opened->contents_of(opened->member("large"), Workers(2))));
  constexpr size_t middle = 1'500'000;
  const elf::Section& code = *file->find_section(".text");
  const elf::Section& constants = *file->find_section(".rodata");
  EXPECT_EQ(code.stored[middle] | constants.stored[middle], 0);
  EXPECT_EQ(file->stored_bytes(constants)[middle], 0x22);
  EXPECT_EQ(file->bytes_at(code.address)[middle], 0x11);
}

}  // namespace
}  // namespace perfsift::test
