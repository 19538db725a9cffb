#include "noted_options.h"

namespace perfsift::cmd {

Manual noting_options(Manual manual, std::string_view positional, pager::CommandLine& command) {
  command = pager::CommandLine(manual.name);
  for (OptionGroup& group : manual.groups) {
    for (Option& option : group.options) {
      const std::string name(option.names.starts_with('-') ? main_name_of(option) : positional);
      if (name == "--tui" || name == "--stdio") continue;
      option.set = [&command, name, plain = option](const std::string& typed) {
        plain.set(typed);
        if (plain.is_negatable && typed == "0") {
          command.add(negation_of(name));
        } else if (plain.can_be_undone && typed == "0") {
          command.remove({name});
        } else if (plain.value.empty() || (plain.value.starts_with('[') && typed.empty())) {
          command.add(name);
        } else {
          command.add(name, typed);
        }
      };
    }
  }
  return manual;
}

}  // namespace perfsift::cmd
