#include "report/options.h"

#include <utility>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace perfsift::report {
namespace {

// Sets `target` to the place of `word`, or of the start of a word, in `words`.
template <class Enum, class Target>
bool pick(std::string_view word, std::string_view words, Target& target, std::vector<std::string>& tried) {
  const std::vector<std::string_view> choices = split(words, ' ');
  for (size_t index = 0; index < choices.size(); ++index) {
    if (!tried.emplace_back(choices[index]).starts_with(word)) continue;
    target = static_cast<Enum>(index);
    return true;
  }
  return false;
}

}  // namespace

void GraphOptions::parse(std::string_view text) {
  bool has_threshold = false;
  for (const std::string_view word : split(text, ',')) {
    std::vector<std::string> tried;
    if (pick<Mode>(word, "none graph fractal flat folded", mode, tried) ||
        pick<Order>(word, "caller callee", order, tried) ||
        pick<Label>(word, "function address srcline", label, tried) ||
        pick<Value>(word, "percent period count", value, tried))
      continue;
    refuse_if_only_perf_has("-g word", word, "branch");
    if (word.find_first_not_of("0123456789.%") != std::string_view::npos)
      fail_unknown("-g word", word, tried);
    if (!std::exchange(has_threshold, true)) {
      threshold = parse_percent("-g", word);
    } else if (const auto limit = parse_integer<size_t>(word)) {
      print_limit = *limit != 0 ? *limit : SIZE_MAX;
    } else {
      fail("-g: the second number, '{}', is a count of chains and must be whole", word);
    }
  }
}

}  // namespace perfsift::report
