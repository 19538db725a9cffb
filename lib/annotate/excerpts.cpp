#include "annotate/excerpts.h"

namespace perfsift::annotate {
namespace {

Options with_offsets(Options options) {
  options.offsets = true;
  return options;
}

}  // namespace

Excerpts::Excerpts(const Options& options, SourceSearch search)
    : workspace_({}, std::move(search)), renderer_(with_offsets(options)) {}

void Excerpts::render(const symbols::Binary& binary, ElfAddress address, RowSink sink) {
  const std::optional<Subject> subject =
      disasm::has_code(binary) ? Subject::around(binary, address) : std::nullopt;
  if (!subject) return;
  // A window depends on the address that it was made for.
  const ElfAddress key = subject->raw_name.empty() ? address : subject->extent.start;
  const Listing& listing = listings_.try_emplace({&binary, key}, workspace_, *subject).first->second;
  if (const auto index = listing.code().index_at(address))
    renderer_.render_excerpt(listing, *index, [&](const Row& row, const RowInfo&) { sink(row); });
}

}  // namespace perfsift::annotate
