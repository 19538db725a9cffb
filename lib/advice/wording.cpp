#include "advice/wording.h"

#include <fmt/ranges.h>

namespace perfsift::advice {

std::string listed(std::span<const std::string> names) {
  constexpr size_t most_shown = 12;
  if (names.size() > most_shown)
    return fmt::format("{} and {} more", fmt::join(names.first(most_shown - 1), ", "),
                       names.size() - most_shown + 1);
  if (names.size() < 2) return names.empty() ? "" : names[0];
  return fmt::format("{} and {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

}  // namespace perfsift::advice
