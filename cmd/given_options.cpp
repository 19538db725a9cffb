#include "given_options.h"

#include <algorithm>

namespace perfsift::cmd {

Option GivenOptions::on(Aspect aspect, Option option) {
  const std::vector<std::string_view> names = split(option.names, ',');
  const auto long_name =
      std::ranges::find_if(names, [](std::string_view name) { return name.starts_with("--"); });
  option.set = [this, aspect, set = std::move(option.set), is_negatable = option.is_negatable,
                name =
                    std::string(long_name != names.end() ? *long_name : names[0])](const std::string& typed) {
    set(typed);
    if (!is_negatable || typed != "0") note(aspect, name);
  };
  return option;
}

OptionGroup GivenOptions::on(Aspect aspect, OptionGroup group) {
  for (Option& option : group.options) option = on(aspect, std::move(option));
  return group;
}

void GivenOptions::refuse_unless_on(std::span<const Aspect> aspects, std::string_view output) const {
  for (const auto& [aspect, name] : given_)
    if (std::ranges::count(aspects, aspect) == 0) fail("{} does not apply to {}", name, output);
}

}  // namespace perfsift::cmd
