// Every option that --help lists, with every form of output, changes that output or is refused.
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/text.h"
#include "varied.h"

namespace perfsift::test {
namespace {

struct Form {
  std::string name;
  std::string command;
  // The options that ask for what this form has anyway, or for what the recording lacks. Blanks part them.
  std::string satisfied = {};
};

void PrintTo(const Form& form, std::ostream* out) { *out << form.command; }  // NOLINT: GoogleTest's name

// They say how to find or treat the inputs, or are perf's and ask for what is always done.
constexpr std::string_view never_seen =
    "--jobs --force --strict --vmlinux --kallsyms --buildid-dir --modules --stdio --tui --skip-empty "
    "--skip-missing --no-itrace --quiet";

// An option that is not here gets the value 1.
std::string value_for(const std::string& option) {
  static const std::map<std::string, std::string> values = {{"--addr", "elf"},
                                                            {"--annotate", "checksum"},
                                                            {"--binary", "root/opt/demo/ledger"},
                                                            {"--binary-filter", "nothing"},
                                                            {"--call-graph", "fractal,count,50"},
                                                            {"--callees", "main"},
                                                            {"--caller", "audit"},
                                                            {"--callers", "checksum"},
                                                            {"--color", "always"},
                                                            {"--column-widths", "30"},
                                                            {"--comms", "first"},
                                                            {"--confidence", "60"},
                                                            {"--data-type", "account"},
                                                            {"--disassembler-style", "intel"},
                                                            {"--dsos", "nothing"},
                                                            {"--event", "instructions"},
                                                            {"--fields", "comm"},
                                                            {"--focus", "audit"},
                                                            {"--hide", "find"},
                                                            {"--ignore", "audit|serve"},
                                                            {"--input", "other.data"},
                                                            {"--metric", "overhead_sys"},
                                                            {"--min-effect", "100"},
                                                            {"--output", "/dev/null"},
                                                            {"--parent", "audit"},
                                                            {"--percent-limit", "90"},
                                                            {"--percent-type", "global-hits"},
                                                            {"--percentage", "relative"},
                                                            {"--pid", "10"},
                                                            {"--prefix", "."},
                                                            {"--prune-from", "transfer"},
                                                            {"--show", "main|checksum"},
                                                            {"--skid", "previous"},
                                                            {"--sort", "cpu"},
                                                            {"--symbol", "checksum"},
                                                            {"--symbol-filter", "find"},
                                                            {"--symbols", "checksum"},
                                                            {"--symfs", "nowhere"},
                                                            {"--tid", "10"},
                                                            {"--time", "1.1,1.4"},
                                                            {"--time-quantum", "1ms"},
                                                            {"--where", "sym~find"}};
  const auto found = values.find(option);
  return found != values.end() ? found->second : "1";
}

bool lists(std::string_view names, std::string_view name) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

class EveryOption : public Varied, public testing::WithParamInterface<Form> {
 public:
  // By each option's first long name, the ways to give it.
  std::map<std::string, std::vector<std::string>> uses_of_options() const {
    const std::string command(split(GetParam().command, ' ')[0]);
    std::map<std::string, std::vector<std::string>> uses;
    for (const std::string& line : lines_of(run(fmt::format(
             R"(perfsift {} --help | sed -n '/^Options that only/q; s/^  \(-[^ ]*\( [^ ]\+\)*\).*/\1/p')",
             command)))) {
      const size_t start = line.find("--");
      const std::string name = line.substr(start, line.find_first_of(", ", start) - start);
      if (name == "--format" || lists(never_seen, name)) continue;
      const bool takes_value = !split(line, ' ').back().starts_with('-');
      uses[name].push_back(takes_value ? fmt::format("{}='{}'", name, value_for(name)) : name);
      if (const std::string negation = "--no-" + name.substr(2); line.find(negation) != std::string::npos)
        uses[name].push_back(negation);
    }
    return uses;
  }

