// A recording that perf did not finish gives all its whole samples, and a warning.
#include <fmt/format.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "commands.h"
#include "perfdata/reader.h"
#include "profile/build.h"

namespace perfsift::test {
namespace {

// The layout of a file, worked out apart from the reader.
struct FileLayout {
  explicit FileLayout(std::string_view file) {
    const std::endian order = file[0] == 'P' ? std::endian::little : std::endian::big;
    const uint8_t* bytes = bytes_of(file).data();
    start = load<uint64_t>(bytes + 40, order);
    const auto size = load<uint64_t>(bytes + 48, order);
    end = size != 0 ? start + size : file.size();
    for (size_t at = start; at + 8 <= end;) {
      const bool is_sample = load<uint32_t>(bytes + at, order) == 9;
      at += load<uint16_t>(bytes + at + 6, order);
      if (is_sample && at <= end) sample_ends.push_back(at);
    }
  }

  size_t samples_before(size_t cut) const {
    return std::ranges::upper_bound(sample_ends, cut) - sample_ends.begin();
  }

  size_t start;
  size_t end;
  std::vector<size_t> sample_ends;
};

size_t samples_among(const std::string& records) {
  return FileLayout(std::string(40, 'P') + little_endian(56UL, 0UL) + records).sample_ends.size();
}

class Unfinished : public Sandbox {
 public:
  // How many samples load, and what is said to be wrong.
  static std::pair<uint64_t, std::vector<std::string>> load_samples(const std::string& file) {
    const auto session = std::make_shared<profile::Session>(file, symbols::SearchOptions());
    const uint64_t samples = profile::build({&session, 1}, {}, Workers(2)).events[0].sampled.samples;
    return {samples, session->reader().damage()};
  }

  // Runs `meanwhile` once perf has written some samples to `growing`, and then kills perf and its program.
  Outcome record_and_kill(const std::string& options, const std::string& growing,
                          const std::string& meanwhile = "true") {
    return attempt(
        fmt::format("$PERF record -q -N --no-bpf-event -e cpu-clock:u -F 10000 -m 2 {} -o perf.data -- "
                    "timeout 60 bash -c 'echo $$ >spinner; while :; do :; done' & perf=$!\n"
                    "until [ -s spinner ] && (($(cat {} | wc -c) > 12000 || SECONDS > 50)); do sleep 0.02; "
                    "done 2>/dev/null\n"
                    "{}; {{ kill -KILL $perf; kill $(<spinner); wait; }} 2>/dev/null",
                    options, growing, meanwhile));
  }

  static constexpr std::string_view killed = "perf.data: perf record was killed or is still running";
};

TEST_F(Unfinished, CutAtAnyByte) {
  std::mt19937 random(1);
  for (const char* name : {"demo/perf.data", "s390x/flat.data"}) {
    const std::string whole = FileDescriptor::open(source_path("tests/fixtures/") + name).read_all();
    const FileLayout layout(whole);
    std::vector<size_t> cuts = {layout.start, layout.end - 1, layout.end, whole.size() - 1};
    for (size_t near = 0; near < 18; ++near) cuts.push_back(layout.sample_ends[7] - 9 + near);
    for (int round = 0; round < 60; ++round)
      cuts.push_back(layout.start + random() % (whole.size() - layout.start));
    for (const size_t cut : cuts) {
      const auto [samples, damage] = load_samples(write("cut.data", whole.substr(0, cut)));
      EXPECT_EQ(samples, layout.samples_before(cut)) << name << " cut at " << cut;
      EXPECT_THAT(damage,
                  ElementsAre(HasSubstr(cut < layout.end ? "bytes of records" : "no sample is lost")));
    }
    for (size_t cut = 0; cut < layout.start; ++cut)
      EXPECT_THROW(perfdata::Reader(write("cut.data", whole.substr(0, cut))), Error)
          << name << " cut at " << cut;
  }
}

TEST_F(Unfinished, CutGivesTheSameLinesFromAFileAndAPipe) {
  const std::string whole = run("tee whole.data <$FIXTURES/demo/perf.data");
  const FileLayout layout(whole);
  write("perf.data", whole.substr(0, layout.sample_ends[99] + 5));
  const std::string script = "perfsift script --symfs $FIXTURES/demo -F time,ip,sym -G";
  const std::string expected = run(script + " -i whole.data | sed -n 1,100p");
  for (const std::string& command : {script, "cat perf.data | " + script + " -i -"}) {
    const Outcome outcome = attempt(command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, expected);
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("the file is cut short")));
  }
}

