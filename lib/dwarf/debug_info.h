#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "elf/file.h"

namespace perfsift::dwarf {

class Store;

struct SourceLine {
  std::string_view file;  // the full path; empty when unknown
  uint32_t line = 0;      // 0 for code that the compiler ties to no line

  bool operator==(const SourceLine&) const = default;
};

// One level of the source-level stack at an address.
struct SourceFrame {
  // The linkage name (mangled) if there is one. Else the plain name, which in C++ has its scopes and
  // parameters.
  std::string_view function;
  SourceLine position;  // in that function: the line that runs, or the call of the next inner frame
  // Where the function starts in its source. The line may be known without the file.
  SourceLine declaration = {};
};

// Code that has one line and one stack of inlined calls.
struct SourceSpan {
  ElfAddress start;
  ElfAddress end;
  SourceFrame innermost;
  Bytes file_md5;             // of the innermost file; empty if the DWARF has none
  uint32_t inline_depth = 0;  // 0 for code that was not inlined
};

bool has_dwarf(const elf::File& file);

// The DWARF of one binary, indexed per unit on first use. Safe to share between threads. The strings
// that it returns live as long as it does. Damaged DWARF gives no answer, not an exception.
class DebugInfo {
 public:
  // Opens a file that the DWARF refers to (dwz, .dwo, .dwp), or returns null. `id` is empty if unknown.
  // Several threads may call it at once.
  using FileFinder = std::function<std::unique_ptr<elf::File>(const std::string& path, const BuildId& id)>;

  // Null if `file`, which must outlive the result, has no DWARF. A .dwp is sought beside `binary_path`.
  static std::unique_ptr<DebugInfo> open(const elf::File& file, const std::string& binary_path,
                                         FileFinder finder);
  explicit DebugInfo(std::unique_ptr<Store> store);
  ~DebugInfo();

  SourceLine line_at(ElfAddress address) const;
  // Innermost first; the last is the function that was not inlined. Empty when unknown. Code that has
  // lines but no function, such as assembly, gives one frame without a name.
  std::vector<SourceFrame> frames_at(ElfAddress address) const;
  // The parts of one function's code, from `start` up to `end`, that have a line; in address order.
  std::vector<SourceSpan> spans_in(ElfAddress start, ElfAddress end) const;

  // Whether the unit with the code at `address` defines a function of that linkage name, even if the compiler
  // or the linker dropped its code.
  bool unit_defines(ElfAddress address, std::string_view name) const;
  // The same for all units in C, which it reads the first time.
  bool some_c_unit_defines(std::string_view name) const;

 private:
  friend class Reader;

  std::unique_ptr<Store> store_;
};

}  // namespace perfsift::dwarf
