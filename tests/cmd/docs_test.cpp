// Runs what the manual and --help show. In a page, each line of an `sh` block that uses perfsift must
// succeed, and a `console` block must be what its commands print.

#include <filesystem>

#include "support/scripted.h"

namespace perfsift {
namespace {

class Docs : public test::Scripted {
 public:
  // The files that examples name, from the fixtures, whose programs are found through perf's build-id cache.
  Docs() {
    run(R"(demo=$FIXTURES/demo
           for program in $FIXTURES/sharing/opt/sharing/queue $demo/opt/demo/ledger; do
             id=$(readelf -n $program | sed -n 's/.*Build ID: //p'); cache=.debug/.build-id/${id:0:2}/${id:2}
             mkdir -p $cache && cp $program $cache/elf
           done
           cp $FIXTURES/sharing/perf.data sharing.data
           for name in app old new; do cp $program $name; done
           for name in perf.data perf.data.old {old,new}{,1,2,3,4,5}.data; do cp $demo/perf.data $name; done)");
  }

  void check_page(const std::string& page) {
    std::string kind;
    std::string block;
    for (const std::string& line : test::lines_of(run("cat " + page))) {
      if (!line.starts_with("```")) {
        block += line + "\n";
        continue;
      }
      if (kind == "console") check_session(block);
      if (kind == "sh") check_commands(block);
      kind = line.substr(3);
      block.clear();
    }
  }

  void check_commands(const std::string& block) {
    for (const std::string& command : test::lines_of(block)) {
      // Recording is perf's, and is tested elsewhere.
      if (command.find("perfsift ") == std::string::npos || command.find(" record ") != std::string::npos)
        continue;
      const test::Outcome outcome = attempt(command);
      EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
      ++checked;
    }
  }

  void check_session(const std::string& block) {
    std::string session;
    for (const std::string& line : test::lines_of(block)) {
      if (!line.starts_with("$ ")) continue;
      const std::string printed = run(line.substr(2));
      session += line + "\n" + printed.substr(0, printed.find_last_not_of('\n') + 1) + "\n";
      ++checked;
    }
    EXPECT_EQ(session, block);
  }

  int checked = 0;
};

TEST_F(Docs, CommandsInThePagesWork) {
  check_page(test::source_path("README.md"));
  for (const auto& entry : std::filesystem::directory_iterator(test::source_path("docs")))
    if (entry.path().extension() == ".md") check_page(entry.path());
  EXPECT_GT(checked, 20);
}

TEST_F(Docs, ExamplesInTheHelpWork) {
  REQUIRE_TOOL("man");
  check_commands(run(
      "for command in '' report script annotate diff sharing pack help; do perfsift $command --help | sed "
      "'1,/^Examples:/d; /^ *#/d'; done"));
  EXPECT_GT(checked, 15);
}

TEST_F(Docs, LinksLeadSomewhere) {
  EXPECT_EQ(run("cd " + test::source_path("") + R"sh( && for page in README.md CHANGELOG.md docs/*.md; do
                  for link in $(grep -oP '\]\(\K(?!https?:)[^)#]+' $page); do [ -e $(dirname $page)/$link ] || echo $page $link; done
                done)sh"),
            "");
}

}  // namespace
}  // namespace perfsift
