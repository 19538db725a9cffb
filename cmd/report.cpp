#include "report/report.h"

#include "command.h"
#include "datatype/statistics.h"
#include "export/export.h"
#include "input.h"
#include "pager/browse.h"
#include "perfdata/open.h"
#include "profile/name_list.h"
#include "profile/time_ranges.h"
#include "render/stdio.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/statistics.h"
#include "report/text.h"
#include "report_options.h"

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

class ReportCommand final : public Command {
 public:
  Manual manual() override { return describe_report(arguments_, keys_); }

  int run() override {
    if (arguments_.type_statistics && arguments_.format != ReportFormat::Text)
      fail("--type-stat is for text here; annotate --type-stat has --format json");
    Input& input = arguments_.input;
    const std::vector<std::shared_ptr<profile::Session>> sessions = input.open_all();
    const std::unique_ptr<Output> output = arguments_.destination.open(input.paths());
    const bool pages = arguments_.destination.wants_pager(*output, arguments_.format == ReportFormat::Text);
    const render::StdioPrinter print(*output, arguments_.destination.in_colour(*output));
    if (arguments_.header_only || (arguments_.header && arguments_.format == ReportFormat::Text))
      for (const auto& session : sessions)
        for (const std::string& line : session->header().describe()) print(Row(line, Style::Faint));

    if (arguments_.header_only) {
      input.finish(*output, {});
    } else if (arguments_.statistics) {
      input.finish(*output, print_statistics(sessions, print));
    } else if (const auto format = export_format(arguments_.format)) {
      export_stacks(*format, sessions, *output);
      input.finish(*output, stacks_->profile().gaps());
    } else {
      build_report(sessions, *output, pages);
      if (!pages || !browse(*output)) write_report(*output, print);
      std::vector<std::string> gaps = profile_.gaps();
      if (std::string why = report_->explain_emptiness(); !why.empty()) gaps.push_back(std::move(why));
      input.finish(*output, gaps);
    }
    return 0;
  }

 private:
  using Sessions = std::span<const std::shared_ptr<profile::Session>>;

  std::vector<std::string> print_statistics(Sessions sessions, RowSink print) const {
    std::vector<std::string> gaps;
    for (const auto& session : sessions) {
      session->replay(arguments_.input.workers(), {.wants_symbols = false},
                      [](const profile::Slice&, unsigned) {});
      report::write_statistics(session->header(), session->reader().statistics(), print);
      std::ranges::move(describe_gaps(*session, {}, false), std::back_inserter(gaps));
    }
    return gaps;
  }

  report::Options report_options(const Output& output) const {
    const Input& input = arguments_.input;
    report::Options options = arguments_.options;
    options.filter = profile::CodeFilter(input.filter);
    options.symfs = input.search.symfs;
    options.naming = input.naming;
    options.naming.shorten =
        arguments_.destination.shortens_names(output, arguments_.format == ReportFormat::Text);
    return options;
  }

  void export_stacks(exports::Format format, Sessions sessions, Output& output) {
    if (format == exports::Format::Pprof && output.is_terminal())
      fail("--format pprof is not text: give -o FILE");
    Input& input = arguments_.input;
    const report::Options options = report_options(output);
    profile::LoadOptions load = input.load_options({});
    load.max_stack = arguments_.max_stack;
    exports::prepare_load(format, options, load);
    stacks_.emplace(datatype::load(sessions, load, input.workers()), options, exports::grain_of(format),
                    input.workers());
    input.progress.clear();
    exports::write(format, *stacks_, options, output);
  }

  void build_report(Sessions sessions, const Output& output, bool for_pager) {
    Input& input = arguments_.input;
    report::Options options = report_options(output);
    if (arguments_.format != ReportFormat::Text) options.grouping = report::Grouping::Apart;
    if (arguments_.format == ReportFormat::Csv) options.graph.mode = report::GraphOptions::Mode::None;

    std::vector<perfdata::Event> events;
    for (const auto& session : sessions) {
      std::ranges::copy(session->header().events, std::back_inserter(events));
      keys_.add_trace_fields(session->header());
    }
    report::Plan plan =
        report::make_plan(std::move(options), keys_, events, perfdata::display_name(sessions[0]->path()));

    load_ = input.load_options(plan.dimensions);
    if (arguments_.type_statistics) load_.dimensions.data_types = true;
    if (for_pager) load_.dimensions |= pager::report_dimensions;
    load_.time_quantum = profile::parse_duration(arguments_.time_quantum);
    load_.trace_fields = plan.trace_fields();
    load_.preloads_debug_info = plan.needs_inlined_frames() || plan.dimensions.debug_info;
    load_.max_stack = arguments_.max_stack;
    load_.cost_is_weight = plan.options.memory;
    profile_ = datatype::load(sessions, load_, input.workers());
    report_.emplace(profile_, std::move(plan), input.workers());
    input.progress.clear();
  }

  bool browse(const Output& output) const {
    return pager::browse_report(*report_, text_options(),
                                {.options = {.naming = report_->plan().options.naming},
                                 .sources = {.symfs = arguments_.input.search.symfs}},
                                arguments_.destination.in_colour(output));
  }

  void write_report(Output& output, RowSink print) {
    switch (arguments_.format) {
      case ReportFormat::Json: report::write_json(*report_, load_, output); break;
      case ReportFormat::Csv: report::write_csv(*report_, output); break;
      default: report::write_text(*report_, text_options(), print);
    }
  }

  report::TextOptions text_options() const {
    report::TextOptions text = arguments_.text;
    if (std::string skid = datatype::describe_skid(profile_); !skid.empty())
      text.notes.push_back(std::move(skid));
    if (arguments_.type_statistics)
      std::ranges::move(datatype::Statistics(datatype::TypeCosts(profile_)).lines(),
                        std::back_inserter(text.notes));
    const report::Options& options = report_->plan().options;
    const auto note_if_fixed = [&](const std::string& key, const std::vector<std::string>& values) {
      if (values.size() == 1 && report_->plan().find_key(key)) text.fixed_keys.emplace_back(key, values[0]);
    };
    note_if_fixed("comm", profile::parse_name_list(arguments_.input.filter.comms));
    if (report_->plan().children) return text;  // callers are in any code
    note_if_fixed("dso", options.filter.dsos());
    note_if_fixed("sym", options.filter.symbols());
    return text;
  }

  ReportArguments arguments_;
  sort::Keys keys_;
  profile::LoadOptions load_;
  profile::Profile profile_;
  std::optional<report::Report> report_;
  std::optional<exports::Stacks> stacks_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<ReportCommand>(); }

}  // namespace perfsift::cmd
