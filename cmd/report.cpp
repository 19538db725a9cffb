#include "report/report.h"

#include "command.h"
#include "datatype/statistics.h"
#include "export/export.h"
#include "input.h"
#include "noted_options.h"
#include "pager/browse.h"
#include "parser.h"
#include "perfdata/open.h"
#include "profile/gap_text.h"
#include "profile/name_list.h"
#include "profile/recorded_times.h"
#include "query/loader.h"
#include "render/stdio.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/statistics.h"
#include "report/task_tree.h"
#include "report/text.h"
#include "report/timeline.h"
#include "report_options.h"
#include "waits/measures.h"
#include "waits/sources.h"

namespace perfsift::cmd {
namespace {

std::optional<exports::Format> export_format(ReportFormat format) {
  switch (format) {
    case ReportFormat::Folded: return exports::Format::Folded;
    case ReportFormat::FlameGraph: return exports::Format::FlameGraph;
    case ReportFormat::Pprof: return exports::Format::Pprof;
    case ReportFormat::Firefox: return exports::Format::Firefox;
    default: return std::nullopt;
  }
}

bool lists_tasks(const ReportArguments& arguments) { return arguments.tasks || arguments.maps; }

OutputForm form_of(const ReportArguments& arguments) {
  using enum Aspect;
  if (arguments.header_only) return {"--header-only", {Recording, Header, Colour}};
  if (lists_tasks(arguments)) return {arguments.maps ? "--mmaps" : "--tasks", {Recording, Header, Colour}};
  if (arguments.statistics)
    return OutputForm{"--stats, which counts all records", {Recording, Header}}.with(Colour,
                                                                                     arguments.header);
  if (arguments.timeline) {
    if (arguments.format != ReportFormat::Text) fail("--timeline draws text, and takes no other --format");
    return {"--timeline", {Recording, Header, Samples, Selection, Colour}};
  }
  const auto form = [](std::string name, std::vector<Aspect> aspects) {
    aspects.insert(aspects.end(), {Recording, Samples, Selection, Names, TimeSteps});
    return OutputForm{std::move(name), std::move(aspects)};
  };
  switch (arguments.format) {
    case ReportFormat::Text:
      return form("text", {Header, Stacks, Counts, Rows, Graphs, Listing, Costs, Text, Colour, Pager});
    case ReportFormat::Json: return form("--format json", {Stacks, Counts, Rows, Graphs, Listing});
    case ReportFormat::Csv: return form("--format csv", {Rows});
    default:
      return form("this --format, which holds whole stacks", {Stacks})
          .with(Counts, arguments.format == ReportFormat::Folded || arguments.format == ReportFormat::Pprof);
  }
}

// One typed name may select several functions, whose rows need the column.
bool has_one_value(const report::Report& report, size_t key) {
  const std::string* seen = nullptr;
  for (const report::Table& table : report.tables()) {
    for (const report::RowId row : table.rows()) {
      if (!table.is_leaf(row)) continue;
      const std::string& text = table.value(row, key).text;
      if (seen != nullptr && *seen != text) return false;
      seen = &text;
    }
  }
  return true;
}

class ReportCommand final : public Command {
 public:
  Manual manual() override {
    return noting_options(describe_report(arguments_, keys_), "--symbol-filter", typed_);
  }

  int run() override {
    settle_options();
    // What is read from a pipe can no longer go to perf. A file is opened first, since a tracepoint's field
    // may have the name of one of perf's keys.
    const auto is_piped = [&] {
      return !std::ranges::all_of(arguments_.input.paths(), profile::can_be_read_again);
    };
    try {
      report::refuse_keys_of_perf(arguments_.options);
    } catch (const OnlyPerfHas&) {
      if (is_piped()) throw;
    }
    try {
      read_and_write();
    } catch (const OnlyPerfHas& lack) {
      if (is_piped()) fail("{}; spell it out to have perf read a pipe", lack.what());
      throw;
    }
    return 0;
  }

 private:
  using Sessions = std::span<const std::shared_ptr<profile::Session>>;

  void read_and_write() {
    Input& input = arguments_.input;
    const Sessions sessions = inputs_.emplace(input.open_all()).sessions;
    const std::unique_ptr<Output> output = arguments_.destination.open(input.paths());
    const bool pages = arguments_.destination.wants_pager(*output);
    const render::StdioPrinter print(*output, arguments_.destination.in_colour(*output));
    input.plan.naming.shorten =
        arguments_.destination.shortens_names(*output, arguments_.format == ReportFormat::Text);

    if (arguments_.header_only || arguments_.header)
      for (const auto& session : sessions)
        for (const std::string& line : session->header().describe(arguments_.full_header))
          print(Row(line, Style::Faint));

    if (arguments_.header_only) {
      input.finish(*output, {});
    } else if (arguments_.statistics || lists_tasks(arguments_)) {
      input.finish(*output, print_records(sessions, print));
    } else if (arguments_.timeline) {
      load_timeline();
      timeline_->write(*profile_, arguments_.text.quiet, [&](const Row& row, const auto&) { print(row); });
      input.finish(*output, profile_->gaps());
    } else if (const auto format = export_format(arguments_.format)) {
      export_stacks(*format, *output);
      input.finish(*output, stacks_->profile().gaps());
    } else {
      if (pages) loader_ = std::make_shared<query::Loader>();
      build_report();
      if (!pages || !browse(*output)) {
        write_report(*output);
        mention_idle_code_options();
      }
      std::vector<std::string> gaps = report_->gaps();
      if (arguments_.thread_counts) print_thread_counts(print, gaps);
      input.finish(*output, gaps);
    }
  }

