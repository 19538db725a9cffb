#include "annotate/listing.h"

#include "symbols/source_map.h"

namespace perfsift::annotate {

Listing::Listing(const Workspace& workspace, Subject subject)
    : workspace_(&workspace),
      subject_(std::move(subject)),
      code_(*subject_.binary, subject_.extent),
      references_(&workspace.references(*subject_.binary)) {
  add_costs();
  number_labels();
}

void Listing::add_costs() {
  const std::span<const Column> columns = workspace_->columns();
  first_costs_.resize(code_.size());
  for (const Hit& hit : subject_.hits) {
    const std::optional<size_t> index = code_.index_at(hit.address);
    if (!index) continue;
    Id<Costs>& first = first_costs_.at(*index);
    if (!first) {
      first = Id<Costs>(costs_.size());
      costs_.resize(costs_.size() + columns.size());
    }
    costs_[first.index() + hit.column] += hit.costs;
  }
}

void Listing::number_labels() {
  label_numbers_.resize(code_.size());
  uint32_t count = 0;
  bool pending = false;
  for (size_t index = 0; index < code_.size(); ++index) {
    if (code_.is_jump_target(index) && !std::exchange(pending, true)) ++count;
    if (pending) label_numbers_[index] = count;
    pending = pending && code_[index].padding;
  }
}

std::span<const Costs> Listing::costs(size_t index) const {
  if (!first_costs_[index]) return {};
  return std::span(costs_).subspan(first_costs_[index].index(), workspace_->columns().size());
}

Listing::Sources Listing::read_sources() const {
  Sources sources;
  if (const symbols::SourceMap* map = subject_.binary->source_map())
    sources.spans = map->spans_in(code_.extent().start, code_.extent().end());
  sources.by_instruction.reserve(code_.size());
  auto span = sources.spans.cbegin();
  for (const isa::Instruction& instruction : code_.instructions()) {
    while (span != sources.spans.end() && span->end <= instruction.address) ++span;
    const bool has_line = span != sources.spans.end() && span->start <= instruction.address &&
                          span->innermost.position.line != 0;
    sources.by_instruction.push_back(has_line ? &*span : nullptr);
  }
  return sources;
}

const dwarf::SourceSpan* Listing::source(size_t index) const {
  return sources_.get([&] { return read_sources(); }).by_instruction[index];
}

const SourceFile& Listing::file_of(const dwarf::SourceSpan& span) const {
  return workspace_->sources().find(*subject_.binary, span.innermost.position.file, span.file_md5);
}

std::string_view Listing::note(size_t index) const {
  return notes_.get([&] { return workspace_->notes(code_); })[index];
}

}  // namespace perfsift::annotate
