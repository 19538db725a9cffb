#include "support/scripted.h"

namespace perfsift {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using Installed = test::Scripted;

TEST_F(Installed, TheProgramAndTheLibraryWorkOutsideTheCheckout) {
  if (test::is_sanitized) GTEST_SKIP() << "not with sanitizers: the example would need their flags";
  run("cmake --install " + test::build_path("") + " --prefix $PWD/prefix && cp -r $FIXTURES/demo .");
  EXPECT_THAT(run("prefix/bin/perfsift report -i demo/perf.data --symfs demo"),
              HasSubstr("[.] find_account"));
  EXPECT_THAT(rows("cd prefix/share && find . -type f -size +0"),
              testing::IsSupersetOf({"./man/man1/perfsift-report.1", "./bash-completion/completions/perfsift",
                                     "./zsh/vendor-completions/_perfsift",
                                     "./fish/vendor_completions.d/perfsift.fish"}));

  run("cmake -G Ninja -S prefix/share/doc/perfsift/docs/example -B example -DCMAKE_PREFIX_PATH=$PWD/prefix "
      "&& cmake --build example");
  const Lines lines = rows("example/by_prefix demo/perf.data demo");
  EXPECT_THAT(lines.at(0), EndsWith("% find"));
  EXPECT_THAT(lines, Contains(EndsWith("% [.] find_account")));
}

}  // namespace
}  // namespace perfsift
