// A command line that needs what only perf has goes to perf.
#include <fmt/format.h>

#include "support/scripted.h"

namespace perfsift {
namespace {

using testing::HasSubstr;

class Fallback : public test::Scripted {
 public:
  Fallback() {
    write("real/perf", "#!/bin/sh\necho \"real: $*\"; exit 7\n");
    write("reader/perf", "#!/bin/sh\ncksum\n");
    write("signals/perf", "#!/bin/sh\ngrep SigIgn /proc/$$/status\n");
    write("wrapper/perf", "#!/bin/sh\nperfsift \"$@\"\n");
    run("chmod +x */perf; mkdir link; ln -s $(command -v perfsift) link/perf; cp $FIXTURES/demo/perf.data .");
  }
};

TEST_F(Fallback, TheWholeLineGoesToPerfWithOneLineThatSaysSo) {
  for (const auto& [line, lack] : std::initializer_list<std::pair<std::string, std::string>>{
           {"report -i perf.data -D", "option '-D'"},
           {"report --no-modules", "option '--no-modules'"},
           {"script --list-opts", "option '--list-opts'"},
           {"report -fD", "option '-D'"},
           {"report --itrace=i100us --stdio", "option '--itrace'"},
           {"report --dump", "option '--dump-raw-trace'"},
           {"report --header -s comm,simd", "sort key 'simd'"},
           {"report -s transa", "sort key 'transaction'"},
           {"report -g graph,branch", "-g word 'branch'"},
           {"--debug verbose=2 report", "option '--debug'"},
           {"script -s count.py -- --its-own", "option '-s'"},
           {"script --guestkallsyms=k", "option '--guestkallsyms'"},
           {"script -F +insn", "field 'insn'"},
           {"script report task-analyzer --ms", "script 'task-analyzer'"},
           {"script --ns report task-analyzer", "script 'report'"},
           {"script flamegraph -F 99 true", "script 'flamegraph'"},
           {"script report flamegraph --template t.html", "option '--template'"},
           {"annotate --objdump=llvm-objdump main", "option '--objdump'"},
           {"diff -c ratio", "option '-c'"},
           {"diff -o 1", "option '--order'"},
           {"mem -D report", "option '--dump-raw-samples'"}}) {
    const test::Outcome outcome = attempt("PATH=$PWD/real:$PATH perfsift " + line);
    EXPECT_EQ(std::tie(outcome.status, outcome.out), std::tuple(7, "real: " + line + "\n"));
    EXPECT_EQ(outcome.err, fmt::format("perfsift: only perf has the {}, so perf runs this command\n", lack));
  }
}

TEST_F(Fallback, UnderPerfsNameItFindsTheRealOneAndSaysSoOnce) {
  for (const std::string front : {"link", "wrapper", "link:$PWD/wrapper"}) {
    const std::string perf = fmt::format("timeout 20 env PATH=$PWD/{}:$PWD/real:$PATH perf ", front);
    const test::Outcome outcome = attempt(perf + "script -D");
    EXPECT_EQ(outcome.out, "real: script -D\n");
    EXPECT_EQ(test::lines_of(outcome.err).size(), 1) << outcome.err;
    for (const std::string line : {"list", "mem -t load record -- app -D"}) {
      const test::Outcome other = attempt(perf + line);
      EXPECT_EQ(other.out + other.err, "real: " + line + "\n");
    }
  }
}

TEST_F(Fallback, ANegatedFlagIsUndoneHere) {
  EXPECT_EQ(run("perfsift report -n --header --no-header --no-tui 2>&1"), run("perfsift report -n 2>&1"));
  EXPECT_EQ(run("perfsift script --no-header --header 2>&1"), run("perfsift script --header 2>&1"));
  EXPECT_THAT(refusal("perfsift report --no-such-thing"), HasSubstr("unknown option"));
}

TEST_F(Fallback, RecordHasHelpForItsOwnOptions) {
  EXPECT_THAT(run("perfsift help record"), HasSubstr("--sharing"));
}

TEST_F(Fallback, WithoutAPerfItIsAnError) {
  EXPECT_THAT(refusal("PATH=/nonexistent link/perf report -D"),
              HasSubstr("only perf has the option '-D', and perf cannot be run: it is not on the PATH"));
  EXPECT_THAT(refusal("PATH=$PWD/link perf script -s x.py"), HasSubstr("is perfsift itself"));
}

TEST_F(Fallback, PerfGetsAllOfAPipe) {
  const std::string piped = "cat perf.data | PATH=$PWD/reader:$PATH perfsift ";
  for (const char* line : {"report -i - -s simd", "script -i - -F +insn", "report -i - -D"})
    EXPECT_EQ(run(piped + line), run("cksum <perf.data")) << line;
  EXPECT_THAT(refusal(piped + "report -i - -s transa"), HasSubstr("spell it out"));
}

TEST_F(Fallback, PerfIgnoresNoSignalThatPerfsiftDoes) {
  EXPECT_EQ(run("PATH=$PWD/signals:$PATH perfsift report -s simd"), run("signals/perf"));
}

}  // namespace
}  // namespace perfsift
