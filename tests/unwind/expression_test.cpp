#include "unwind/expression.h"

#include <dwarf.h>
#include <gtest/gtest.h>

#include <random>

namespace perfsift::unwind {
namespace {

// Register N holds 0x1000 * N, and a word of memory holds its address plus one.
std::optional<uint64_t> run_expression(std::vector<dwarf::Operation> operations) {
  for (uint64_t offset = 0; dwarf::Operation & operation : operations) {
    operation.offset = offset;
    offset += operation.code == DW_OP_skip || operation.code == DW_OP_bra ? 3 : 1;
  }
  const Word result = evaluate(
      operations, {0x500, [](uint32_t number) { return number < 32 ? Word(0x1000 * number) : Word(); },
                   [](uint64_t address, unsigned) { return Word(address + 1); }});
  return result ? std::optional(*result) : std::nullopt;
}

TEST(Expression, FindsTheFrameOfAPltStubBeforeAndAfterItsPush) {
  for (uint64_t offset = 0; offset < 16; ++offset) {
    EXPECT_EQ(run_expression({{DW_OP_breg7, 8},
                              {DW_OP_breg16, offset},
                              {DW_OP_lit15},
                              {DW_OP_and},
                              {DW_OP_lit11},
                              {DW_OP_ge},
                              {DW_OP_lit3},
                              {DW_OP_shl},
                              {DW_OP_plus}}),
              offset < 11 ? 0x7008U : 0x7010U);
  }
}

TEST(Expression, ReadsItsInputsAndOrdersItsStack) {
  EXPECT_EQ(run_expression({{DW_OP_bregx, 6, -uint64_t{8}}, {DW_OP_deref}}), 0x5ff9U);
  EXPECT_EQ(run_expression({{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, 4}}), 0x504U);
  EXPECT_EQ(run_expression({{DW_OP_lit2}, {DW_OP_lit9}, {DW_OP_swap}, {DW_OP_minus}}), 7U);
  EXPECT_EQ(run_expression({{DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_lit3}, {DW_OP_rot}, {DW_OP_pick, 2}}), 3U);
  EXPECT_EQ(run_expression({{DW_OP_lit5}, {DW_OP_lit1}, {DW_OP_bra, 1}, {DW_OP_neg}}), 5U);
  EXPECT_EQ(run_expression({{DW_OP_lit5}, {DW_OP_lit0}, {DW_OP_bra, 1}, {DW_OP_neg}}), -uint64_t{5});
}

TEST(Expression, FaultsGiveNoValue) {
  EXPECT_FALSE(run_expression({}));
  EXPECT_FALSE(run_expression({{DW_OP_lit1}, {DW_OP_plus}}));
  EXPECT_FALSE(run_expression({{DW_OP_lit1}, {DW_OP_lit0}, {DW_OP_div}}));
  EXPECT_FALSE(run_expression({{DW_OP_bregx, 40}}));
  EXPECT_FALSE(run_expression({{DW_OP_lit1}, {DW_OP_skip, -uint64_t{3}}}));
  EXPECT_FALSE(run_expression({{DW_OP_lit1}, {DW_OP_skip, -uint64_t{4}}}));
}

TEST(Expression, RandomProgramsEnd) {
  std::mt19937 random(1);
  unsigned values = 0;
  for (int round = 0; round < 20000; ++round) {
    std::vector<dwarf::Operation> operations(3, {DW_OP_const8u, uint64_t{1} << 63});
    for (int i = 0; i < 4; ++i)
      operations.push_back({static_cast<uint8_t>(random() % 0x38), random() % 9 - 5});
    values += run_expression(operations).has_value();
  }
  EXPECT_GT(values, 1000U);
}

}  // namespace
}  // namespace perfsift::unwind
