#include "annotate/advice_json.h"

#include <fmt/ranges.h>

namespace perfsift::annotate {
namespace {

using advice::Advice;

void write_lines_touched(JsonWriter& json, Advice::Lines lines) {
  json.member("lines_before", JsonWriter::Fixed{lines.before, 3});
  json.member("lines_after", JsonWriter::Fixed{lines.after, 3});
}

}  // namespace

void write_advice(JsonWriter& json, const Advice& advice) {
  json.begin_object();
  json.member("verdict", name_of(advice.verdict));
  json.member("summary", advice.summary);
  json.new_line().key("order").begin_array();
  for (const Advice::Member& member : advice.order) json.value(member.name);
  json.end_array();
  json.key("cold").array(advice.cold);
  json.member("size", advice.size);
  write_lines_touched(json, advice.lines);
  if (advice.verdict == Advice::Verdict::Reorder) {
    json.new_line().key("bit_offsets").begin_array();
    for (const Advice::Member& member : advice.order) json.value(member.first_bit);
    json.end_array();
    json.member("declared_at", advice.place);
    json.new_line().member("declaration", fmt::format("{}\n", fmt::join(advice.declaration, "\n")));
  }
  json.new_line().key("uses").begin_array();
  for (const Advice::HotUse& use : advice.uses) {
    json.new_line().begin_object();
    json.member("function", use.function);
    json.member("srcline", use.place);
    json.member("is_loop", use.is_loop);
    json.member("percent", JsonWriter::Fixed{use.percent, 2});
    write_lines_touched(json, use.lines);
    json.key("members").array(use.members).end_object();
  }
  json.end_array();
  json.new_line().key("reasons").array(advice.reasons);
  json.new_line().key("cautions").array(advice.cautions);
  json.end_object();
}

}  // namespace perfsift::annotate
