#include "annotate/json.h"

#include <array>

#include "annotate/json_members.h"
#include "elf/file.h"

namespace perfsift::annotate {

void JsonWriter::append_head(std::string& out, std::span<const Column> columns) const {
  out += R"({"format":"perfsift-annotate","version":1,"events":[)";
  for (const Column& column : options_.stable ? std::span<const Column>() : columns)
    append_event(out, *column.event, column.total);
  out += R"(],"functions":[)";
}

void JsonWriter::append_function(std::string& out, const Listing& listing) {
  const Subject& subject = listing.subject();
  out += "\n{";
  append_text(out, "name", speller_.name_of(subject));
  if (!options_.stable) {
    append_text(out, "binary", subject.binary->identity().path);
    append_text(out, "build_id", subject.binary->image()->build_id().hex());
    append_address(out, "address", subject.extent.start.value);
    append_number(out, "size", listing.code().extent().size);
    append_costs(out, subject.totals);
  }
  append_key(out, "instructions") += '[';
  for (size_t index = 0; index < listing.code().size(); ++index)
    if (!options_.stable || !listing.code()[index].padding) append_instruction(out, listing, index);
  out += "]}";
}

void JsonWriter::append_instruction(std::string& out, const Listing& listing, size_t index) {
  static constexpr auto flows = std::to_array<std::string_view>({"next", "jump", "call", "return", "trap"});
  const isa::Instruction& instruction = listing.code()[index];
  const Spelling& spelling = speller_.spell(listing, index);
  open_line(out);
  if (!options_.stable) {
    append_address(out, "address", instruction.address.value);
    append_text(out, "bytes", to_hex(listing.code().bytes(index)));
  }
  if (options_.stable ? listing.label_number(index) != 0 : listing.code().is_jump_target(index)) {
    std::string label;
    speller_.append_label(label, listing, index);
    append_text(out, "label", label);
  }
  append_text(out, "mnemonic", spelling.text.mnemonic);
  append_text(out, "operands", spelling.text.operands);
  append_text(out, "flow", instruction.conditional ? "branch" : flows[static_cast<size_t>(instruction.flow)]);
  if (!spelling.target.empty()) append_text(out, "target", spelling.target);
  if (!options_.stable) {
    if (!spelling.target.empty()) append_address(out, "target_address", instruction.target.value);
    append_costs(out, listing.costs(index));
    if (const dwarf::SourceSpan* span = options_.source ? listing.source(index) : nullptr)
      append_source(out, listing, *span);
    if (options_.notes && !listing.note(index).empty()) append_text(out, "note", listing.note(index));
  }
  out += '}';
}

void JsonWriter::append_costs(std::string& out, std::span<const Costs> costs) const {
  if (costs.empty()) return;
  append_key(out, "costs") += '[';
  for (const Costs& cost : costs) {
    open_element(out);
    append_cost(out, cost.self);
    if (options_.children) {
      append_number(out, "children_samples", cost.children.samples);
      append_number(out, "children_period", cost.children.period);
    }
    out += '}';
  }
  out += ']';
}

void JsonWriter::append_source(std::string& out, const Listing& listing, const dwarf::SourceSpan& span) {
  append_key(out, "source") += '{';
  append_text(out, "file", span.innermost.position.file);
  append_number(out, "line", span.innermost.position.line);
  if (span.inline_depth > 0) append_text(out, "inlined", speller_.inlined_name(span.innermost.function));
  const SourceFile& file = listing.file_of(span);
  if (file.is_stale()) out += R"(,"stale":true)";
  if (file.state() == SourceFile::State::Current || (file.is_stale() && options_.stale_source))
    append_text(out, "text", file.line(span.innermost.position.line));
  out += '}';
}

}  // namespace perfsift::annotate
