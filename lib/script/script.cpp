#include "script/script.h"

#include "base/escape.h"
#include "base/ordered_writer.h"
#include "perfdata/open.h"
#include "script/writer.h"

namespace perfsift::script {

void write_header(const perfdata::Header& header, Output& output) {
  for (const std::string& line : header.describe()) output.write(printable(line) + "\n");
}

std::vector<std::string> write_script(profile::Session& session, const Options& options,
                                      const Workers& workers, Output& output) {
  const perfdata::Header& header = session.header();
  std::vector<Fields> fields = choose_fields(options.fields, header.events, options.call_chains,
                                             options.as_json ? Fields{Field::Pid, Field::Period} : Fields(),
                                             perfdata::display_name(session.path()));
  Fields all;
  for (const Fields of_event : fields) all.add(of_event);
  const bool suits_runtime = options.map_events || all.has(Field::BranchStack);
  const Setup setup{session,
                    options,
                    std::move(fields),
                    options.addresses.value_or(suits_runtime ? AddressKind::Runtime : AddressKind::Offset),
                    profile::SampleFilter(options.filter, header, session.path()),
                    profile::CodeFilter(options.filter)};

  if (options.header && !options.as_json) write_header(header, output);

  // A slice's text, which is many times its records, should stay in the cache.
  constexpr size_t slice_work = 24 << 10;
  std::vector<std::unique_ptr<Writer>> writers(workers.count());
  const auto writer_of = [&](unsigned worker) -> Writer& {
    if (!writers[worker])
      writers[worker] = options.as_json ? make_json_writer(setup) : make_text_writer(setup);
    return *writers[worker];
  };
  OrderedWriter ordered(output);
  session.replay(
      workers,
      {.order = perfdata::SampleOrder::ByTime,
       .slice_work = slice_work,
       .wants_symbols = all.has(Field::Sym),
       .on_progress = options.on_progress,
       .rehearse = [&](const profile::Slice& slice, unsigned worker) { writer_of(worker).rehearse(slice); }},
      [&](const profile::Slice& slice, unsigned worker) {
        ordered.write(slice.number, [&](std::string& text) { writer_of(worker).write(slice, text); });
      });

  profile::Coverage coverage;
  for (const std::unique_ptr<Writer>& writer : writers)
    if (writer) coverage.add(writer->coverage());
  return describe_gaps(session, coverage, all.has(Field::SrcLine));
}

}  // namespace perfsift::script
