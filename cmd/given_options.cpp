#include "given_options.h"

#include <algorithm>

namespace perfsift::cmd {

OutputForm OutputForm::with(Aspect aspect, bool is_there) && {
  if (is_there) aspects.push_back(aspect);
  return std::move(*this);
}

Option GivenOptions::on(Aspect aspect, Option option, Asks asks) {
  const std::string name(main_name_of(option));
  option.set = [=, this, set = std::move(option.set), is_negatable = option.is_negatable,
                can_be_undone = option.can_be_undone](const std::string& typed) {
    set(typed);
    const bool is_negation = is_negatable && typed == "0";
    const std::string as_typed = is_negation ? negation_of(name) : name;
    std::erase(given_, std::pair(aspect, name));  // the last use counts
    if (can_be_undone && typed == "0") return;
    if (asks != nullptr ? asks(typed) : !is_negation) note(aspect, as_typed);
    if (is_negation) note(Aspect::Omissions, as_typed);
  };
  return option;
}

OptionGroup GivenOptions::on(Aspect aspect, OptionGroup group) {
  for (Option& option : group.options) option = on(aspect, std::move(option));
  return group;
}

void GivenOptions::refuse_what_is_not_in(const OutputForm& form) const {
  for (const auto& [aspect, name] : given_)
    if (aspect != Aspect::Omissions && std::ranges::count(form.aspects, aspect) == 0)
      refuse_if_on(aspect, form.name);
}

void GivenOptions::refuse_if_on(Aspect aspect, std::string_view output) const {
  if (const std::string name = first_on(aspect); !name.empty()) fail("{} does not apply to {}", name, output);
}

std::string GivenOptions::first_on(Aspect aspect) const {
  const auto found = std::ranges::find(given_, aspect, &std::pair<Aspect, std::string>::first);
  return found != given_.end() ? found->second : "";
}

}  // namespace perfsift::cmd