  // For each use, the exit status and a checksum of the output.
  std::vector<std::string> outcomes_of(const std::vector<std::string>& uses) const {
    std::string script;
    for (const std::string& use : uses)
      script += fmt::format("sum=$(perfsift {} -j1 --symfs root {} 2>/dev/null | cksum); echo $? $sum\n",
                            GetParam().command, use);
    return lines_of(run(script));
  }
};

TEST_P(EveryOption, ChangesTheOutputOrIsRefused) {
  std::vector<std::string> names = {""};
  std::vector<std::string> uses = {""};
  const auto options = uses_of_options();
  ASSERT_GT(options.size(), 15);
  for (size_t index = 0; const auto& [name, ways] : options) {
    if (is_sanitized && ++index % 4 != GetParam().name.size() % 4) continue;
    for (const std::string& use : ways) {
      names.push_back(name);
      uses.push_back(use);
    }
  }
  const std::vector<std::string> outcomes = outcomes_of(uses);
  ASSERT_EQ(outcomes.size(), uses.size());
  ASSERT_THAT(outcomes[0], testing::StartsWith("0 "));
  std::set<std::string> ignored(names.begin() + 1, names.end());
  for (size_t index = 1; index < uses.size(); ++index) {
    EXPECT_THAT(outcomes[index], testing::ContainsRegex("^[012] ")) << uses[index];
    if (outcomes[index] != outcomes[0]) ignored.erase(names[index]);
  }
  std::erase_if(ignored, [](const std::string& name) {
    return lists(GetParam().satisfied, name) || lists(GetParam().command, name);
  });
  EXPECT_EQ(fmt::to_string(fmt::join(ignored, " ")), "");
}

std::vector<Form> all_forms() {
  const std::string report = "report -s sym,symoff,srcline --where sym!=transfer ";
  const std::string diff = "diff other.data perf.data --children -s sym,symoff ";
  const std::string sharing = "sharing -i $FIXTURES/sharing/perf.data";
  const std::string has_figures = "--show-nr-samples --show-total-period";
  const std::string has_stacks = "--children --inverted";
  // Without excerpts, a line on standard error says that these change nothing.
  const std::string for_code =
      " --disassembler-style --source --asm-raw --percent-type --prefix --prefix-strip";
  return {{"Report", report + "--no-children", for_code + " --graph-indent"},
          {"ReportJson", report + "--no-children --format json", has_figures + for_code},
          {"ReportCsv", report + "--format csv", has_figures + " --no-call-graph"},
          {"Folded", "report --format folded", has_stacks},
          {"FlameGraph", "report --format flamegraph", has_stacks},
          {"Pprof", "report --format pprof", has_stacks},
          {"Firefox", "report --format firefox", has_stacks},
          {"Statistics", "report --stats"},
          {"Header", "report --header-only", "--header --show-info"},
          {"Tasks", "report --tasks", "--input"},
          {"Script", "script -F +srcline", "--show-switch-events --show-kernel-path"},
          {"ScriptJson", "script -F +srcline --format jsonl",
           "--show-switch-events --show-kernel-path --full-source-path --ns"},
          {"ScriptHeader", "script --header-only", "--header --show-info"},
          {"Annotate", "annotate", "--group --stale-source"},
          {"AnnotateJson", "annotate --format json", "--group --stale-source --asm-raw --full-paths"},
          {"AnnotateSource", "annotate --source-only", "--group --stale-source"},
          {"AnnotateBinary", "annotate --binary root/opt/demo/ledger", "--group --stale-source"},
          {"AnnotateStable", "annotate --stable --binary root/opt/demo/ledger", "--group --symfs"},
          {"Types", "annotate --data-type", "--group --demangle --short-names"},
          {"TypesJson", "annotate --data-type --format json", "--group --demangle --short-names"},
          {"Sharing", sharing, "--demangle --short-names"},
          {"SharingJson", sharing + " --format json", "--demangle --short-names"},
          {"Diff", diff},
          {"DiffMarkdown", diff + "--format markdown"},
          {"DiffJson", diff + "--format json"},
          {"DiffFlameGraph", "diff other.data perf.data --format flamegraph", "--children --fail-above"}};
}

INSTANTIATE_TEST_SUITE_P(Forms, EveryOption, testing::ValuesIn(all_forms()),
                         [](const testing::TestParamInfo<Form>& form) { return form.param.name; });

}  // namespace
}  // namespace perfsift::test