  void settle_options() {
    query::Plan& plan = arguments_.input.plan;
    GivenOptions& given = arguments_.input.given;
    const auto summaries = std::ranges::count(
        std::array{arguments_.header_only, arguments_.statistics, lists_tasks(arguments_)}, true);
    if (summaries > 1) fail("give only one of --header-only, --stats and --tasks or --mmaps");
    arguments_.header = arguments_.header || arguments_.full_header;
    if (!plan.parent_pattern.empty() && !plan.excludes_other && !arguments_.input.has_condition_on("parent"))
      given.note(Aspect::Rows, "--parent without -x");
    arguments_.destination.note_options(given);
    const OutputForm form = form_of(arguments_);
    given.refuse_what_is_not_in(form);
    if (summaries > 0) given.refuse_if_on(Aspect::Omissions, form.name);
    if (arguments_.options.memory && plan.cost == nullptr) plan.cost = profile::find_metric("total_weight");
  }

  void check_time_steps(const query::Plan& plan) const {
    const Input& input = arguments_.input;
    if (std::ranges::none_of(plan.attributes, &profile::Attribute::is_time) &&
        !input.has_condition_on("time"))
      input.given.refuse_if_on(Aspect::TimeSteps, "a report without the key time");
  }

  profile::Profile load(const query::Plan& plan) {
    check_time_steps(plan);
    return query::load(*inputs_, plan, workers());
  }

  void load_profile(const query::Plan& plan) {
    check_time_steps(plan);
    profile_ =
        loader_ ? loader_->load(*inputs_, plan, workers()) : std::make_shared<profile::Profile>(load(plan));
  }

  const Workers& workers() { return first_ != nullptr ? first_->workers() : arguments_.input.workers(); }

  std::vector<std::string> print_records(Sessions sessions, RowSink print) {
    std::vector<std::string> gaps;
    for (const auto& session : sessions) {
      if (arguments_.statistics) {
        session->replay(workers(), {.wants_symbols = false}, [](const profile::Slice&, unsigned) {});
        report::write_statistics(session->header(), session->reader().statistics(), print);
      } else {
        report::TaskTree tree(session->header(), arguments_.maps);
        session->replay(workers().at_most(1), {.wants_symbols = false},
                        [&](const profile::Slice& slice, unsigned) {
                          for (const perfdata::Change& change : slice.changes) tree.add(change);
                        });
        tree.write(print);
      }
      std::ranges::move(
          describe_gaps(*session, {}, profile::DebugNeed::None, [](const perfdata::Event&) { return true; }),
          std::back_inserter(gaps));
    }
    return gaps;
  }

  void print_thread_counts(RowSink print, std::vector<std::string>& gaps) const {
    for (const profile::Profile::Source& source : profile_->sources) {
      std::vector<perfdata::ThreadCount> counts = source.session->reader().statistics().thread_counts;
      if (counts.empty())
        gaps.push_back(perfdata::display_name(source.session->path()) +
                       ": -T finds no counts; perf record -s makes them as threads end");
      report::write_thread_counts(source.session->header(), std::move(counts), print);
    }
  }

  // Users of perf keep these in aliases and scripts, so they are no error where no code is shown.
  void mention_idle_code_options() const {
    const GivenOptions& given = arguments_.input.given;
    const bool has_excerpts = report_->schema().find_key("symoffexcerpt").has_value();
    if (const std::string name = given.first_on(has_excerpts ? Aspect::Costs : Aspect::Listing);
        !name.empty())
      say(fmt::format(
          "{} changes nothing here, since it is for {}", name,
          has_excerpts ? "the pager's annotations" : "code in the pager or under the key symoffexcerpt"));
  }

  void load_timeline() {
    query::Plan plan = arguments_.input.plan;
    timeline_.emplace(plan, *inputs_);
    load_profile(plan);
    arguments_.input.progress.clear();
  }

  void export_stacks(exports::Format format, Output& output) {
    if (format == exports::Format::Pprof && output.is_terminal())
      fail("--format pprof is not text: give -o FILE");
    Input& input = arguments_.input;
    const report::GraphOptions& graph = arguments_.options.graph;
    query::Plan plan = input.plan;
    const auto has_waits = [](const auto& session) {
      return waits::has_waits_with_stacks(session->header());
    };
    if (format == exports::Format::Firefox && plan.cost == nullptr && plan.filter.events.empty() &&
        std::ranges::all_of(inputs_->sessions, has_waits))
      plan.cost = &waits::wall_measure();
    exports::add_needs(format, graph.mode != report::GraphOptions::Mode::None, plan);
    stacks_.emplace(load(plan), plan.naming, exports::granularity_of(format), input.workers());
    input.progress.clear();
    exports::write(format, *stacks_, graph.value == report::GraphOptions::Value::Count, input.workers(),
                   output);
  }

