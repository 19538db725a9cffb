#pragma once

#include "pack/file_pass.h"

namespace perfsift::pack {

// What went into a pack and what did not.
struct Account {
  struct File {
    std::string_view role;
    std::string path;
    uint64_t size = 0;
  };

  // For people. `name` is the pack's.
  std::string text(std::string_view name) const;

  std::string recording;
  Lacks lacks;
  uint64_t size = 0;            // of the pack
  uint64_t recording_size = 0;  // like those of the files, before compression
  uint64_t samples = 0;
  std::vector<File> files;

  bool had_stack_copies = false;
  bool had_registers = false;
  bool had_traces = false;
  bool had_data_files = false;
  bool lacks_stray_callers = false;
  bool with_registers = false;
  bool with_source = false;
  std::string hostname;
  std::vector<std::string> command_line;
  std::vector<std::string> events_with_payloads;
};

}  // namespace perfsift::pack
