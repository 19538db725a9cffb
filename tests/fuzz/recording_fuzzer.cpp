// A recording, from a file or a pipe, through one of the views of report and script.
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "datatype/attribution.h"
#include "export/export.h"
#include "harness.h"
#include "profile/load.h"
#include "render/stdio.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/statistics.h"
#include "report/text.h"
#include "script/fields.h"
#include "script/script.h"

namespace perfsift::fuzz {
namespace {

using SessionPointer = std::shared_ptr<profile::Session>;

const Workers one_thread(1);
const sort::Keys keys;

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

std::string all_recorded_keys(const perfdata::Header& header) {
  std::string names;
  for (const sort::Key& key : keys.all())
    attempt([&] {
      report::make_plan({.sort = std::string(key.name), .branches = false}, keys, header.events, "");
      names.append(key.name) += ',';
    });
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

void write_report(const SessionPointer& session, report::Options options, Output& output) {
  report::Plan plan = report::make_plan(std::move(options), keys, session->header().events, "");
  const profile::LoadOptions load{.dimensions = plan.dimensions, .cost_is_weight = plan.options.memory};
  const profile::Profile profile = datatype::load({&session, 1}, load, one_thread);
  const report::Report report(profile, std::move(plan), one_thread);
  const render::StdioPrinter print(output, false);
  report::write_text(report, {}, print);
  report::write_statistics(session->header(), session->reader().statistics(), print);
  if (report.plan().options.grouping == report::Grouping::Apart) {
    report::write_json(report, load, output);
    report::write_csv(report, output);
  }
  profile.gaps();
}

void write_export(const SessionPointer& session, exports::Format format, Output& output) {
  const report::Options options;
  profile::LoadOptions load;
  exports::prepare_load(format, options, load);
  const exports::Stacks stacks(profile::load({&session, 1}, load, one_thread), options,
                               exports::grain_of(format), one_thread);
  std::optional<Output> binary;
  if (format == exports::Format::Pprof) binary.emplace(store_file("pprof", {}));
  exports::write(format, stacks, options, binary ? *binary : output);
}

void write_samples(profile::Session& session, bool as_json, Output& output) {
  script::write_script(session,
                       {.fields = {all_recorded_fields(session.header())},
                        .as_json = as_json,
                        .header = true,
                        .map_events = true,
                        .task_events = true,
                        .switch_events = true,
                        .lost_events = true},
                       one_thread, output);
}

void write_view(size_t view, const SessionPointer& session, Output& output) {
  using report::Grouping;
  switch (view % 11) {
    case 0: write_report(session, {}, output); break;
    case 1: write_report(session, {.hierarchy = true, .grouping = Grouping::AllTogether}, output); break;
    case 2: write_report(session, {.show_cpu_modes = true, .grouping = Grouping::Apart}, output); break;
    case 3: write_report(session, {.sort = all_recorded_keys(session->header())}, output); break;
    case 4: write_report(session, {.memory = true}, output); break;
    case 5: write_export(session, exports::Format::Firefox, output); break;
    case 6: write_export(session, static_cast<exports::Format>(view % 3), output); break;
    case 7: script::write_script(*session, {}, one_thread, output); break;
    default: write_samples(*session, view % 2 == 0, output); break;
  }
}

}  // namespace

// The size picks the view, so that an input is a plain recording that the program can be run on.
void try_input(Bytes input) {
  const std::string path = input.size() % 7 == 0 ? as_pipe(input) : store_file("perf.data", input);
  const auto session = std::make_shared<profile::Session>(path, jailed_search());
  expect_printable([&](Output& output) { write_view(input.size(), session, output); });
}

}  // namespace perfsift::fuzz
