#include "profile/map_tree.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

// Every earlier copy of a tree must still agree with a table of pages from its time.
TEST(MapTree, CopiesAgreeWithATableOfPages) {
  constexpr uint64_t pages = 64;
  using Table = std::array<std::optional<uint64_t>, pages>;
  symbols::BinarySet binaries({}, {});
  const symbols::Binary* binary = &binaries[binaries.intern({.path = "/a"})];
  std::mt19937 random(1);
  for (const uint64_t page_size : {1UL, 4099UL, UINT64_MAX / pages}) {
    std::vector<std::pair<profile::MapTree, Table>> copies(1);
    for (int round = 0; round < 200; ++round) {
      auto [tree, table] = copies[copies.size() - 1 - random() % std::min<size_t>(copies.size(), 3)];
      const uint64_t first = random() % pages;
      const uint64_t end = std::min(pages, first + 1 + random() % 9);
      const uint64_t offset = random();
      const bool unmaps = random() % 4 == 0;
      tree.replace({RuntimeAddress(first * page_size), RuntimeAddress(end * page_size), FileOffset(offset),
                    unmaps ? nullptr : binary});
      for (uint64_t page = first; page < end; ++page)
        table[page] = unmaps ? std::nullopt : std::optional(offset + (page - first) * page_size);
      copies.emplace_back(tree, table);
    }
    for (const auto& [tree, table] : copies) {
      const profile::Mapping* next = nullptr;
      for (uint64_t page = pages; page-- > 0;) {
        const RuntimeAddress address(page * page_size);
        const profile::Mapping* found = tree.find(address);
        ASSERT_EQ(found != nullptr ? std::optional(found->offset_of(address).value) : std::nullopt,
                  table[page]);
        if (found != nullptr) next = found;
        ASSERT_EQ(tree.first_ending_after(address), next);
      }
    }
  }
}

}  // namespace
}  // namespace perfsift::test
