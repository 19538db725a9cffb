// What the keys of a report ask next. Each changes the view's command line, and the next view is that
// command's answer. So the pager can show nothing that a command cannot print.
#pragma once

#include <functional>
#include <memory>

#include "pager/command_line.h"
#include "report/text.h"
#include "report/timeline.h"

namespace perfsift::pager {

// What a command line of `perfsift report` gives: a report, or with --timeline that.
struct Answer {
  const profile::Profile* profile = nullptr;
  const report::Report* report = nullptr;
  const report::Timeline* timeline = nullptr;
  report::TextOptions text;
  std::shared_ptr<const void> owner;  // of those, unless they outlive the pager
};
// Throws Error as the command would.
using Asker = std::function<Answer(const CommandLine&)>;

// The function or the binary that a line is about.
struct NamedCode {
  static NamedCode function(const report::Report& report, profile::FrameId frame);
  static NamedCode binary(const report::Report& report, profile::FrameId frame);

  std::string name;     // for --callers; empty for a binary
  std::string pattern;  // for the stack filters
};

// `option` is --callers or --callees. Throws Error for a binary.
CommandLine with_neighbours(CommandLine command, std::string_view option, const NamedCode& code);
// --ignore and --hide add to what they have. --focus takes one thing, so the new one replaces it.
CommandLine with_stack_filter(CommandLine command, std::string_view option, const std::string& pattern);
// No keys stand for the default ones.
CommandLine with_sort_keys(CommandLine command, const std::string& keys);
// From the samples to --off-cpu, to --wall, and back.
CommandLine with_next_measure(CommandLine command);
CommandLine with_stall(CommandLine command, uint64_t tid, const std::string& times);
CommandLine timeline_of(const CommandLine& command);

}  // namespace perfsift::pager
