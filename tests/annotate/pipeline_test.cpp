#include "annotate/excerpts.h"
#include "annotate/stable_lines.h"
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
  annotate::Renderer({}).render(listing, [&](const Row& row, const annotate::RowInfo& info) {
    if (info.kind != annotate::RowInfo::Kind::Instruction) return;
    const ElfAddress address = listing.code()[info.index].address;
    seen[address] = row.text();
    EXPECT_EQ(info.percent, address == after_call ? 100 : 0);
  });
  EXPECT_THAT(seen[call_of_pow], testing::EndsWith("pow@plt"));
  EXPECT_THAT(seen[after_call], testing::EndsWith("counters"));
  EXPECT_THAT(seen[loop_jump], testing::EndsWith("%r9,58"));
}

TEST_F(Pipeline, StableLinesKeepTheirCosts) {
  const annotate::Workspace workspace(columns);
  const std::vector<annotate::StableLine> lines =
      annotate::stable_lines(annotate::Listing(workspace, foo()), isa::Syntax::Default);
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
  annotate::Excerpts excerpts({}, {});
  excerpts.render(binary, call_of_pow + 5, keep);
  EXPECT_THAT(rows.at(0), testing::HasSubstr("workload.c:"));
  std::erase_if(rows, [](const std::string& row) { return row.find("workload.c:") != std::string::npos; });
  EXPECT_THAT(rows,
              testing::ElementsAre(testing::_, "   68:   adb    %f0,0(%r13)", ">  6e: → brasl  %r14,pow@plt",
                                   "   74:   stgrl  %r10,counters", testing::_));
  rows.clear();
  excerpts.render(binary, ElfAddress(0x7000000), keep);
  EXPECT_THAT(rows, testing::IsEmpty());
}

}  // namespace
}  // namespace perfsift::test
