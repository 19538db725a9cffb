#include "base/json_writer.h"
#include "sharing/wording.h"
#include "sharing/write.h"

namespace perfsift::sharing {
namespace {

JsonWriter::Fixed share(double percent) { return {percent, 4}; }

template <class Value>
std::optional<Value> only_if(bool is_there, Value value) {
  return is_there ? std::optional(std::move(value)) : std::nullopt;
}

void write_slot(JsonWriter& json, const Slot& slot, Wording& wording, bool has_hitm) {
  const datatype::Access untyped;
  const datatype::Access& typed = slot.typed != nullptr ? *slot.typed : untyped;
  json.new_line().begin_object().member("offset", slot.offset).member("size", slot.size);
  json.member("percent", share(slot.percent)).member("reads", slot.reads).member("writes", slot.writes);
  json.member("hitm", only_if(has_hitm, slot.hitm));
  json.member("type", only_if(slot.typed != nullptr, wording.type(slot)));
  json.member("type_offset", only_if(slot.typed != nullptr, typed.offset));
  json.member("field", only_if(!typed.field.empty(), typed.field));
  json.member("variable", only_if(slot.variable != nullptr, wording.variable(slot)));
  json.member("variable_offset", only_if(slot.variable != nullptr, slot.variable_offset));
  json.key("threads").begin_array();
  for (const Thread& thread : slot.threads) {
    json.begin_object().member("tid", thread.tid).member("comm", thread.name);
    json.member("reads", thread.reads).member("writes", thread.writes).end_object();
  }
  json.end_array().key("cpus").array(slot.cpus).key("code").begin_array();
  for (const CodeLine& code : wording.code(slot)) {
    json.begin_object().member("function", code.function).member("dso", code.binary);
    json.member("file", only_if(!code.file.empty(), code.file))
        .member("line", only_if(!code.file.empty(), code.line));
    json.member("samples", code.samples).end_object();
  }
  json.end_array().end_object();
}

}  // namespace

std::string as_json(const Findings& findings, const profile::Naming& naming) {
  Wording wording(findings, naming);
  std::string text;
  JsonWriter json(text);
  json.begin_object().member("version", 1).key("events").array(findings.events);
  json.member("evidence", findings.is_by_hitm ? "hitm" : "times").member("line_size", findings.line_size);
  json.member("samples", findings.samples).member("samples_with_address", findings.samples_with_address);
  json.key("lines").begin_array();
  for (const Finding& finding : findings.lines) {
    json.new_line().begin_object().member("verdict", name_of(finding.verdict));
    json.member("percent", share(finding.percent)).member("false_percent", share(finding.false_percent));
    json.member("samples", finding.samples).member("hitm", only_if(findings.is_by_hitm, finding.hitm));
    json.member("line", wording.line(finding)).member("line_count", finding.line_count);
    json.member("cure", wording.cure(finding)).key("offsets").begin_array();
    for (const Slot& slot : finding.slots) write_slot(json, slot, wording, findings.is_by_hitm);
    json.end_array().end_object();
  }
  json.end_array().end_object();
  return text + "\n";
}

}  // namespace perfsift::sharing
