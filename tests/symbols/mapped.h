#pragma once

#include "support/made_recording.h"
#include "support/scripted.h"

namespace perfsift::test {

// For made-up recordings of real files.
class Mapped : public Scripted {
 public:
  static constexpr uint64_t base = MadeRecording::base;

  // Builds a program whose function `name` starts 16 KiB of code. It is at the same place in each.
  void build(const std::string& file, const std::string& name, const std::string& flags = "") const;
  // The map of a file's code as the kernel records it without build ids, and with offset 0 at `base`.
  MadeRecording::Map map_of(const std::string& file) const;
  // Its bytes.
  std::string build_id_of(const std::string& file) const;
  // Maps it, and takes a sample in it.
  void run_in(int32_t pid, const MadeRecording::Map& map);

  void save() const { write("perf.data", made.as_file()); }
  // Of perf.data: the function of each sample, and what `report` says on stderr.
  Lines functions(const std::string& options = "") const;
  std::string warnings(const std::string& options = "") const {
    return attempt("perfsift report --no-children -g none " + options).err;
  }

  MadeRecording made;
};

}  // namespace perfsift::test
