#include "command.h"

namespace perfsift::cmd {

Option flag(std::string names, std::string help, bool& target, bool value) {
  return {std::move(names), "", std::move(help), [&target, value](const std::string&) { target = value; }};
}

Option text(std::string names, std::string value, std::string help, std::string& target) {
  return {std::move(names), std::move(value), std::move(help),
          [&target](const std::string& typed) { target = typed; }};
}

Option accepted(std::string names, std::string value, std::string why) {
  return {std::move(names), std::move(value), std::move(why), [](const std::string&) {}};
}

}  // namespace perfsift::cmd
