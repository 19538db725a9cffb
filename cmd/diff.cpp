#include <fmt/ranges.h>

#include <filesystem>

#include "diff/baseline.h"
#include "diff/stable_names.h"
#include "diff/write.h"
#include "diff_options.h"
#include "perfdata/open.h"
#include "render/stdio.h"
#include "report/options.h"

namespace perfsift::cmd {
namespace {

class DiffCommand final : public Command {
 public:
  Manual manual() override { return describe_diff(arguments_, keys_); }

  int run() override {
    settle_files();
    refuse_idle_options();
    settle_options();
    const std::unique_ptr<Output> output = arguments_.destination.open(paths_);
    std::vector<diff::Run> runs = read_runs();
    if (compares_in_turn()) {
      for (size_t index = 1; index < runs.size(); ++index)
        compare({runs[0], std::move(runs[index])}, std::vector{code_[0], code_[index]});
    } else {
      compare(std::move(runs), code_);
    }
    arguments_.input.progress.clear();
    const bool fails =
        std::ranges::any_of(results_, [](const Result& result) { return result.comparison.fails(); });
    try {
      for (const Result& result : results_) write(result, *output);
      arguments_.input.finish(*output, warnings_);
    } catch (const OutputClosed&) {
      // A reader that has seen enough must not turn a failure into a pass.
      if (!fails) throw;
    }
    return fails ? 1 : 0;
  }

 private:
  struct Result {
    diff::Matching matching;
    diff::Comparison comparison;
    std::vector<diff::CodeChange> code;
  };

  // As in perf, the files after the second are other versions, and not further runs of one.
  bool compares_in_turn() const { return arguments_.files.size() > 2; }

  void compare(std::vector<diff::Run> runs, std::span<const diff::RunCode> code) {
    const diff::Options& options = arguments_.options;
    Result& result =
        results_.emplace_back(Result{diff::match(std::move(runs), arguments_.base_files.size(), options)});
    result.comparison = diff::compare(result.matching, options);
    if (!arguments_.annotate.empty()) result.code = diff::compare_code(code, result.matching, options);
    for (const std::string& warning : result.matching.warnings)
      if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }

  void settle_files() {
    std::vector<std::string>& base = arguments_.base_files;
    std::vector<std::string>& newer = arguments_.new_files;
    const std::vector<std::string>& files = arguments_.files;
    if (base.empty() && newer.empty()) {
      if (compares_in_turn() &&
          (arguments_.format == DiffFormat::Json || arguments_.format == DiffFormat::FlameGraph))
        fail(
            "this --format holds one comparison; for several runs of two versions, use --base FILE... --new "
            "FILE...");
      base = {files.empty() ? "perf.data.old" : files[0]};
      newer = files.size() < 2 ? std::vector<std::string>{"perf.data"}
                               : std::vector(files.begin() + 1, files.end());
    } else if (!files.empty()) {
      fail("{}: put it after --base or --new", files[0]);
    } else if (base.empty() || newer.empty()) {
      fail("--base and --new each need at least one file");
    }
    // A run that counts twice would make its side look steadier than it is.
    std::error_code ignored;
    for (const std::vector<std::string>* side : {&base, &newer}) {
      for (auto path = side->begin(); path != side->end(); ++path)
        if (!compares_in_turn() && std::any_of(side->begin(), path, [&](const std::string& other) {
              return std::filesystem::equivalent(*path, other, ignored);
            }))
          fail("{}: it is given twice for one side", *path);
      paths_.insert(paths_.end(), side->begin(), side->end());
    }
    if (std::ranges::count(paths_, "-") > 1) fail("standard input can be only one of the runs");
  }

  OutputForm form() const {
    using enum Aspect;
    const DiffFormat format = arguments_.format;
    const bool is_page = format == DiffFormat::FlameGraph;
    return OutputForm{"this --format", {Recording, Samples, Selection, Parents}}
        .with(Rows, !is_page)
        .with(Instructions, !is_page)
        .with(Verdicts, !is_page || arguments_.options.fail_above)
        .with(Colour, format == DiffFormat::Text);
  }

  void refuse_idle_options() {
    GivenOptions& given = arguments_.input.given;
    arguments_.destination.note_options(given);
    given.refuse_what_is_not_in(form());
    if (arguments_.annotate.empty()) given.refuse_if_on(Aspect::Instructions, "a diff without --annotate");
    if (!arguments_.options.has_parent_key() && !arguments_.input.has_condition_on("parent"))
      given.refuse_if_on(Aspect::Parents, "a diff without the key parent");
  }

