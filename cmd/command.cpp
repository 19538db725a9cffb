#include "command.h"

namespace perfsift::cmd {

std::string_view main_name_of(const Option& option) {
  const std::vector<std::string_view> names = split(option.names, ',');
  const auto long_name =
      std::ranges::find_if(names, [](std::string_view name) { return name.starts_with("--"); });
  return long_name != names.end() ? *long_name : names[0];
}

std::string negation_of(std::string_view long_name) { return "--no-" + std::string(long_name.substr(2)); }

Option flag(std::string names, std::string help, bool& target, bool value) {
  return {.names = std::move(names),
          .help = std::move(help),
          .set = [&target, value,
                  usual = target](const std::string& typed) { target = typed != "0" ? value : usual; },
          .can_be_undone = true};
}

Option text(std::string names, std::string value, std::string help, std::string& target) {
  return {std::move(names), std::move(value), std::move(help),
          [&target](const std::string& typed) { target = typed; }};
}

Option accepted(std::string names, std::string value, std::string why) {
  return {std::move(names), std::move(value), std::move(why), [](const std::string&) {}};
}

Option of_perf(const std::string& names) {
  return {names, "[VALUE]", "",
          [names](const std::string&) { throw OnlyPerfHas("option", split(names, ',').back()); }};
}

}  // namespace perfsift::cmd
