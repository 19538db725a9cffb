#include "pager/questions.h"

#include "base/error.h"

namespace perfsift::pager {
namespace {

std::string exact_pattern(std::string_view text) {
  std::string pattern = "^";
  for (const char letter : text) {
    if (std::string_view("\\^$.*+?()[]{}|").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern + "$";
}

// Each measure has keys of its own.
CommandLine& remove_measure(CommandLine& command) {
  return command.remove(CommandLine::measures)
      .remove({"--mem-mode", "--branch-stack", "--sort", "--fields", "--hierarchy"});
}

}  // namespace

NamedCode NamedCode::function(const report::Report& report, profile::FrameId frame) {
  const profile::Profile& profile = report.profile();
  const profile::Location& location = profile[profile.frames[frame].location];
  const profile::FunctionUse use = function_of(profile.frames[frame], profile);
  if (!use.raw_name.empty()) {
    const std::string name =
        profile::Speller({.demangle = report.schema().plan.naming.demangle, .parameters = false})
            .function(use);
    return {name, exact_pattern(name)};
  }
  // To the stack filters, all of a binary's code without a name is one function.
  const std::string_view mark = mark_label(location);
  return {nameless_label(location), exact_pattern(mark.empty() ? binary_name(location) : mark)};
}

NamedCode NamedCode::binary(const report::Report& report, profile::FrameId frame) {
  return {"", exact_pattern(binary_path(report.profile()[report.profile().frames[frame].location]))};
}

CommandLine with_neighbours(CommandLine command, std::string_view option, const NamedCode& code) {
  if (code.name.empty()) fail("this row is a binary, and {} takes a function", option);
  // The option takes a list of names, in which file://PATH stands for the lines of a file.
  if (code.name.starts_with("file://") || code.name.find(",file://") != std::string::npos ||
      code.name.find(", file://") != std::string::npos)
    fail("{} cannot take this name", option);
  return command
      .remove({"--callers", "--callees", "--sort", "--fields", "--hierarchy", "--symbol-filter",
               "--binary-filter", "--call-graph", "--no-call-graph", "--inverted", "--no-children",
               "--branch-stack", "--time-quantum"})
      .add(option, code.name);
}

CommandLine with_stack_filter(CommandLine command, std::string_view option, const std::string& pattern) {
  if (pattern.empty()) return command.remove({option});
  const std::string before = option == "--focus" ? "" : command.value_of(option);
  return command.set(option, before.empty() ? pattern : before + "|" + pattern);
}

CommandLine with_sort_keys(CommandLine command, const std::string& keys) {
  command.remove({"--sort", "--fields", "--callers", "--callees", "--depth"});
  if (keys.find("time") == std::string::npos) command.remove({"--time-quantum"});
  return keys.empty() ? command : command.add("--sort", keys);
}

CommandLine with_next_measure(CommandLine command) {
  const std::string_view next = command.has("--off-cpu") ? "--wall"
                                : command.has("--wall")  ? ""
                                                         : "--off-cpu";
  remove_measure(command);
  return next.empty() ? command : command.add(next);
}

CommandLine with_stall(CommandLine command, uint64_t tid, const std::string& times) {
  if (!command.has("--off-cpu") && !command.has("--wall") && !command.has("--critical-path"))
    remove_measure(command).add("--wall");
  command.remove_values("--where", "tid=");
  return command.set("--tid", std::to_string(tid)).set("--time", times);
}

CommandLine timeline_of(const CommandLine& command) {
  return CommandLine("report").copy_inputs(command).add("--timeline");
}

}  // namespace perfsift::pager
