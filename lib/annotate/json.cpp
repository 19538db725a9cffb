#include "annotate/json.h"

#include <array>

#include "annotate/cost_table.h"
#include "annotate/wording.h"
#include "elf/file.h"

namespace perfsift::annotate {
namespace {

void write_costs(JsonWriter& json, std::span<const Costs> costs, CostTable::Parts parts) {
  if (costs.empty()) return;
  json.key("costs").begin_array();
  for (const Costs& cost : costs) {
    write_cost(json.begin_object(), cost.self);
    if (parts.inlined)
      json.member("inlined_samples", cost.inlined.samples).member("inlined_period", cost.inlined.period);
    if (parts.children)
      json.member("children_samples", cost.children.samples).member("children_period", cost.children.period);
    json.end_object();
  }
  json.end_array();
}

void write_source_line(JsonWriter& json, const SourceListing::Line& line, const SourceFile& source,
                       const Options& options) {
  json.new_line().begin_object().member("line", line.number);
  if (line.number != 0 && shows_text(source, options)) json.member("text", source.indented_line(line.number));
  write_costs(json, line.costs, {options.children, true});
  if (options.notes && !line.accesses.empty()) {
    json.key("fields").begin_array();
    for (const auto& [label, samples] : line.fields(options.naming.shorten))
      json.begin_object().member("name", label).member("samples", samples).end_object();
    json.end_array();
  }
  json.end_object();
}

}  // namespace

JsonWriter& write_cost(JsonWriter& json, profile::Cost cost) {
  return json.member("samples", cost.samples).member("period", cost.period);
}

void write_event(JsonWriter& json, const perfdata::Event& event, profile::Cost total) {
  write_cost(json.begin_object().member("name", event.name), total).end_object();
}

void write_source_listing(JsonWriter& json, const Workspace& workspace, const SourceListing& listing,
                          const Options& options) {
  json.new_line().begin_object();
  if (listing.function) {
    json.member("function", profile::Speller(options.naming).function(*listing.function));
    json.member("binary", listing.function->binary->identity().path);
  }
  write_costs(json, listing.totals, {options.children, true});
  json.key("files").begin_array();
  for (const SourceListing::File& file : listing.files) {
    const SourceFile& source = file.find_in(workspace);
    json.begin_object().member("file", file.path);
    if (source.is_stale()) json.member("stale", true);
    json.key("lines").begin_array();
    for (const SourceListing::Line& line : file.lines) write_source_line(json, line, source, options);
    json.end_array().end_object();
  }
  json.end_array().end_object();
}

void JsonListing::write(JsonWriter& json, const Listing& listing) {
  const Subject& subject = listing.subject();
  json.new_line().begin_object();
  json.member("name", speller_.name_of(subject));
  if (!options_.stable) {
    json.member("binary", subject.binary->identity().path);
    json.member("build_id", subject.binary->image()->build_id().hex());
    json.member("address", JsonWriter::Hex{subject.extent.start.value});
    json.member("size", listing.code().extent().size);
    write_costs(json, subject.totals, {options_.children});
  }
  json.key("instructions").begin_array();
  for (size_t index = 0; index < listing.code().size(); ++index)
    if (!options_.stable || !listing.code()[index].padding) write_instruction(json, listing, index);
  json.end_array().end_object();
}

void JsonListing::write_instruction(JsonWriter& json, const Listing& listing, size_t index) {
  static constexpr auto flows =
      std::to_array<std::string_view>({"next", "jump", "call", "return", "trap", "data"});
  const isa::Instruction& instruction = listing.code()[index];
  const Spelling& spelling = speller_.spell(listing, index);
  json.new_line().begin_object();
  if (!options_.stable) {
    json.member("address", JsonWriter::Hex{instruction.address.value});
    json.member("bytes", to_hex(listing.code().bytes(index)));
  }
  if (options_.stable ? listing.label_number(index) != 0 : listing.code().is_jump_target(index)) {
    std::string label;
    speller_.append_label(label, listing, index);
    json.member("label", label);
  }
  json.member("mnemonic", spelling.text.mnemonic);
  json.member("operands", spelling.text.operands);
  json.member("flow", instruction.conditional ? "branch" : flows[static_cast<size_t>(instruction.flow)]);
  if (!spelling.target.empty()) json.member("target", spelling.target);
  if (!options_.stable) {
    if (!spelling.target.empty()) json.member("target_address", JsonWriter::Hex{instruction.target.value});
    write_costs(json, listing.costs(index), {options_.children});
    if (const dwarf::SourceSpan* span = options_.source ? listing.source(index) : nullptr)
      write_source(json, listing, *span);
    if (options_.notes && !listing.note(index).empty()) json.member("note", listing.note(index));
  }
  json.end_object();
}

void JsonListing::write_source(JsonWriter& json, const Listing& listing, const dwarf::SourceSpan& span) {
  json.key("source").begin_object();
  json.member("file", span.innermost.position.file);
  json.member("line", span.innermost.position.line);
  if (span.inline_depth > 0) json.member("inlined", speller_.inlined_name(span.innermost.function));
  const SourceFile& file = listing.file_of(span);
  if (file.is_stale()) json.member("stale", true);
  if (shows_text(file, options_)) json.member("text", file.line(span.innermost.position.line));
  json.end_object();
}

}  // namespace perfsift::annotate
