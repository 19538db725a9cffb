#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "elf/file.h"

namespace perfsift::dwarf {

struct SourceLine {
  std::string_view file;  // the full path; empty when unknown
  uint32_t line = 0;
};

// One level of the source-level stack at an address.
struct SourceFrame {
  std::string_view function;  // the linkage name (mangled) if there is one, else the plain name
  SourceLine position;        // in that function: the line that runs, or the call of the next inner frame
};

// The DWARF of one binary, indexed per unit on first use. Safe to share between threads. The strings
// that it returns live as long as it does. Damaged DWARF gives no answer, not an exception.
class DebugInfo {
 public:
  // Opens a file that the DWARF refers to (dwz, .dwo, .dwp), or returns null. `id` is empty if unknown.
  using FileFinder = std::function<std::unique_ptr<elf::File>(const std::string& path, const BuildId& id)>;

  // Null if `file`, which must outlive the result, has no DWARF. A .dwp is sought beside `binary_path`.
  static std::unique_ptr<DebugInfo> open(const elf::File& file, const std::string& binary_path,
                                         FileFinder finder);
  ~DebugInfo();

  SourceLine line_at(ElfAddress address) const;
  // Innermost first; the last is the function that was not inlined. Empty when unknown.
  std::vector<SourceFrame> frames_at(ElfAddress address) const;
};

}  // namespace perfsift::dwarf
