#include "annotate/type_json.h"

#include "annotate/json_members.h"
#include "datatype/layout.h"
#include "datatype/statistics.h"

namespace perfsift::annotate {
namespace {

void append_access_costs(std::string& out, std::span<const datatype::AccessCost> costs,
                         const char* key = "costs") {
  append_key(out, key) += '[';
  for (const datatype::AccessCost& cost : costs) {
    open_element(out);
    append_cost(out += R"("reads":{)", cost.reads);
    append_cost(out += R"(},"writes":{)", cost.writes);
    out += "}}";
  }
  out += ']';
}

void append_layout_line(std::string& out, const datatype::LayoutLine& line, uint32_t cache_line_size) {
  constexpr std::string_view kinds[] = {"field", "base", "hole"};
  open_line(out);
  append_text(out, "kind", kinds[static_cast<size_t>(line.kind)]);
  append_number(out, "depth", line.depth);
  append_number(out, "offset", line.offset);
  append_number(out, "size", line.size);
  append_number(out, "bits", line.bit_count);
  append_number(out, "cache_line", line.offset / cache_line_size);
  append_text(out, "name", line.name);
  append_text(out, "type", line.type);
  append_access_costs(out, line.costs);
  out += '}';
}

void append_statistics(std::string& out, const datatype::Statistics& statistics) {
  append_key(out, "statistics") += '{';
  append_number(out, "samples", statistics.all);
  append_number(out, "typable", statistics.typable);
  append_number(out, "typed", statistics.typed);
  append_key(out, "reasons") += '{';
  for (const auto& reason : statistics.reasons)
    append_number(out, name_of(reason.verdict).id, reason.samples);
  out += "}}";
}

}  // namespace

std::string types_as_json(const datatype::TypeCosts& costs,
                          std::span<const datatype::CostedType* const> types, bool with_statistics) {
  const uint32_t line_size = datatype::accesses_of(costs.profile()).cache_line_size();
  std::string out = R"({"format":"perfsift-data-types","version":1)";
  append_text(out, "skid", name_of(costs.profile().skid));
  append_number(out, "cache_line_size", line_size);
  append_key(out, "events") += '[';
  for (const profile::EventProfile* event : costs.events()) append_event(out, event->event, event->total);
  out += ']';
  if (with_statistics) append_statistics(out, datatype::Statistics(costs));
  append_key(out, "types") += '[';
  const datatype::Analyzer analyzer;
  for (const datatype::CostedType* type : types) {
    open_line(out);
    append_text(out, "name", type->name);
    append_number(out, "size", type->size);
    append_number(out, "alignment", alignment_of(*type, analyzer).value_or(0));
    append_access_costs(out, type->totals);
    append_access_costs(out, type->embedded_totals(), "embedded_costs");
    append_key(out, "layout") += '[';
    for (const datatype::LayoutLine& line : lay_out(*type, analyzer))
      append_layout_line(out, line, line_size);
    out += "]}";
  }
  return out + "\n]}\n";
}

}  // namespace perfsift::annotate
