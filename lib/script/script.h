#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "query/plan.h"
#include "script/shown_time.h"

namespace perfsift::script {

// Which of its three addresses stands for an instruction in a file.
enum class AddressKind : uint8_t { Offset, Elf, Runtime };

struct Options {
  std::vector<std::string> fields;  // the -F arguments
  bool as_json = false;
  // By default offsets. But readers of maps and branch stacks need run-time addresses, and an offset means
  // nothing without a binary or a symbol beside it.
  std::optional<AddressKind> addresses;
  bool call_chains = true;

  bool nanoseconds = false;
  TimeOrigin time_origin = TimeOrigin::Boot;
  bool kernel_path = false;  // the files that have the kernel's code, in place of its recorded names
  // If there are any, each event's samples go to its own, and are left out where that is null.
  std::vector<Output*> event_outputs;
  bool header = false;
  bool full_header = false;
  bool map_events = false;
  bool task_events = false;
  bool switch_events = false;
  bool lost_events = false;
};

void write_header(const perfdata::Header& header, bool in_full, Output& output);

// Writes each sample of the one input in time order, as it is read. Of `plan`, what the user chose applies.
// Returns what makes the output incomplete: see profile::describe_gaps().
std::vector<std::string> write_script(query::Inputs& inputs, const query::Plan& plan, const Options& options,
                                      const Workers& workers, Output& output);

}  // namespace perfsift::script
