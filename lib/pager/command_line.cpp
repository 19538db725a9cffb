#include "pager/command_line.h"

#include <algorithm>
#include <utility>

#include "base/escape.h"

namespace perfsift::pager {
namespace {

std::string start_of_word(const CommandLine::Use& use) { return use.value ? use.option + "=" : use.option; }
std::string for_shell(const CommandLine::Use& use) {
  const std::string value = use.value.value_or("");
  return start_of_word(use) + (value.empty() ? "" : quoted_for_shell(value));
}

// Takes off `value` as much as fits into `width` columns once it is quoted, and at least one character.
std::string take_piece(std::string_view& value, size_t width) {
  size_t size = 0;
  for (size_t end = 1; end <= value.size(); ++end) {
    if (end < value.size() && (value[end] & 0xc0) == 0x80) continue;
    if (size > 0 && display_width(quoted_for_shell(value.substr(0, end))) > width) break;
    size = end;
  }
  return quoted_for_shell(std::exchange(value, value.substr(size)).substr(0, size));
}

}  // namespace

bool CommandLine::has(std::string_view option) const {
  return std::ranges::count(uses_, option, &Use::option) > 0;
}

std::string CommandLine::value_of(std::string_view option) const {
  const auto last = std::ranges::find(uses_.rbegin(), uses_.rend(), option, &Use::option);
  return last != uses_.rend() ? last->value.value_or("") : "";
}

CommandLine& CommandLine::add(std::string_view option, std::optional<std::string> value) {
  uses_.push_back({std::string(option), std::move(value)});
  return *this;
}

CommandLine& CommandLine::set(std::string_view option, std::optional<std::string> value) {
  return remove({option}).add(option, std::move(value));
}

CommandLine& CommandLine::set_flag(std::string_view option, bool is_on) {
  return is_on ? set(option) : remove({option});
}

CommandLine& CommandLine::remove(Names options) {
  std::erase_if(uses_, [&](const Use& use) { return std::ranges::count(options, use.option) > 0; });
  return *this;
}

bool CommandLine::remove_values(std::string_view option, std::string_view start) {
  return std::erase_if(uses_, [&](const Use& use) {
           return use.option == option && use.value.value_or("").starts_with(start);
         }) > 0;
}

CommandLine& CommandLine::copy(const CommandLine& other, Names options) {
  for (const Use& use : other.uses_)
    if (std::ranges::count(options, use.option) > 0) uses_.push_back(use);
  return *this;
}

CommandLine& CommandLine::copy_inputs(const CommandLine& other) {
  return copy(other, {"--input", "--symfs", "--vmlinux", "--kallsyms", "--buildid-dir", "--force", "--event",
                      "--comms", "--pid", "--tid", "--cpu", "--time"});
}

std::vector<std::string> CommandLine::words() const {
  std::vector<std::string> words;
  words.reserve(uses_.size());
  for (const Use& use : uses_) words.push_back(start_of_word(use) + use.value.value_or(""));
  return words;
}

std::vector<std::string> CommandLine::lines(size_t width) const {
  const size_t room = std::max<size_t>(width, 30) - 2;
  std::vector<std::string> lines = {"perfsift " + name_};
  for (const Use& use : uses_) {
    if (const std::string word = for_shell(use);
        display_width(lines.back()) + 1 + display_width(word) <= room) {
      lines.back() += " " + word;
      continue;
    }
    lines.back() += " \\";
    lines.push_back("  " + start_of_word(use));
    const std::string value = use.value.value_or("");
    for (std::string_view rest = value; !rest.empty();) {
      lines.back() += take_piece(rest, room - std::min(room, lines.back().size()));
      if (rest.empty()) break;
      lines.back() += '\\';
      lines.emplace_back();
    }
  }
  return lines;
}

std::string CommandLine::added_to(const CommandLine& other) const {
  std::string text;
  for (const Use& use : uses_)
    if (std::ranges::count(other.uses_, use) == 0) text += " " + for_shell(use);
  return text;
}

}  // namespace perfsift::pager
