#include "report/named.h"

namespace perfsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
namespace field = perfdata::field;

using SortKeys = test::Named;

TEST_F(SortKeys, CommWithoutDigitsJoinsAPoolsThreads) {
  recording.comm({0, 1}, "pool-1-t12");
  recording.comm({0, 2}, "pool-30-t7");
  add("a", 1, {1, 1});
  add("a", 1, {1, 2});
  EXPECT_THAT(report("--no-children -g none -s comm_nodigit"), ElementsAre("100.00% pool-<N>-t<N>"));
}

TEST_F(SortKeys, AnAccessHasItsOperationAndPages) {
  start(
      {{.more_fields = field::data_src | field::phys_addr | field::data_page_size | field::code_page_size}});
  constexpr uint64_t load = 2;
  constexpr uint64_t store = 4;
  recording.sample({1}, {.period = 3, .after_chain = {load, 0x5000, 2 << 20, 4096}});
  recording.sample({2}, {.period = 1, .after_chain = {store, 0x6008, 4096, 4096}});
  EXPECT_THAT(report("-s op,phys_daddr,data_page_size,code_page_size"),
              ElementsAre("75.00% LOAD 0x0000000000005000 2M 4K", "25.00% STORE 0x0000000000006008 4K 4K"));
  EXPECT_THAT(report("-F loads,stores,code_page_size"), ElementsAre("1 1 4K"));
  EXPECT_THAT(report("-s op --metric stores"), ElementsAre("100.00% STORE", "0.00% LOAD"));
  EXPECT_THAT(report("-s op --where phys_daddr=0x6008"), ElementsAre("25.00% STORE"));
  EXPECT_THAT(refusal(command("-s addr")), HasSubstr("perf record -d"));
}

TEST_F(SortKeys, AddressesAreThoseOfScript) {
  REQUIRE_SHARED();
  run("zstd -dc $SHARED/recordings/public/mem-weight-struct-5.17.data.zst >perf.data");
  const Lines addresses = rows("perfsift script -F addr | tr -d ' ' | sort -u");
  EXPECT_GT(addresses.size(), 5);
  EXPECT_EQ(rows("perfsift report -q -F addr | sed -n 's/^ *0x0*\\(.\\)/\\1/p' | sort -u"), addresses);
}

TEST_F(SortKeys, NamespaceTakesTheFirstParts) {
  recording = test::RecordingWriter();
  recording.mmap({1}, 0x1000, 0x1000, 0, "//anon");
  write("root/tmp/perf-1.map", "1000 10 _ZN3app2io4File4readEv\n1010 10 _ZN3app3sumEi\n1020 10 main\n");
  recording.sample({2}, {.ip = 0x1000, .period = 5});
  recording.sample({2}, {.ip = 0x1010, .period = 3});
  recording.sample({2}, {.ip = 0x1020, .period = 2});
  EXPECT_THAT(report("--symfs root -s namespace"),
              ElementsAre("50.00% app::io::File", "30.00% app", "20.00% [global]"));
  EXPECT_THAT(report("--symfs root -s namespace:1"), ElementsAre("80.00% app", "20.00% [global]"));
}

TEST_F(SortKeys, SrcdirIsTheFolderOfTheLine) {
  const std::string demo =
      "perfsift report -i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo --no-children -g none -S checksum "
      "-F ";
  const std::string line = rows(demo + "srcline --full-source-path")[0];
  EXPECT_THAT(rows(demo + "srcdir"), ElementsAre(line.substr(0, line.rfind('/'))));
}

}  // namespace
}  // namespace perfsift
