#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "profile/coverage.h"
#include "profile/filter_options.h"
#include "profile/session.h"
#include "profile/speller.h"

namespace perfsift::script {

// Which of its three addresses stands for an instruction in a file.
enum class AddressKind : uint8_t { Offset, Elf, Runtime };

struct Options {
  std::vector<std::string> fields;  // the -F arguments
  bool as_json = false;
  // By default offsets, but run-time addresses beside maps and branch stacks, whose readers need those.
  std::optional<AddressKind> addresses;
  bool call_chains = true;
  bool inline_frames = true;
  size_t max_stack = SIZE_MAX;
  bool nanoseconds = false;
  bool header = false;
  bool map_events = false;
  bool task_events = false;
  bool switch_events = false;
  bool lost_events = false;
  profile::FilterOptions filter;
  profile::Naming naming;
  profile::ProgressListener on_progress;
};

void write_header(const perfdata::Header& header, Output& output);

// Writes each sample of the session, which must be unread, in time order as it is read.
// Returns what makes the output incomplete: see profile::describe_gaps().
std::vector<std::string> write_script(profile::Session& session, const Options& options,
                                      const Workers& workers, Output& output);

}  // namespace perfsift::script