  void settle_options() {
    diff::Options& options = arguments_.options;
    if (options.keys.empty()) options.keys = {keys_.find("dso"), keys_.find("sym")};
    options.filter = arguments_.input.plan.filter;
    if (!arguments_.annotate.empty()) {
      if (!options.filter.symbols.empty()) fail("give either --annotate or --symbols");
      options.filter.symbols = arguments_.annotate;
      if (const auto names = diff::split_rename(arguments_.annotate))
        std::tie(options.old_symbol, options.filter.symbols) = *names;
      options.allows_no_rows = true;
    }
    if (arguments_.input.plan.skid) options.settings["skid"] = name_of(*arguments_.input.plan.skid);
    if (!arguments_.input.plan.inline_frames) options.settings["inline"] = "no";
    if (!arguments_.input.plan.parent_pattern.empty())
      options.settings["parent"] = arguments_.input.plan.parent_pattern;
    reading_.sort = fmt::to_string(fmt::join(diff::keys_to_read(options), ","));
    reading_.children = options.children || arguments_.format == DiffFormat::FlameGraph;
    reading_.graph.mode = report::GraphOptions::Mode::None;
    reading_.keeps_stacks = true;
    reading_.grouping = report::Grouping::Apart;
  }

  std::vector<diff::Run> read_runs() {
    const Workers& workers = arguments_.input.workers();
    std::vector<diff::Run> runs(paths_.size());
    workers.for_each(paths_.size(), [&](size_t index, unsigned) {
      if (const auto text = diff::read_if_baseline(paths_[index])) runs[index] = read_baseline(*text, index);
    });
    std::vector<size_t> recordings;
    for (size_t index = 0; index < runs.size(); ++index) {
      if (runs[index].name.empty()) recordings.push_back(index);
      adopt_skid(runs[index]);
    }
    code_.resize(paths_.size());
    workers.for_each(recordings.size(), [&](size_t position, unsigned) {
      runs[recordings[position]] = read_recording(recordings[position], workers);
    });
    workers.for_each(runs.size(), [&](size_t index, unsigned) { diff::make_names_stable(runs[index]); });
    return runs;
  }

  // A baseline with type keys has had its samples moved, also where those keys are not compared.
  void adopt_skid(const diff::Run& baseline) {
    const auto setting = baseline.provenance.settings.find("skid");
    if (arguments_.input.plan.skid || setting == baseline.provenance.settings.end()) return;
    for (const profile::Skid skid : {profile::Skid::None, profile::Skid::Auto, profile::Skid::Previous})
      if (name_of(skid) == setting->second) arguments_.input.plan.skid = skid;
  }

  diff::Run read_baseline(std::string_view text, size_t index) const {
    const std::string name = perfdata::display_name(paths_[index]);
    diff::Run run = diff::parse_baseline(text, name, *reading_.children);
    for (const Aspect aspect : {Aspect::Samples, Aspect::Instructions})
      arguments_.input.given.refuse_if_on(aspect, name + ", which is a baseline; it needs recordings");
    return run;
  }

  diff::Run read_recording(size_t index, const Workers& workers) {
    Input& input = arguments_.input;
    const std::string name = perfdata::display_name(paths_[index]);
    query::Inputs inputs({input.open(paths_[index])});
    query::Plan plan = input.plan;
    // Events and rows are chosen once they have been matched, when a renamed command has one name.
    plan.filter.events.clear();
    plan.filter.dsos.clear();
    plan.filter.symbols.clear();
    if (arguments_.annotate.empty()) plan.filter.comms.clear();
    report::Schema schema = report::make_schema(reading_, std::move(plan), inputs);
    const profile::Profile profile = query::load(inputs, schema.plan, workers);
    const diff::Options& options = arguments_.options;
    const bool has_old_name = index < arguments_.base_files.size() && !options.old_symbol.empty();
    try {
      if (!arguments_.annotate.empty())
        code_[index] = diff::code_of(profile, has_old_name ? options.old_symbol : options.filter.symbols,
                                     options, arguments_.syntax);
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
    return diff::run_of(report::Report(profile, std::move(schema), workers), name);
  }

  void write(const Result& result, Output& output) const {
    if (&result != results_.data()) output.write("\n");
    const DiffFormat format = arguments_.format;
    const bool is_for_people =
        format == DiffFormat::Markdown || (format == DiffFormat::Text && output.is_terminal());
    const diff::View view{arguments_.percent_limit.value_or(format == DiffFormat::Json ? 0 : 1),
                          arguments_.short_names.value_or(is_for_people), result.code};
    switch (format) {
      case DiffFormat::Text:
        diff::write_text(result.comparison, view,
                         render::StdioPrinter(output, arguments_.destination.in_colour(output)));
        break;
      case DiffFormat::Markdown: diff::write_markdown(result.comparison, view, output); break;
      case DiffFormat::Json: diff::write_json(result.comparison, view, output); break;
      case DiffFormat::FlameGraph:
        diff::write_flame_graph(result.matching, arguments_.options, view, output);
        break;
    }
  }

  DiffArguments arguments_;
  sort::Keys keys_;
  report::Options reading_;         // how recordings become rows
  std::vector<std::string> paths_;  // the base's first
  std::vector<diff::RunCode> code_;
  std::vector<Result> results_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Command> make_diff() { return std::make_unique<DiffCommand>(); }

}  // namespace perfsift::cmd
