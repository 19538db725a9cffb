#include "script/site_table.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "base/workers.h"

namespace perfsift::script {
namespace {

uint64_t key_at(uint64_t offset) { return SiteKey{{nullptr, FileOffset(offset)}}.digest(); }

std::string text_of(const SiteText* site) {
  std::string text;
  if (site != nullptr) site->append_to(text);
  return text;
}

TEST(SiteTable, KeysThatDifferInAnyPartHaveDifferentDigests) {
  constexpr uint32_t values = 4;
  const std::array<uint64_t, values> binaries{};
  std::set<uint64_t> digests;
  size_t keys = 1;
  for (int part = 0; part < 7; ++part) keys *= values;
  for (size_t number = 0; number < keys; ++number) {
    size_t rest = number;
    const auto next = [&] { return static_cast<uint32_t>(std::exchange(rest, rest / values) % values); };
    digests.insert(
        SiteKey{{reinterpret_cast<const symbols::Binary*>(&binaries[next()]), FileOffset(next() << 20),
                 profile::CpuMode(next()), profile::Location::Role(next()), next()},
                RuntimeAddress(next()),
                next()}
            .digest());
  }
  EXPECT_EQ(digests.size(), keys);
}

TEST(SiteTable, GivesEachThreadTheTextThatAnyThreadAdded) {
  const std::string name = "a_function_with_a_long_name";
  const std::string path = "/a/path/that/is/long/too";
  const auto line = [&](size_t number) { return fmt::format("{:>400} {}+0x1 ({})", number, name, path); };
  constexpr size_t count = 4000;  // enough for the later texts to borrow their names
  SiteTable table(0);
  Workers(4).for_each_spread(2 * count, [&](size_t turn, unsigned) {
    const size_t number = turn % count;
    if (table.find(key_at(number)) == nullptr) table.add(key_at(number), {}, line(number), {name, path});
  });
  for (size_t number = 0; number < count; ++number)
    ASSERT_EQ(text_of(table.find(key_at(number))), line(number));
  EXPECT_EQ(table.find(key_at(count)), nullptr);
}

TEST(SiteTable, ThatIsFullIsReplacedOnceByOneWithRoom) {
  CurrentSiteTable current;
  const std::shared_ptr<SiteTable> first = current.get();
  const std::string huge(48 << 20, 'x');
  ASSERT_EQ(first->add(key_at(1), {}, huge, {}), nullptr);
  const std::shared_ptr<SiteTable> second = current.get(first.get(), huge.size());
  EXPECT_EQ(current.get(first.get()), second);
  EXPECT_EQ(text_of(second->add(key_at(1), {}, huge, {})).size(), huge.size());
}

}  // namespace
}  // namespace perfsift::script
