#include "annotate/advice_view.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace perfsift::annotate {
namespace {

using advice::Advice;

constexpr size_t prose_width = 100;

void render_points(std::string_view title, std::span<const std::string> points, RowSink sink) {
  if (points.empty()) return;
  sink(Row());
  sink(Row(title, Style::Heading));
  for (const std::string& point : points) {
    std::string_view mark = "- ";
    for (const std::string& line : wrap(point, prose_width)) sink(Row(std::exchange(mark, "  ")).add(line));
  }
}

void render_uses(const Advice& advice, RowSink sink) {
  if (advice.uses.empty()) return;
  const bool changes = advice.verdict == Advice::Verdict::Reorder;
  sink(Row());
  sink(Row(changes ? "    Share   Lines now    Then  Use" : "    Share       Lines  Use", Style::Heading));
  for (const Advice::HotUse& use : advice.uses) {
    Row row(fmt::format("{:8.1f}%{:12.2f}", use.percent, use.lines.before));
    if (changes) row.add(fmt::format("{:8.2f}", use.lines.after));
    row.add(use.is_loop ? "  loop in " : "  ").add(use.function, Style::Name);
    if (!use.place.empty()) row.add(fmt::format(" ({})", use.place), Style::Faint);
    sink(row.add(fmt::format(": {}", fmt::join(use.members, ", "))));
  }
}

}  // namespace

void render_advice(const Advice& advice, RowSink sink) {
  sink(Row());
  for (const std::string& line : wrap("Advice: " + advice.summary, prose_width))
    sink(Row(line, Style::Heading));
  if (!advice.declaration.empty()) {
    sink(Row());
    if (!advice.place.empty()) sink(Row("// " + advice.place, Style::Faint));
    for (const std::string& line : advice.declaration) sink(Row(line, Style::Source));
  }
  render_uses(advice, sink);
  render_points("Reasons", advice.reasons, sink);
  render_points("Before you paste it", advice.cautions, sink);
}

}  // namespace perfsift::annotate
