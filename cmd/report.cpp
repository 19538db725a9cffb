#include "report/report.h"

#include "command.h"
#include "datatype/statistics.h"
#include "export/export.h"
#include "input.h"
#include "pager/browse.h"
#include "profile/gap_text.h"
#include "profile/name_list.h"
#include "render/stdio.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/statistics.h"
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

OutputForm form_of(const ReportArguments& arguments) {
  using enum Aspect;
  if (arguments.header_only) return {"--header-only", {Recording, Header, Colour}};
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
    case ReportFormat::Text: return form("text", {Header, Stacks, Counts, Rows, Graphs, Text, Colour, Pager});
    case ReportFormat::Json: return form("--format json", {Stacks, Counts, Rows, Graphs});
    case ReportFormat::Csv: return form("--format csv", {Rows});
    default:
      return form("this --format, which holds whole stacks", {Stacks})
          .with(Counts, arguments.format == ReportFormat::Folded || arguments.format == ReportFormat::Pprof);
  }
}

class ReportCommand final : public Command {
 public:
  Manual manual() override { return describe_report(arguments_, keys_); }

  int run() override {
    Input& input = arguments_.input;
    settle_options();
    const Sessions sessions = inputs_.emplace(input.open_all()).sessions;
    const std::unique_ptr<Output> output = arguments_.destination.open(input.paths());
    const bool pages = arguments_.destination.wants_pager(*output);
    const render::StdioPrinter print(*output, arguments_.destination.in_colour(*output));
    input.plan.naming.shorten =
        arguments_.destination.shortens_names(*output, arguments_.format == ReportFormat::Text);

    if (arguments_.header_only || arguments_.header)
      for (const auto& session : sessions)
        for (const std::string& line : session->header().describe()) print(Row(line, Style::Faint));

    if (arguments_.header_only) {
      input.finish(*output, {});
    } else if (arguments_.statistics) {
      input.finish(*output, print_statistics(sessions, print));
    } else if (arguments_.timeline) {
      draw_timeline(print);
      input.finish(*output, profile_.gaps());
    } else if (const auto format = export_format(arguments_.format)) {
      export_stacks(*format, *output);
      input.finish(*output, stacks_->profile().gaps());
    } else {
      build_report(pages);
      if (!pages || !browse(*output)) write_report(*output);
      input.finish(*output, report_->gaps());
    }
    return 0;
  }

 private:
  using Sessions = std::span<const std::shared_ptr<profile::Session>>;

  void settle_options() {
    query::Plan& plan = arguments_.input.plan;
    GivenOptions& given = arguments_.input.given;
    if (arguments_.header_only && arguments_.statistics) fail("give either --header-only or --stats");
    if (!plan.parent_pattern.empty() && !plan.excludes_other && !arguments_.input.has_condition_on("parent"))
      given.note(Aspect::Rows, "--parent without -x");
    arguments_.destination.note_options(given);
    given.refuse_what_is_not_in(form_of(arguments_));
    if (arguments_.options.memory && plan.cost == nullptr) plan.cost = profile::find_metric("total_weight");
  }

  profile::Profile load(const query::Plan& plan) {
    Input& input = arguments_.input;
    if (std::ranges::none_of(plan.attributes, &profile::Attribute::is_time) &&
        !input.has_condition_on("time"))
      input.given.refuse_if_on(Aspect::TimeSteps, "a report without the key time");
    return query::load(*inputs_, plan, input.workers());
  }

  std::vector<std::string> print_statistics(Sessions sessions, RowSink print) {
    std::vector<std::string> gaps;
    for (const auto& session : sessions) {
      session->replay(arguments_.input.workers(), {.wants_symbols = false},
                      [](const profile::Slice&, unsigned) {});
      report::write_statistics(session->header(), session->reader().statistics(), print);
      std::ranges::move(
          describe_gaps(*session, {}, profile::DebugNeed::None, [](const perfdata::Event&) { return true; }),
          std::back_inserter(gaps));
    }
    return gaps;
  }

  void draw_timeline(RowSink print) {
    query::Plan plan = arguments_.input.plan;
    const report::Timeline timeline(plan, *inputs_);
    profile_ = load(plan);
    arguments_.input.progress.clear();
    timeline.write(profile_, arguments_.text.quiet, print);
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
    exports::write(format, *stacks_, graph.value == report::GraphOptions::Value::Count, output);
  }

  void build_report(bool for_pager) {
    Input& input = arguments_.input;
    report::Options options = arguments_.options;
    options.symfs = input.search.symfs;
    if (arguments_.format != ReportFormat::Text) options.grouping = report::Grouping::Apart;
    if (arguments_.format == ReportFormat::Csv) options.graph.mode = report::GraphOptions::Mode::None;

    report::Schema schema = report::make_schema(std::move(options), input.plan, *inputs_);
    schema.options.keeps_stacks = arguments_.format == ReportFormat::Json && schema.filters().empty();
    if (arguments_.type_statistics) schema.plan.needs.data_types = true;
    if (for_pager) pager::add_needs(schema.plan);
    profile_ = load(schema.plan);
    report_.emplace(profile_, std::move(schema), input.workers());
    input.progress.clear();
  }

  bool browse(const Output& output) {
    Input& input = arguments_.input;
    return pager::browse_report(*report_, text_options(),
                                {.options = {.naming = input.plan.naming},
                                 .sources = {.symfs = input.search.symfs},
                                 .workers = input.workers()},
                                {arguments_.destination.in_colour(output), report_->gaps()});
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
    if (std::string skid = datatype::describe_skid(profile_); !skid.empty())
      text.notes.push_back(std::move(skid));
    if (arguments_.type_statistics)
      std::ranges::move(datatype::Statistics(datatype::TypeCosts(profile_)).lines(),
                        std::back_inserter(text.notes));
    const profile::FilterOptions& filter = arguments_.input.plan.filter;
    const auto note_if_fixed = [&](const std::string& key, const std::vector<std::string>& values) {
      if (values.size() == 1 && report_->schema().find_key(key)) text.fixed_keys.emplace_back(key, values[0]);
    };
    note_if_fixed("comm", profile::parse_name_list(filter.comms));
    if (report_->schema().children) return text;  // callers are in any code
    note_if_fixed("dso", profile::parse_name_list(filter.dsos));
    note_if_fixed("sym", profile::parse_name_list(filter.symbols));
    return text;
  }

  ReportArguments arguments_;
  const sort::Keys keys_;  // for the manual
  std::optional<query::Inputs> inputs_;
  profile::Profile profile_;
  std::optional<report::Report> report_;
  std::optional<exports::Stacks> stacks_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<ReportCommand>(); }

}  // namespace perfsift::cmd
