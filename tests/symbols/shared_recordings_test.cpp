// Samples per named symbol must equal what perf itself reported for recordings of other machines.

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "support/sandbox.h"

namespace perfsift::symbols {
namespace {

using SamplesByName = std::map<std::string, uint64_t>;

// From rows of "overhead samples comm dso [k] symbol". The guests' own tools are not at hand.
SamplesByName samples_by_name(const std::string& report) {
  SamplesByName samples;
  for (const std::string& row : test::lines_of(report)) {
    const size_t level = std::min(row.find(" [k] "), row.find(" [.] "));
    if (row.starts_with('#') || level == std::string::npos) continue;
    const std::vector<std::string_view> fields = split(std::string_view(row).substr(0, level), ' ');
    const std::string name(trim(std::string_view(row).substr(level + 5)));
    if (fields.back() == "busybox" || fields.back() == "perf" || name.starts_with("0")) continue;
    samples[fmt::format("{} {}", fields.back(), name)] += parse_integer<uint64_t>(fields[1]).value();
  }
  return samples;
}

class SharedRecordings : public test::Sandbox {
 public:
  void SetUp() override { REQUIRE_SHARED(); }

  SamplesByName ours(const std::string& recording, const std::string& arguments) const {
    return samples_by_name(
        run("perfsift report --no-children -g none -n -s comm,dso,sym -i $SHARED/recordings/" + recording +
            " " + arguments));
  }
  SamplesByName perfs(const std::string& report) const {
    return samples_by_name(run("cat $SHARED/recordings/" + report));
  }
};

TEST_F(SharedRecordings, S390xAndAarch64) {
  for (const std::string arch : {"s390x", "aarch64"}) {
    run(
        fmt::format("cd $SHARED/recordings/{0} && mkdir $HOME/{0} && ln -s $PWD/symfs/* $HOME/{0} && ln -s "
                    "$PWD/vdso.so $HOME/{0}/[vdso]",
                    arch));
    for (const std::string name : {"flat", "fp", "dwarf", "pipe", "mixed"}) {
      const SamplesByName expected = perfs(fmt::format("{}/expected/{}.report.txt", arch, name));
      ASSERT_GT(expected.size(), 5);
      EXPECT_THAT(ours(fmt::format("{}/{}.data", arch, name),
                       fmt::format("--symfs {0} --kallsyms $SHARED/recordings/{0}/kallsyms.zst", arch)),
                  testing::ContainerEq(expected))
          << arch << " " << name;
    }
  }
}

TEST_F(SharedRecordings, AnotherBootGivesNoModuleOrLibraryNames) {
  SamplesByName expected = perfs("s390x/expected/flat-perf6.1.report.txt");
  std::erase_if(expected, [](const auto& entry) {
    return !entry.first.starts_with("[kernel") && !entry.first.starts_with("workload ") &&
           !entry.first.starts_with("libmix.so ");
  });
  EXPECT_THAT(ours("s390x/flat-perf6.1.data",
                   "--symfs $SHARED/recordings/s390x/symfs --kallsyms $SHARED/recordings/s390x/kallsyms.zst"),
              testing::ContainerEq(expected));
}

TEST_F(SharedRecordings, KernelWithKaslrAndModules) {
  REQUIRE_TOOL("zstd");
  const auto kernel_only = [](SamplesByName samples) {
    std::erase_if(samples, [](const auto& entry) {
      return !entry.first.starts_with('[') || entry.first.starts_with("[vdso]");
    });
    return samples;
  };
  const SamplesByName expected = kernel_only(perfs("x86_64-kernel/expected/kallsyms.report.txt"));
  ASSERT_GT(expected.size(), 500);
  run("zstd -dc $SHARED/recordings/x86_64-kernel/kallsyms.zst >kallsyms && sed 's/^ffffffff8/ffffffff9/' "
      "kallsyms >shifted");
  for (const char* arguments : {"--kallsyms kallsyms", "--kallsyms shifted",
                                "--kallsyms kallsyms --symfs $SHARED/recordings/x86_64-kernel/symfs"})
    EXPECT_THAT(kernel_only(ours("x86_64-kernel/kernel.data", arguments)), testing::ContainerEq(expected))
        << arguments;
}

}  // namespace
}  // namespace perfsift::symbols
