#include "annotate/write.h"

#include "annotate/json.h"
#include "annotate/renderer.h"
#include "base/ordered_writer.h"

namespace perfsift::annotate {
namespace {

// Each thread has one Formatter, which `append` uses to put a listing into text.
template <class Formatter, class Append>
void write_listings(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                    const Workers& workers, std::string_view separator, Output& output,
                    const Append& append) {
  PerWorker<Formatter> formatters(workers);
  OrderedWriter writer(output);
  workers.for_each(subjects.size(), [&](size_t index, unsigned worker) {
    writer.write(index, [&](std::string& text) {
      if (index > 0) text += separator;
      append(formatters.get(worker, options), Listing(workspace, subjects[index]), text);
    });
  });
}

}  // namespace

void write_text(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, FunctionRef<void(std::string&, const Row&)> append_row,
                Output& output) {
  write_listings<Renderer>(workspace, subjects, options, workers, "\n", output,
                           [&](Renderer& renderer, const Listing& listing, std::string& text) {
                             renderer.render(listing,
                                             [&](const Row& row, const RowInfo&) { append_row(text, row); });
                           });
}

void write_json(const Workspace& workspace, std::span<const Subject> subjects, const Options& options,
                const Workers& workers, Output& output) {
  std::string head;
  JsonWriter(options).append_head(head, workspace.columns());
  output.write(head);
  write_listings<JsonWriter>(workspace, subjects, options, workers, ",", output,
                             [](JsonWriter& writer, const Listing& listing, std::string& text) {
                               writer.append_function(text, listing);
                             });
  output.write(JsonWriter::tail);
}

}  // namespace perfsift::annotate
