#include "script/script.h"

#include <algorithm>
#include "base/error.h"
#include "base/escape.h"
#include "base/ordered_writer.h"
#include "profile/gap_text.h"
#include "script/look_ahead.h"
#include "script/writer.h"

namespace perfsift::script {

namespace {

// perf2bolt asks this of every recording, and gives up if the answer is an error that it does not know.
bool asks_for_absent_accesses(const Options& options, const perfdata::Header& header) {
  return options.fields == std::vector<std::string>{"pid,event,addr,ip"} &&
         std::ranges::none_of(header.events,
                              [](const perfdata::Event& event) { return event.has(perfdata::field::addr); });
}

}  // namespace

void write_header(const perfdata::Header& header, bool in_full, Output& output) {
  for (const std::string& line : header.describe(in_full)) output.write(printable(line) + "\n");
}

std::vector<std::string> write_script(query::Inputs& inputs, const query::Plan& plan, const Options& options,
                                      const Workers& workers, Output& output) {
  profile::Session& session = *inputs.sessions[0];
  const perfdata::Header& header = session.header();
  if (asks_for_absent_accesses(options, header))
    return {inputs.name() + ": no sample has a data address, so none is printed; use perf record -d"};
  std::vector<Fields> fields =
      choose_fields(options.fields, header.events, options.call_chains,
                    options.as_json ? Fields{Field::Pid, Field::Period} : Fields(), inputs.name());
  Fields all;
  for (const Fields of_event : fields) all.add(of_event);
  if (header.file.lacks_registers && all.has_any({Field::UserRegisters, Field::InterruptRegisters}))
    fail("{}: the pack was made without --with-registers, so it has no uregs or iregs", inputs.name());
  if (all.has(Field::TimeOfDay) && !header.clock_start)
    fail("{}: the field 'tod' was not recorded; use perf record -k mono", inputs.name());
  if (options.time_origin != TimeOrigin::Boot && !all.has(Field::Time))
    fail("{}: --reltime and --deltatime need the field 'time'", inputs.name());
  const bool names_code = all.has_any({Field::Sym, Field::Dso, Field::DsoOff, Field::BuildId});
  const bool suits_runtime = options.map_events || all.has(Field::BranchStack) || !names_code;
  Setup setup{session,
              options,
              std::move(fields),
              options.addresses.value_or(suits_runtime ? AddressKind::Runtime : AddressKind::Offset),
              Filters(plan, inputs),
              all.has(Field::Sym)};
  setup.naming = look_ahead(session, setup.filters, all.has(Field::Sym), all.has(Field::SrcLine),
                            options.call_chains && all.has(Field::Ip), workers);

  if (options.header && !options.as_json) write_header(header, options.full_header, output);

  // A slice's text, which is many times its records, should stay in the cache.
  constexpr size_t slice_work = 32 << 10;
  std::vector<std::unique_ptr<Writer>> writers(workers.count());
  const auto writer_of = [&](unsigned worker) -> Writer& {
    if (!writers[worker])
      writers[worker] = options.as_json ? make_json_writer(setup) : make_text_writer(setup);
    return *writers[worker];
  };
  OrderedWriter ordered(output);
  // One writer must then see all lines.
  const bool is_serial = options.time_origin != TimeOrigin::Boot || !options.event_outputs.empty();
  session.replay(
      is_serial ? workers.at_most(1) : workers,
      {.order = perfdata::SampleOrder::ByTime,
       .switches = options.switch_events ? perfdata::Switches::AsChanges : perfdata::Switches::Skipped,
       .slice_work = slice_work,
       .wants_symbols = all.has(Field::Sym) || !plan.filters().empty(),
       .preloads_kernel = all.has(Field::Sym),
       .on_progress = plan.on_progress,
       .warm_up = [&](const profile::Slice& slice, unsigned worker) { writer_of(worker).warm_up(slice); }},
      [&](const profile::Slice& slice, unsigned worker) {
        ordered.write(slice.number, [&](std::string& text) { writer_of(worker).write(slice, text); });
        writer_of(worker).write_to_event_outputs();
      });

  profile::Coverage coverage;
  bool has_written = false;
  for (const std::unique_ptr<Writer>& writer : writers) {
    if (!writer) continue;
    writer->add_gaps_to(coverage);
    has_written = has_written || writer->has_written_samples();
  }
  if (!names_code && !all.has(Field::SrcLine) && plan.filters().empty()) coverage.excuse_all_code();
  std::vector<std::string> gaps = describe_gaps(
      session, coverage, all.has(Field::SrcLine) ? profile::DebugNeed::Lines : profile::DebugNeed::None,
      [&](const perfdata::Event& event) {
        return setup.filters.samples.keeps_event(
            perfdata::EventId(static_cast<size_t>(&event - header.events.data())));
      });
  const bool is_filtered = !plan.filters().empty() || !plan.filter.events.empty();
  if (!has_written && is_filtered && query::has_samples(session))
    gaps.push_back(inputs.name() + ": the filters leave no samples");
  return gaps;
}

}  // namespace perfsift::script
