#include <fmt/core.h>

#include "annotate/excerpts.h"
#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

class Pipeline : public testing::Test {
 protected:
  static constexpr ElfAddress call_of_pow{0xc36};
  static constexpr ElfAddress after_call{0xc3c};
  static constexpr ElfAddress loop_jump{0xc46};

  // foo, with three samples after its call.
  annotate::Subject foo() const {
    annotate::Subject subject = annotate::Subject::around(binary, call_of_pow).value();
    subject.totals = {{.self = {30, 3}}};
    subject.hits = {{.address = after_call, .costs = subject.totals[0]}};
    return subject;
  }

  symbols::BinarySet binaries{{}, {}};
  const symbols::Binary& binary =
      binaries[binaries.intern({.path = source_path("tests/fixtures/s390x/symfs/opt/workload/workload")})];
  const std::array<uint8_t, 64> attributes{};
  const perfdata::Event event{attributes, std::endian::little};
  const std::vector<annotate::Column> columns = {{&event, {60, 6}}};
};

TEST_F(Pipeline, RowsSayWhatTheyStandFor) {
  const annotate::Workspace workspace(columns);
  const annotate::Listing listing(workspace, foo());
  std::map<ElfAddress, std::string> seen;
  annotate::Renderer({}).render(listing, [&](const Row&, const annotate::RowInfo& info) {
    if (info.kind != annotate::RowInfo::Kind::Instruction) return;
    const annotate::Spelling& spelling = *info.spelling;
    seen[info.address] = spelling.jump_target
                             ? fmt::format("{:x}", listing.code()[*spelling.jump_target].address.value)
                             : std::string(spelling.reference.name);
    EXPECT_EQ(info.percent, info.address == after_call ? 100 : 0);
  });
  EXPECT_EQ(seen[call_of_pow], "pow@plt");
  EXPECT_EQ(seen[after_call], "counters");
  EXPECT_EQ(seen[loop_jump], "c20");
}

TEST_F(Pipeline, HooksAddNotes) {
  const annotate::Workspace workspace(columns, {}, {.notes = [](const disasm::Function& code) {
                                        return std::vector<std::string>(code.size(), "noted");
                                      }});
  std::string text;
  annotate::Renderer({.notes = true})
      .render(annotate::Listing(workspace, foo()), [&](const Row& row, const annotate::RowInfo& info) {
        if (info.address == call_of_pow) text = row.text();
      });
  EXPECT_THAT(text, testing::MatchesRegex(" +→ brasl +%r14,pow@plt +# noted"));
}

TEST_F(Pipeline, StableLinesKeepTheirCosts) {
  const annotate::Workspace workspace(columns);
  const std::vector<annotate::StableLine> lines = annotate::stable_lines(annotate::Listing(workspace, foo()));
  const auto hot = std::ranges::find(
      lines, 3U, [](const annotate::StableLine& line) { return line.costs[0].self.samples; });
  ASSERT_NE(hot, lines.end());
  EXPECT_EQ(hot->operands, "%r10,counters");
  EXPECT_EQ(hot[2].operands, "%r9,L1");
  EXPECT_EQ(hot[2].target_label, 1U);
}

TEST_F(Pipeline, ExcerptMarksItsInstruction) {
  std::vector<std::string> rows;
  const auto keep = [&](const Row& row) { rows.emplace_back(row.text()); };
  annotate::Excerpts excerpts;
  excerpts.render(binary, call_of_pow + 5, keep, 1);
  EXPECT_THAT(rows.at(0), testing::HasSubstr("workload.c:"));
  std::erase_if(rows, [](const std::string& row) { return row.find("workload.c:") != std::string::npos; });
  EXPECT_THAT(rows, testing::ElementsAre("   68:   adb    %f0,0(%r13)", ">  6e: → brasl  %r14,pow@plt",
                                         "   74:   stgrl  %r10,counters"));
  rows.clear();
  excerpts.render(binary, ElfAddress(0x7000000), keep);
  EXPECT_THAT(rows, testing::IsEmpty());
}

}  // namespace
}  // namespace perfsift::test
