#include "annotate/write.h"

#include <utility>

#include "annotate/json.h"
#include "annotate/renderer.h"
#include "annotate/source_renderer.h"
#include "base/ordered_writer.h"
#include "profile/homonyms.h"

namespace perfsift::annotate {
namespace {

profile::Naming naming_for(std::span<const Subject> subjects, const Options& options,
                           const Workers& workers) {
  if (options.stable || subjects.size() < 2) return options.naming;
  profile::ShownCode shown{.reads_debug_info = options.source};
  for (const Subject& subject : subjects) shown.add_function(subject.function(), options.naming);
  std::vector<std::string_view> files(options.source || options.line_summary ? subjects.size() : 0);
  workers.for_each_spread(files.size(), [&](size_t index, unsigned) {
    files[index] = profile::source_line({subjects[index].binary}, {subjects[index].extent.start}).file;
  });
  for (const std::string_view file : files) shown.add_file(file);
  return told_apart(options.naming, shown, workers);
}

// Each thread has one Formatter, which `append` uses to put a listing into text.
template <class Formatter, class Append>
void write_listings(const Workspace& workspace, std::span<const Subject> subjects, Options options,
                    const Workers& workers, Output& output, const Append& append) {
  options.naming = naming_for(subjects, options, workers);
  PerWorker<Formatter> formatters(workers);
  OrderedWriter writer(output);
  workers.for_each(subjects.size(), [&](size_t index, unsigned worker) {
    writer.write(index, [&](std::string& text) {
      append(formatters.get(worker, options), Listing(workspace, subjects[index]), index == 0, text);
    });
  });
}

template <class Append>
void write_sources(std::span<const SourceListing> listings, Options options, const Workers& workers,
                   Output& output, const Append& append) {
  profile::ShownCode shown{.reads_debug_info = true};
  for (const SourceListing& listing : listings)
    if (listing.function) shown.add_function(*listing.function, options.naming);
  options.naming = told_apart(options.naming, shown, workers);
  OrderedWriter writer(output);
  workers.for_each(listings.size(), [&](size_t index, unsigned) {
    writer.write(index, [&](std::string& text) { append(listings[index], options, index == 0, text); });
  });
}

// `write_items` writes the members of the array `name`.
void write_document(std::span<const Column> columns, std::string_view name, Output& output,
                    FunctionRef<void()> write_items) {
  std::string text;
  JsonWriter document(text);
  document.begin_object().member("format", "perfsift-annotate").member("version", 1);
  document.key("events").begin_array();
  for (const Column& column : columns) write_event(document, *column.event, column.total);
  document.end_array().key(name).begin_array();
  output.write(std::exchange(text, {}));
  write_items();
  text += '\n';
  document.end_array().end_object();
  output.write(text += '\n');
}

}  // namespace

void write_text(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, FunctionRef<void(std::string&, const Row&)> append_row,
                Output& output) {
  write_listings<Renderer>(workspace, subjects, options, workers, output,
                           [&](Renderer& renderer, const Listing& listing, bool is_first, std::string& text) {
                             if (!is_first) text += '\n';
                             renderer.render(listing,
                                             [&](const Row& row, const RowInfo&) { append_row(text, row); });
                           });
}

void write_json(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, Output& output) {
  write_document(options.stable ? std::span<const Column>() : workspace.columns(), "functions", output, [&] {
    write_listings<JsonListing>(
        workspace, subjects, options, workers, output,
        [](JsonListing& formatter, const Listing& listing, bool is_first, std::string& out) {
          JsonWriter json(out, !is_first);
          formatter.write(json, listing);
        });
  });
}

void write_text(const Workspace& workspace, std::span<const SourceListing> listings, const Options& options,
                const Workers& workers, FunctionRef<void(std::string&, const Row&)> append_row,
                Output& output) {
  write_sources(listings, options, workers, output,
                [&](const SourceListing& listing, const Options& named, bool is_first, std::string& text) {
                  if (!is_first) text += '\n';
                  render_source(workspace, listing, named,
                                [&](const Row& row, const SourceRowInfo&) { append_row(text, row); });
                });
}

void write_json(const Workspace& workspace, std::span<const SourceListing> listings, const Options& options,
                const Workers& workers, Output& output) {
  write_document(workspace.columns(), "sources", output, [&] {
    write_sources(listings, options, workers, output,
                  [&](const SourceListing& listing, const Options& named, bool is_first, std::string& out) {
                    JsonWriter json(out, !is_first);
                    write_source_listing(json, workspace, listing, named);
                  });
  });
}

}  // namespace perfsift::annotate
