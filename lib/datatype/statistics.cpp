#include "datatype/statistics.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfsift::datatype {

Statistics::Statistics(const TypeCosts& costs) {
  for (size_t index = 0; index < verdict_count; ++index) {
    const Reason reason{static_cast<Verdict>(index), costs.samples_by_verdict()[index]};
    all += reason.samples;
    if (may_wait_for_data(reason.verdict)) on_data += reason.samples;
    if (could_be_typed(reason.verdict)) typable += reason.samples;
    if (reason.verdict == Verdict::Typed)
      typed = reason.samples;
    else if (reason.samples > 0)
      reasons.push_back(reason);
  }
  std::ranges::stable_sort(reasons, std::greater(), &Reason::samples);
}

std::vector<std::string> Statistics::lines() const {
  const auto share = [](uint64_t part, uint64_t whole) { return profile::percent_of({part}, {whole}); };
  std::vector<std::string> text = {
      fmt::format("Data types: {} of {} samples have a type ({:.2f}%)", typed, all, share(typed, all)),
      fmt::format("That is {:.2f}% of the {} that may wait for data outside the stack", share(typed, on_data),
                  on_data)};
  for (const auto& [verdict, samples] : reasons)
    text.push_back(fmt::format("{:7.2f}% {:9}  {:18}  {}", share(samples, all), samples,
                               name_of(verdict).label, name_of(verdict).reason));
  return text;
}

}  // namespace perfsift::datatype