TEST_F(Unfinished, OneDamageDoesNotHideAnother) {
  std::string file = run("cat $FIXTURES/demo/perf.data");
  const FileLayout layout(file);
  file.replace(layout.sample_ends[9], 8, 8, '\0');
  for (const size_t size : {file.size(), layout.end + 1, layout.end - 1}) {
    const auto [samples, damage] = load_samples(write("bad.data", file.substr(0, size)));
    EXPECT_EQ(samples, 10);
    EXPECT_THAT(damage, testing::Contains(HasSubstr("impossible size")));
  }
}

TEST_F(Unfinished, KilledOrStillRunning) {
  REQUIRE_PERF();
  const Outcome running = record_and_kill("", "perf.data", "perfsift script -F time");
  EXPECT_THAT(running.err, HasSubstr(killed));
  EXPECT_THAT(running.out, Not(IsEmpty()));

  const Outcome after = attempt("perfsift script -F time");
  EXPECT_EQ(after.status, 0);
  EXPECT_THAT(after.err, HasSubstr(killed));
  EXPECT_EQ(lines_of(after.out).size(), FileLayout(read("perf.data")).sample_ends.size());
  EXPECT_THAT(run("perfsift report -s dso"), HasSubstr("bash"));
}

TEST_F(Unfinished, KilledWhileCompressing) {
  REQUIRE_PERF();
  REQUIRE_TOOL("zstd");
  if (attempt("$PERF record -q -N --no-bpf-event -z -e cpu-clock:u true").status != 0)
    GTEST_SKIP() << "perf lacks -z";
  record_and_kill("-z", "perf.data");
  const std::string file = read("perf.data");
  std::string packed;
  for (ByteReader records(bytes_of(file).subspan(FileLayout(file).start), std::endian::native, "");
       records.remaining() >= 8;) {
    const perfdata::RecordType type{records.u32()};
    records.skip(2);
    ByteReader body = records.section(records.u16() - 8);
    if (type == perfdata::RecordType::Compressed) packed += as_text(body.rest());
    if (type == perfdata::RecordType::Compressed2) packed += as_text(body.bytes(body.u64()));
  }
  // An empty last block ends the frame that perf left open.
  write("records.zst", packed.append("\1\0\0", 3));

  const auto [samples, damage] = load_samples(path("perf.data"));
  EXPECT_GT(samples, 100);
  EXPECT_EQ(samples, samples_among(run("zstd -dc records.zst")));
  EXPECT_THAT(damage, ElementsAre(HasSubstr("killed")));
}

TEST_F(Unfinished, KilledWithThreads) {
  REQUIRE_PERF();
  if (attempt("$PERF record -q -N --no-bpf-event --threads -o probe -e cpu-clock:u true").status != 0)
    GTEST_SKIP() << "perf lacks --threads";
  record_and_kill("--threads", "perf.data/data.*");
  size_t expected = 0;
  for (const std::string& part : lines_of(run("ls perf.data/data.*"))) expected += samples_among(read(part));
  const Outcome outcome = attempt("perfsift script -F time");
  EXPECT_GT(expected, 100);
  EXPECT_EQ(lines_of(outcome.out).size(), expected);
  EXPECT_THAT(outcome.err, HasSubstr(killed));
}

}  // namespace
}  // namespace perfsift::test
