// Whatever the keys and filters, a run is not praised for samples that lost their names or callers.
#include "support/scripted.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class LostNames : public Scripted {
 public:
  static constexpr uint64_t put = 0x1000;
  static constexpr uint64_t request = 0x1100;
  static constexpr uint64_t idle = 0x1200;

  LostNames() {
    write("root/tmp/perf-1.map", "1000 100 _ZN2db3putEv\n1100 100 request\n1200 100 idle\n");
    save("base.data", 1, {request});
  }

  // Half of the samples are in db::put, under `callers`. Only process 1 has names.
  void save(const std::string& file, int32_t pid, const std::vector<uint64_t>& callers,
            bool has_call_chains = true) const {
    RecordingWriter made({{.name = "cycles", .has_call_chains = has_call_chains}});
    made.mmap({1, pid}, 0x1000, 0x1000, 0, "//anon");
    std::vector<uint64_t> chain = {perfdata::marker::user, put};
    for (const uint64_t caller : callers) chain.push_back(caller + 8);
    for (uint64_t time = 2; time < 1000; ++time) {
      made.sample({time, pid}, {.ip = put, .period = 1000, .chain = chain});
      made.sample({time, pid},
                  {.ip = idle, .period = 1000, .chain = {perfdata::marker::user, idle, request + 8}});
    }
    write(file, made.as_file());
  }

  void expect_no_praise(const std::string& options) const {
    const std::string diff = "perfsift diff base.data new.data --symfs root " + options;
    EXPECT_THAT(attempt(diff).out, Not(HasSubstr("  faster"))) << options;
    EXPECT_EQ(attempt(diff + " --fail-above 5%").status, 2) << options;
    EXPECT_EQ(attempt("perfsift diff base.data base.data --symfs root --fail-above 5% " + options).status, 0)
        << options;
  }
};

TEST_F(LostNames, CodeWithoutNamesIsNotFaster) {
  save("new.data", 1 << 30, {request});
  for (const char* options :
       {"", "-s namespace", "-s symbol_size", "-s parent --parent request", "--focus db::put",
        "--focus put --shares", "--where namespace=db", "-s comm --where sym=idle", "-s comm -S put"})
    expect_no_praise(options);
  EXPECT_THAT(attempt("perfsift diff base.data new.data --symfs root -S put").err,
              HasSubstr("the new side lacks names"));
}

TEST_F(LostNames, BrokenStacksAreNotFaster) {
  save("new.data", 1, {0x900000});
  for (const char* options :
       {"--children", "--focus request", "--show request", "--where parent=request --parent request"})
    expect_no_praise(options);
  EXPECT_EQ(attempt("perfsift diff base.data new.data --symfs root --fail-above 5%").status, 0);
}

TEST_F(LostNames, ARecordingWithoutCallChainsIsNotFaster) {
  save("new.data", 1, {}, false);
  expect_no_praise("--focus 'request|idle'");
}

TEST_F(LostNames, ACallThatIsGoneIsFaster) {
  save("new.data", 1, {idle});
  EXPECT_THAT(run("perfsift diff base.data new.data --symfs root --focus request --fail-above 5%"),
              HasSubstr("  faster"));
}

}  // namespace
}  // namespace perfsift::test
