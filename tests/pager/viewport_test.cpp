#include "pager/viewport.h"

#include <gmock/gmock.h>

#include <random>

#include "pager/slice.h"

namespace perfsift::pager {
namespace {

// Blocks that hide and change their sizes at will.
class ShiftingDocument final : public Document {
 public:
  size_t block_count() const override { return sizes.size(); }
  size_t line_count(size_t block) override { return sizes[block]; }
  const Row& line(Position position) override {
    EXPECT_LT(position.line, sizes.at(position.block));
    return row_ = Row("block " + std::to_string(position.block) + ".");
  }
  bool is_hidden(size_t block) const override { return block > 0 && hidden[block]; }
  void reveal(size_t block) override { hidden[block] = false; }

  std::vector<Position> all_shown() const {
    std::vector<Position> all;
    for (size_t block = 0; block < sizes.size(); ++block)
      for (size_t line = 0; !is_hidden(block) && line < sizes[block]; ++line) all.push_back({block, line});
    return all;
  }

  std::vector<size_t> sizes = std::vector<size_t>(12, 1);
  std::vector<bool> hidden = std::vector<bool>(12);

 private:
  Row row_;
};

TEST(Viewport, AlwaysShowsAFullRunOfLinesAroundTheCursor) {
  std::mt19937 random(7);
  ShiftingDocument document;
  Viewport viewport(document);
  for (int round = 0; round < 3000; ++round) {
    const size_t block = random() % document.block_count();
    switch (random() % 6) {
      case 0: document.sizes[block] = 1 + random() % 5; break;
      case 1: document.hidden[block].flip(); break;
      case 2: viewport.move(static_cast<ptrdiff_t>(random() % 9) - 4); break;
      case 3: viewport.turn_pages(random() % 2 == 0 ? 1 : -1); break;
      case 4: viewport.move_to_end(); break;
      default:
        ASSERT_TRUE(viewport.find("k " + std::to_string(block) + ".", random() % 2 == 0));
        ASSERT_EQ(viewport.cursor().block, block);
        ASSERT_FALSE(viewport.find("Block", true));
    }
    const size_t height = 1 + random() % 20;
    const std::vector<Position>& shown = viewport.lay_out(height, 80);
    const std::vector<Position> all = document.all_shown();
    ASSERT_EQ(shown.size(), std::min(height, all.size()));
    ASSERT_FALSE(std::ranges::search(all, shown).empty());
    ASSERT_EQ(shown.at(viewport.cursor_row()), viewport.cursor());
  }
}

TEST(Slice, KeepsColumnsAndStyles) {
  const Row row = Row("a").add("熱い", Style::Hot).add("bc");
  EXPECT_EQ(slice(row, 0, 4).text(), "a熱");
  EXPECT_EQ(slice(row, 2, 4).text(), " いb");
  EXPECT_EQ(slice(row, 9, 4).text(), "");
  const Row part = slice(row, 3, 9);
  ASSERT_EQ(part.spans().size(), 1);
  EXPECT_EQ(part.text().substr(part.spans()[0].begin, part.spans()[0].end), "い");
  for (size_t left = 0; left < 9; ++left)
    for (size_t width = 0; width < 9; ++width) EXPECT_LE(slice(row, left, width).width(), width);
}

}  // namespace
}  // namespace perfsift::pager
