// Damaged DWARF costs answers and nothing else.
#include <random>

#include "debugged.h"
#include "dwarf/call_frames.h"

namespace perfsift::test {
namespace {

class Damage : public DwarfSandbox {
 public:
  // A copy of `file` with a few random bytes in one section whose name starts with `prefix`.
  std::unique_ptr<elf::File> damage(const elf::File& file, std::string_view prefix) {
    std::vector<Bytes> sections;
    for (const elf::Section& section : file.sections())
      if (section.name.starts_with(prefix) && !section.stored.empty()) sections.push_back(section.stored);
    std::vector<uint8_t> bytes(file.bytes().begin(), file.bytes().end());
    const Bytes target = sections[random() % sections.size()];
    for (int change = 0; change < 3; ++change)
      bytes[target.data() - file.bytes().data() + random() % target.size()] = static_cast<uint8_t>(random());
    return elf::File::from_memory("damaged", std::move(bytes));
  }

  // Whether `info` still knows something of the function, within its bounds.
  static bool answers(const dwarf::DebugInfo& info, std::pair<ElfAddress, ElfAddress> function) {
    const auto [start, end] = function;
    const std::vector<dwarf::SourceSpan> spans = info.spans_in(start, end);
    for (const dwarf::SourceSpan& span : spans) {
      EXPECT_TRUE(start <= span.start && span.start < span.end && span.end <= end);
      EXPECT_LE(info.frames_at(span.start).size(), span.inline_depth + 1);
    }
    return std::ranges::any_of(spans, &dwarf::SourceSpan::inline_depth);
  }

  static constexpr unsigned rounds = 1000;
  std::mt19937 random{1};
};

TEST_F(Damage, InTheBinary) {
  const auto whole = elf::File::open(build_inlines("gcc", "", "program"));
  const auto function = bounds_of("program", "main");
  unsigned answered = 0;
  for (unsigned round = 0; round < rounds; ++round)
    answered += answers(*Debugged(damage(*whole, ".debug_")).info, function);
  EXPECT_GT(answered, rounds / 2);
}

TEST_F(Damage, InAPackage) {
  for (const char* tool : {"clang", "llvm-dwp"}) REQUIRE_TOOL(tool);
  const auto program = elf::File::open(build_inlines("clang", "-gsplit-dwarf", "program"));
  run("llvm-dwp -e program -o program.dwp");
  const auto package = elf::File::open(path("program.dwp"));
  const auto function = bounds_of("program", "main");
  const auto finder = [&](const std::string& name, const BuildId&) {
    return name.ends_with(".dwp") ? damage(*package, ".debug_") : nullptr;
  };
  unsigned answered = 0;
  for (unsigned round = 0; round < rounds; ++round)
    answered += answers(*dwarf::DebugInfo::open(*program, "program", finder), function);
  EXPECT_GT(answered, rounds / 2);
}

TEST_F(Damage, InCallFrames) {
  const auto whole = elf::File::open(build_inlines("gcc", "", "program"));
  const auto [start, end] = bounds_of("program", "main");
  const std::vector<uint32_t> registers{3, 6, 7, 29, 31};
  unsigned answered = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const auto damaged = damage(*whole, ".eh_frame");
    dwarf::CallFrames frames(damaged.get(), [] { return nullptr; });
    if (const auto rules = frames.rules_at(end - 1, registers))
      answered += rules->registers.size() == registers.size();
  }
  EXPECT_GT(answered, rounds / 4);
}

}  // namespace
}  // namespace perfsift::test
