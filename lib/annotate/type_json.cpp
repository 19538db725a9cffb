#include "annotate/type_json.h"

#include "annotate/advice_json.h"
#include "annotate/json.h"
#include "datatype/layout.h"
#include "datatype/statistics.h"

namespace perfsift::annotate {
namespace {

void write_access_costs(JsonWriter& json, std::span<const datatype::AccessCost> costs) {
  json.begin_array();
  for (const datatype::AccessCost& cost : costs) {
    json.begin_object();
    write_cost(json.key("reads").begin_object(), cost.reads).end_object();
    write_cost(json.key("writes").begin_object(), cost.writes).end_object();
    json.end_object();
  }
  json.end_array();
}

void write_layout_line(JsonWriter& json, const datatype::LayoutLine& line, uint32_t cache_line_size) {
  constexpr std::string_view kinds[] = {"field", "base", "hole", "span"};
  json.new_line().begin_object();
  json.member("kind", kinds[static_cast<size_t>(line.kind)]);
  json.member("depth", line.depth);
  json.member("offset", line.offset);
  json.member("size", line.size);
  json.member("bits", line.bit_count);
  json.member("cache_line", line.offset / cache_line_size);
  json.member("name", line.name);
  json.member("type", line.type);
  write_access_costs(json.key("costs"), line.costs);
  json.member("division_samples", line.division_samples);
  json.end_object();
}

void write_statistics(JsonWriter& json, const datatype::Statistics& statistics) {
  json.key("statistics").begin_object();
  json.member("samples", statistics.all);
  json.member("on_data", statistics.on_data);
  json.member("typable", statistics.typable);
  json.member("typed", statistics.typed);
  json.key("reasons").begin_object();
  for (const auto& reason : statistics.reasons) json.member(name_of(reason.verdict).id, reason.samples);
  json.end_object().end_object();
}

}  // namespace

std::string types_as_json(const datatype::TypeCosts& costs,
                          std::span<const datatype::CostedType* const> types,
                          std::span<const advice::Advice> advice, bool with_statistics) {
  const uint32_t line_size = datatype::accesses_of(costs.profile()).cache_line_size();
  std::string out;
  JsonWriter json(out);
  json.begin_object().member("format", "perfsift-data-types").member("version", 1);
  json.member("skid", name_of(costs.profile().skid));
  json.member("cache_line_size", line_size);
  json.key("events").begin_array();
  for (const profile::EventProfile* event : costs.events()) write_event(json, event->event, event->total);
  json.end_array();
  if (with_statistics) write_statistics(json, datatype::Statistics(costs));
  json.key("types").begin_array();
  const datatype::Analyzer analyzer;
  for (size_t index = 0; index < types.size(); ++index) {
    const datatype::CostedType* type = types[index];
    json.new_line().begin_object();
    json.member("name", type->name);
    json.member("size", type->size);
    json.member("alignment", alignment_of(*type, analyzer).value_or(0));
    write_access_costs(json.key("costs"), type->totals);
    write_access_costs(json.key("embedded_costs"), type->embedded_totals());
    write_access_costs(json.key("division_costs"), type->division_totals());
    json.key("unknown_samples").array(costs.unknown_samples_beside(*type));
    json.key("layout").begin_array();
    for (const datatype::LayoutLine& line : lay_out(*type, analyzer))
      write_layout_line(json, line, line_size);
    json.end_array();
    if (!advice.empty()) write_advice(json.new_line().key("advice"), advice[index]);
    json.end_object();
  }
  out += '\n';
  json.end_array().end_object();
  return out += '\n';
}

}  // namespace perfsift::annotate
