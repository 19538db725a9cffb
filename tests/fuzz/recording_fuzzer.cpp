// A recording, from a file or a pipe, through one of the views of report and script.
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "export/export.h"
#include "harness.h"
#include "query/load.h"
#include "render/stdio.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/statistics.h"
#include "report/text.h"
#include "script/fields.h"
#include "script/script.h"

namespace perfsift::fuzz {
namespace {

const Workers one_thread(1);

// Makes standard input a pipe that holds `input`.
std::string as_pipe(Bytes input) {
  std::array<int, 2> ends{};
  expect(pipe2(ends.data(), O_NONBLOCK) == 0, "a pipe can be made");
  fcntl(ends[1], F_SETPIPE_SZ, static_cast<int>(input.size()));
  expect(write(ends[1], input.data(), input.size()) >= 0, "a pipe can be written to");
  dup2(ends[0], STDIN_FILENO);
  for (const int end : ends) close(end);
  return "-";
}

std::string all_recorded_keys(const query::Inputs& inputs) {
  std::string names;
  for (const sort::Key& key : inputs.keys.all())
    if (!key.is_trace_field() && key.attribute.requirement.is_met_by(inputs.events))
      names.append(key.name) += ',';
  return names;
}

std::string all_recorded_fields(const perfdata::Header& header) {
  std::string names;
  for (const script::FieldInfo& field : script::field_infos())
    for (const perfdata::Event& event : header.events)
      if (field.sample_fields == 0 || event.has(field.sample_fields)) {
        names.append(field.name) += ',';
        break;
      }
  return names;
}

void write_report(query::Inputs& inputs, report::Options options, Output& output, query::Plan plan = {}) {
  options.keeps_stacks = true;
  report::Schema schema = report::make_schema(std::move(options), std::move(plan), inputs);
  const profile::Profile profile = query::load(inputs, schema.plan, one_thread);
  const report::Report report(profile, std::move(schema), one_thread);
  report::write_text(
      report, {}, [](std::string& text, const Row& row) { render::append_row(text, row, false); }, output);
  report::write_statistics(profile.header(), inputs.sessions[0]->reader().statistics(),
                           render::StdioPrinter(output, false));
  if (report.schema().options.grouping == report::Grouping::Apart) {
    report::write_json(report, output);
    report::write_csv(report, output);
  }
  report.gaps();
}

void write_export(query::Inputs& inputs, exports::Format format, Output& output) {
  query::Plan plan;
  exports::add_needs(format, true, plan);
  const exports::Stacks stacks(query::load(inputs, plan, one_thread), {}, exports::granularity_of(format),
                               one_thread);
  std::optional<Output> binary;
  if (format == exports::Format::Pprof) binary.emplace(store_file("pprof", {}));
  exports::write(format, stacks, false, one_thread, binary ? *binary : output);
}

void write_samples(query::Inputs& inputs, bool as_json, Output& output) {
  script::write_script(inputs, {},
                       {.fields = {all_recorded_fields(inputs.sessions[0]->header())},
                        .as_json = as_json,
                        .header = true,
                        .map_events = true,
                        .task_events = true,
                        .switch_events = true,
                        .lost_events = true},
                       one_thread, output);
}

void write_view(size_t view, query::Inputs& inputs, Output& output) {
  using report::Grouping;
  switch (view % 11) {
    case 0: write_report(inputs, {}, output); break;
    case 1: write_report(inputs, {.hierarchy = true, .grouping = Grouping::AllTogether}, output); break;
    case 2: write_report(inputs, {.show_cpu_modes = true, .grouping = Grouping::Apart}, output); break;
    case 3: write_report(inputs, {.sort = all_recorded_keys(inputs)}, output); break;
    case 4:
      write_report(inputs, {.memory = true}, output, {.cost = profile::find_metric("total_weight")});
      break;
    case 5: write_export(inputs, exports::Format::Firefox, output); break;
    case 6: write_export(inputs, static_cast<exports::Format>(view % 3), output); break;
    case 7: script::write_script(inputs, {}, {}, one_thread, output); break;
    default: write_samples(inputs, view % 2 == 0, output); break;
  }
}

}  // namespace

// The size picks the view, so that an input is a plain recording that the program can be run on.
void try_input(Bytes input) {
  const std::string path = input.size() % 7 == 0 ? as_pipe(input) : store_file("perf.data", input);
  query::Inputs inputs({std::make_shared<profile::Session>(path, jailed_search())});
  expect_printable([&](Output& output) { write_view(input.size(), inputs, output); });
}

}  // namespace perfsift::fuzz
