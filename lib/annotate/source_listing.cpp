#include "annotate/source_listing.h"

#include <algorithm>

#include "symbols/source_map.h"

namespace perfsift::annotate {

std::vector<SourceListing::TouchedField> SourceListing::Line::fields(bool shortens) const {
  std::map<std::string, uint64_t> by_label;
  for (const auto& [access, samples] : accesses) by_label[access->field_label(shortens)] += samples;
  std::vector<TouchedField> fields;
  fields.reserve(by_label.size());
  for (const auto& [label, samples] : by_label) fields.push_back({label, samples});
  std::ranges::stable_sort(fields, std::greater(), &TouchedField::samples);
  return fields;
}

const SourceFile& SourceListing::File::find_in(const Workspace& workspace) const {
  const std::vector<dwarf::SourceSpan> spans = binary->source_map()->spans_in(code.start, code.end());
  const auto span =
      std::ranges::find(spans, path, [](const auto& each) { return each.innermost.position.file; });
  return workspace.sources().find(*binary, path, span != spans.end() ? span->file_md5 : Bytes());
}

}  // namespace perfsift::annotate
