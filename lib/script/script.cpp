#include "script/script.h"

#include "base/escape.h"
#include "base/ordered_writer.h"
#include "perfdata/open.h"
#include "script/writer.h"

namespace perfsift::script {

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

  if (options.header && !options.as_json)
    for (const std::string& line : header.describe()) output.write(printable(line) + "\n");

  // A slice's text should stay in the cache.
  const bool has_long_samples = std::ranges::any_of(header.events, [](const perfdata::Event& event) {
    return event.has_call_chains() || event.has_branches();
  });
  struct Thread {
    std::unique_ptr<Writer> writer;
    std::string text;
  };
  std::vector<Thread> threads(workers.count());
  OrderedWriter ordered(output);
  session.replay(workers,
                 {.order = perfdata::SampleOrder::ByTime,
                  .slice_samples = has_long_samples ? size_t{128} : 2048,
                  .wants_symbols = all.has(Field::Sym),
                  .on_progress = options.on_progress},
                 [&](const profile::Slice& slice, unsigned worker) {
                   Thread& thread = threads[worker];
                   if (!thread.writer)
                     thread.writer = options.as_json ? make_json_writer(setup) : make_text_writer(setup);
                   // On the stack, where it shares no cache line with another thread's.
                   std::string text = std::move(thread.text);
                   thread.writer->write(slice, text);
                   ordered.submit(slice.number, text);
                   thread.text = std::move(text);
                 });

  profile::Coverage coverage;
  for (const Thread& thread : threads)
    if (thread.writer) coverage.add(thread.writer->coverage());
  return describe_gaps(session, coverage, all.has(Field::SrcLine));
}

}  // namespace perfsift::script
