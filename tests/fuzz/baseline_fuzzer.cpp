// Two JSON baselines with a NUL between them, or one that is compared with itself.
#include "diff/baseline.h"
#include "diff/stable_names.h"
#include "diff/write.h"
#include "harness.h"
#include "render/stdio.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  static const sort::Keys keys;
  const diff::Options options{.keys = {keys.find("dso"), keys.find("sym")},
                              .children = input.size() % 2 == 0,
                              .shares = input.size() % 3 == 0,
                              .fail_above = 5};
  const std::string_view text = as_text(input);
  std::vector<diff::Run> runs;
  for (const std::string_view side : {before_nul(input), text.substr(text.find('\0') + 1)})
    diff::make_names_stable(runs.emplace_back(diff::parse_baseline(side, "baseline", options.children)));
  // Several runs on a side take another kind of test.
  if (input.size() % 5 == 0) runs = {runs[0], runs[1], runs[1], runs[1]};
  const size_t base_runs = runs.size() / 2;
  const diff::Matching matching = diff::match(std::move(runs), base_runs, options);
  const diff::Comparison comparison = diff::compare(matching, options);
  expect_printable([&](Output& output) {
    diff::write_text(comparison, {}, render::StdioPrinter(output, false));
    diff::write_markdown(comparison, {}, output);
    diff::write_json(comparison, {}, output);
    diff::write_flame_graph(matching, options, {}, output);
  });
}

}  // namespace perfsift::fuzz
