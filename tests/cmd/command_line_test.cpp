#include <fmt/format.h>

#include "support/scripted.h"

namespace perfsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CommandLine : public test::Scripted {
 public:
  CommandLine() { run("cp $FIXTURES/demo/perf.data . && ln -s $FIXTURES/demo root"); }

  Lines commands() const {
    return rows(R"(perfsift --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')");
  }
};

TEST_F(CommandLine, EveryCommandHasHelpWithExamplesAndAManPageToMatch) {
  ASSERT_THAT(commands(), testing::IsSupersetOf({"report", "script", "annotate", "diff"}));
  EXPECT_EQ(run("perfsift help --format man"), run("cat " + test::source_path("man/perfsift.1")))
      << "run scripts/update-man";
  for (const std::string& command : commands()) {
    const std::string page = test::source_path("man/perfsift-" + command + ".1");
    EXPECT_THAT(run("perfsift " + command + " --help"), HasSubstr("\nExamples:\n  # "));
    EXPECT_TRUE(run("perfsift help --format man " + command) == run("cat " + page))
        << "run scripts/update-man";
    if (!has_tool("man")) continue;
    const test::Outcome shown = attempt("LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -l " + page);
    EXPECT_EQ(shown.err, "") << page;
    for (const std::string& option :
         rows("perfsift " + command + " --help | grep -oE -- '--[a-z][a-z-]+' | sort -u"))
      EXPECT_THAT(shown.out, HasSubstr(option));
  }
}

TEST_F(CommandLine, WhatIsUnknownGetsTheNearestValidNames) {
  EXPECT_THAT(refusal("perfsift reprot"), HasSubstr("unknown command 'reprot'; did you mean report"));
  EXPECT_THAT(refusal("perfsift report --hierachy"),
              HasSubstr("unknown option '--hierachy'; did you mean --hierarchy"));
  EXPECT_THAT(refusal("perfsift report -stdio"), HasSubstr("unknown sort key 'tdio'"));
  EXPECT_THAT(refusal("perfsift report -s comm,symofs"),
              HasSubstr("unknown sort key 'symofs'; did you mean symoff"));
  EXPECT_THAT(refusal("perfsift report --format jsn"), HasSubstr("did you mean json"));
  EXPECT_THAT(refusal("perfsift report -g grpah"), HasSubstr("did you mean graph"));
  EXPECT_THAT(refusal("perfsift report --show-"), HasSubstr("--show-nr-samples"));
  EXPECT_THAT(refusal("perfsift report -Z"), HasSubstr("unknown option '-Z'"));
}

TEST_F(CommandLine, BadValuesAreNamed) {
  EXPECT_THAT(refusal("perfsift report -i absent.data"), HasSubstr("absent.data: No such file or directory"));
  EXPECT_THAT(refusal("perfsift report --percent-limit 200"), HasSubstr("'200' is not a percentage"));
  EXPECT_THAT(refusal("perfsift report --time 5"), HasSubstr("--time: cannot use '5'"));
  EXPECT_THAT(refusal("perfsift report --pid me"), HasSubstr("--pid: 'me'"));
  EXPECT_THAT(refusal("perfsift report -s cpu"),
              HasSubstr("perf.data: the key 'cpu' needs a recording made with perf record --sample-cpu"));
  EXPECT_THAT(refusal("perfsift report -p '('"), HasSubstr("--parent: '('"));
  EXPECT_THAT(refusal("perfsift report -o perf.data"),
              HasSubstr("perf.data: the output would replace an input"));
  EXPECT_THAT(refusal("perfsift report perf.data"), HasSubstr("perf.data: name a recording with -i"));
  EXPECT_THAT(refusal("perfsift script perf.data"), HasSubstr("perf.data: name a recording with -i"));
}