  void build_report() {
    Input& input = arguments_.input;
    report::Options options = arguments_.options;
    if (loader_ && !typed_.has("--graph-indent")) options.graph.indent = pager::graph_indent;
    options.sources.symfs = input.search.symfs;
    if (arguments_.format != ReportFormat::Text) options.grouping = report::Grouping::Apart;
    if (arguments_.format == ReportFormat::Csv) options.graph.mode = report::GraphOptions::Mode::None;

    report::Schema schema = report::make_schema(std::move(options), input.plan, *inputs_);
    schema.options.keeps_stacks = arguments_.format == ReportFormat::Json && schema.filters().empty();
    if (arguments_.type_statistics) schema.plan.needs.data_types = true;
    if (loader_) pager::add_needs(schema.plan);
    load_profile(schema.plan);
    report_.emplace(*profile_, std::move(schema), workers());
    input.progress.clear();
  }

  bool browse(const Output& output) {
    Input& input = arguments_.input;
    annotate::Options listing = arguments_.options.listing;
    listing.naming = input.plan.naming;
    const bool has_paged = pager::browse_report(
        {.profile = profile_.get(), .report = &*report_, .text = text_options()},
        [this](const pager::CommandLine& command) { return answer(command); },
        {.options = listing,
         .sources = report_->schema().options.sources,
         .workers = input.workers(),
         .command = typed_},
        arguments_.destination.in_colour(output));
    // The text is printed in its place, as without --tui.
    if (!has_paged) {
      report::Schema schema = report_->schema();
      schema.options.graph.indent = arguments_.options.graph.indent;
      report_.emplace(*profile_, std::move(schema), workers());
    }
    return has_paged;
  }

  // Runs that command on the recordings that are open, as far as it goes without writing.
  pager::Answer answer(const pager::CommandLine& command) {
    const auto next = std::make_shared<ReportCommand>();
    parse_arguments(next->manual(), command.words());
    next->settle_options();
    next->arguments_.input.plan.on_progress = nullptr;
    next->arguments_.input.plan.naming.shorten = arguments_.input.plan.naming.shorten;
    next->inputs_.emplace(inputs_->sessions);
    next->loader_ = loader_;
    next->first_ = this;
    if (next->arguments_.timeline) {
      next->load_timeline();
      return {.profile = next->profile_.get(), .timeline = &*next->timeline_, .owner = next};
    }
    next->build_report();
    return {.profile = next->profile_.get(),
            .report = &*next->report_,
            .text = next->text_options(),
            .owner = next};
  }

  void write_report(Output& output) {
    const auto append_row = [in_colour = arguments_.destination.in_colour(output)](std::string& text,
                                                                                   const Row& row) {
      render::append_row(text, row, in_colour);
    };
    switch (arguments_.format) {
      case ReportFormat::Json: report::write_json(*report_, output); break;
      case ReportFormat::Csv: report::write_csv(*report_, output); break;
      default: report::write_text(*report_, text_options(), append_row, output);
    }
  }

  report::TextOptions text_options() const {
    report::TextOptions text = arguments_.text;
    if (std::string skid = datatype::describe_skid(*profile_); !skid.empty())
      text.notes.push_back(std::move(skid));
    if (arguments_.type_statistics)
      std::ranges::move(datatype::Statistics(datatype::TypeCosts(*profile_)).lines(),
                        std::back_inserter(text.notes));
    const profile::FilterOptions& filter = arguments_.input.plan.filter;
    const auto note_if_fixed = [&](const std::string& key, const std::vector<std::string>& values) {
      const std::optional<size_t> column = report_->schema().find_key(key);
      if (values.size() == 1 && column && has_one_value(*report_, *column))
        text.fixed_keys.emplace_back(key, values[0]);
    };
    note_if_fixed("comm", profile::parse_name_list(filter.comms));
    const std::string& row_binary = arguments_.options.row_binary;
    if (!row_binary.empty()) note_if_fixed("dso", {row_binary});
    if (report_->schema().children) return text;  // callers are in any code
    if (row_binary.empty()) note_if_fixed("dso", profile::parse_name_list(filter.dsos));
    note_if_fixed("sym", profile::parse_name_list(filter.symbols));
    return text;
  }

  ReportArguments arguments_;
  const sort::Keys keys_;  // for the manual
  std::optional<query::Inputs> inputs_;
  pager::CommandLine typed_;
  std::shared_ptr<query::Loader> loader_;  // only for the pager
  ReportCommand* first_ = nullptr;         // the command whose pager made this one, if any
  std::shared_ptr<const profile::Profile> profile_;
  std::optional<report::Timeline> timeline_;
  std::optional<report::Report> report_;
  std::optional<exports::Stacks> stacks_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<ReportCommand>(); }

}  // namespace perfsift::cmd
