#include "annotate/wording.h"

#include "base/format.h"

namespace perfsift::annotate {

double percent_of(profile::Cost part, profile::Cost whole, const Options& options) {
  return options.percent_by_samples ? profile::percent_of({part.samples}, {whole.samples})
                                    : profile::percent_of(part, whole);
}

void add_cost(Row& row, profile::Cost cost, const Wholes& wholes, size_t width, const Options& options) {
  if (cost == profile::Cost()) {
    row.add_blanks(width);
    return;
  }
  const double percent = percent_of(cost, options.percent_of_event ? wholes.event : wholes.local, options);
  std::string text;
  if (options.unit == CostUnit::Percent)
    append_fixed(text, percent, 2);
  else
    append_decimal(text, options.unit == CostUnit::Period ? cost.period : cost.samples);
  row.add_blanks(width - std::min(width, text.size())).add(text, style_of_percent(percent));
}

bool shows_text(const SourceFile& file, const Options& options) {
  return file.state() == SourceFile::State::Current || (file.is_stale() && options.stale_source);
}

std::string describe_stale(std::string_view path, const SourceFile& file, const Options& options) {
  return fmt::format("{} {}, so its text {}.", path,
                     file.state() == SourceFile::State::Newer ? "is newer than the binary"
                                                              : "differs from what was compiled",
                     options.stale_source ? "may not match" : "is left out (--stale-source shows it)");
}

}  // namespace perfsift::annotate