TEST_F(CommandLine, OptionsAreSpeltAsPerfAllows) {
  const std::string expected = run("perfsift report --symfs root --no-children -g none -n --sort sym,dso");
  for (const std::string arguments :
       {"--no-child -gnone -nf --sort=sym,dso",
        "--children --no-children --call-graph=none --show-nr -scomm -s sy,D",
        "-g --no-children --no-call-graph -n -s sym,dso --comms= -i - <perf.data"})
    EXPECT_EQ(run("perfsift report --symfs=root " + arguments), expected) << arguments;
}

TEST_F(CommandLine, PerfsOtherCommandsPassThrough) {
  write("bin/perf", "#!/bin/sh\necho \"perf got: $*\"; exit 7\n");
  const test::Outcome outcome =
      attempt("chmod +x bin/perf; PATH=$PWD/bin:$PATH perfsift record -g --help ./app");
  EXPECT_EQ(std::tie(outcome.status, outcome.out), std::tuple(7, "perf got: record -g --help ./app\n"));
  EXPECT_THAT(attempt("ln -sf $(command -v perfsift) bin/perf; timeout 20 env PATH=$PWD/bin perf stat").err,
              HasSubstr("is perfsift itself"));
  EXPECT_THAT(attempt("rm bin/perf; program=$(command -v perfsift); PATH=$PWD/bin $program record").err,
              HasSubstr("perf cannot be run"));
}

TEST_F(CommandLine, NeedsNeitherObjdumpNorAddr2line) {
  const std::string alone = "PATH=/nonexistent " + test::build_path("perfsift");
  EXPECT_THAT(run(alone + " annotate --symfs root find_account"),
              testing::AllOf(HasSubstr("ledger.c:"), HasSubstr("← ret")));
  EXPECT_THAT(run(alone + " script --symfs root -F +srcline"), HasSubstr("ledger.c:"));
}

// The two commands that cargo flamegraph gives to the program in $PERF.
TEST_F(CommandLine, RecordsAndPrintsStacksAsCargoFlamegraphAsks) {
  REQUIRE_PERF();
  run("gcc -O1 -g $PROGRAMS/spin.c -o spin && mkdir bin && ln -s $(command -v $PERF) bin/perf");
  run("PATH=$PWD/bin:$PATH perfsift record -F 997 --call-graph dwarf,64000 -g -o out.data ./spin 20");
  EXPECT_THAT(run("perfsift script --force --no-inline -i out.data"),
              testing::ContainsRegex("\t +[0-9a-f]+ hot.0x[0-9a-f]+ .[^\n]*/spin.\n\t +[0-9a-f]+ mid.0x"));
}

TEST_F(CommandLine, BashCompletesCommandsOptionsAndKeys) {
  const auto complete = [&](const std::string& words) {
    return rows(
        fmt::format("source <(perfsift help --format bash); COMP_WORDS=(perfsift {}); "
                    "COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
                    "_perfsift; printf '%s\\n' \"${{COMPREPLY[@]}}\"",
                    words));
  };
  EXPECT_THAT(complete("rep"), ElementsAre("report"));
  EXPECT_THAT(complete("report --hier"), ElementsAre("--hierarchy"));
  EXPECT_THAT(complete("report -s comm,srcf"), ElementsAre("comm,srcfile"));
  EXPECT_THAT(complete("script -F +dso,+srcl"), ElementsAre("+dso,+srcline"));
}

TEST_F(CommandLine, FishAndZshTakeTheirCompletions) {
  REQUIRE_TOOL("fish");
  REQUIRE_TOOL("zsh");
  EXPECT_THAT(run("fish -c 'perfsift help --format fish | source; complete -C \"perfsift report --hier\"'"),
              HasSubstr("--hierarchy"));
  EXPECT_THAT(
      run("fish -c 'perfsift help --format fish | source; complete -C \"perfsift report -s dso,srcl\"'"),
      HasSubstr("dso,srcline"));
  EXPECT_THAT(run("perfsift help --format zsh >_perfsift; zsh -c '_arguments() { print -l -- $@; }; "
                  "words=(perfsift script -); CURRENT=3; source ./_perfsift'"),
              HasSubstr("*--ns[Show times"));
}

}  // namespace
}  // namespace perfsift
