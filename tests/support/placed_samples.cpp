#include "support/placed_samples.h"

#include "base/error.h"
#include "base/text.h"
#include "support/recording.h"

namespace perfsift::test {
namespace {

// The file offsets of the instructions that come after those of `place`.
std::vector<uint64_t> offsets_after(const std::vector<std::string>& dump, const SamplesAfter& place) {
  const testing::Matcher<const std::string&> wanted =
      testing::ContainsRegex(":\t.*" + ("(" + place.instruction + ")"));
  std::vector<uint64_t> offsets;
  bool is_inside = false;
  bool follows_match = false;
  uint64_t bias = 0;
  for (const std::string& line : dump) {
    // "0000000000401139 <chase> (File Offset: 0x1139):", and then lines like "  401139:\tmov ..."
    if (line.ends_with("):")) {
      is_inside = line.substr(line.find('<') + 1).starts_with(place.function);
      follows_match = false;
      bias = std::stoull(line, nullptr, 16) - std::stoull(line.substr(line.rfind(' ')), nullptr, 16);
    } else if (is_inside && line.starts_with(' ')) {
      if (follows_match) offsets.push_back(std::stoull(line, nullptr, 16) - bias);
      follows_match = wanted.Matches(line);
    }
  }
  if (offsets.empty()) fail("no instruction of {} matches '{}'", place.function, place.instruction);
  return offsets;
}

}  // namespace

void place_samples(const Sandbox& sandbox, const std::string& program,
                   const std::vector<SamplesAfter>& places, const std::string& recording) {
  constexpr uint64_t base = 0x400000;
  constexpr uint64_t period = 200'000;
  const std::vector<std::string> dump = lines_of(sandbox.run("objdump -dFC --no-show-raw-insn " + program));
  RecordingWriter writer({{.name = "cpu-clock:u", .type = 1, .config = 0, .period = period}});
  uint64_t time = 1;
  writer.comm({time}, base_name(program));
  writer.mmap({time}, base, 1 << 26, 0, sandbox.path(program));
  for (const SamplesAfter& place : places)
    for (const uint64_t offset : offsets_after(dump, place))
      for (int index = 0; index < place.count; ++index)
        writer.sample({time += period}, {.ip = base + offset, .period = period});
  sandbox.write(recording, writer.as_file());
}

}  // namespace perfsift::test
