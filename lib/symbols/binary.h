#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/address.h"
#include "base/build_id.h"
#include "base/id.h"

namespace perfsift::elf {
class File;
}
namespace perfsift::isa {
class Arch;
}
namespace perfsift::dwarf {
class DebugInfo;
}

namespace perfsift::symbols {

class Btf;
class Search;

using BinaryId = Id<class Binary>;

// Each kind says what a FileOffset into it means.
enum class BinaryKind : uint8_t {
  File,    // from the start of the file
  Vdso,    // from the start of the image
  Jit,     // the run-time address itself; names come from perf-PID.map
  Kernel,  // from `anchor`, wrapping below it
  Module,  // from the module's load address
  Bpf,     // from the start of one function that the kernel generated; `path` is its name
  Memory,  // from the start of a map with no code: [heap], [stack], anonymous data
};

// What a recording says about a binary.
struct BinaryIdentity {
  BinaryKind kind = BinaryKind::File;
  std::string path;             // as recorded; "[kernel.kallsyms]" for Kernel, "/tmp/perf-PID.map" for Jit
  BuildId build_id;             // empty if the recording has none
  int32_t pid = -1;             // the first process seen to map it, whose root may hold the file
  RuntimeAddress load_address;  // Kernel: the address of `anchor`. Module, Bpf: the start
  uint64_t size = 0;            // Kernel: from `anchor` to the end of its map, or 0. Module, Bpf
  std::string anchor;           // Kernel: "_text" or "_stext"
};

enum class SymbolKind : uint8_t {
  Function,
  PltStub,
  Recovered,  // bounds from .eh_frame; named by its ELF address, 0x00000000000005c0
  Data,
};

struct Symbol {
  ElfAddress start;
  uint64_t size = 0;
  std::string_view raw_name;  // before demangling
  SymbolKind kind = SymbolKind::Function;

  ElfAddress end() const { return start + size; }
  bool holds(ElfAddress address) const { return address - start < size; }
};

// Why a binary gives no names, and what the user can do about it.
struct Problem {
  enum class Kind : uint8_t { Missing, Stale, Unreadable };
  Kind kind;
  std::string message;  // one line that names the file
};

// One piece of code of a recording. Nothing is opened before it is needed. Safe to share between
// threads, and no method throws for a missing or damaged file.
class Binary {
 public:
  Binary(BinaryIdentity identity, const Search& search);
  ~Binary();

  const BinaryIdentity& identity() const;
  // As the dso column shows it: "libc.so.6", "[kernel.kallsyms]", "[fat]", "[JIT] tid 42".
  const std::string& short_name() const;

  // The recorded one, or else that of the file that gives the names. Empty if there is neither.
  BuildId build_id() const;

  // Empty when the file is not at hand or the offset is in no segment.
  std::optional<ElfAddress> elf_address(FileOffset offset) const;
  // The code or data symbol that holds `address`. The pointer lives as long as the binary.
  const Symbol* symbol_at(ElfAddress address) const;
  // Every code symbol in address order, recovered ones too. These are copies of what symbol_at() gives.
  std::span<const Symbol> functions() const;

  // Does ahead of time, on a spare thread, the reading that symbol_at() would otherwise wait for.
  void preload(const std::stop_token& stop) const;

  // The file with the code and its layout; null if none is at hand.
  // For a kernel this may unpack its boot image, which names alone never need.
  const elf::File* image() const;
  // For a kernel that has names, the cause and the cure. Otherwise empty: see problem().
  std::string_view why_no_image() const;
  // It is a file, and no library.
  bool is_program() const;
  // The separate debug file; null if there is none.
  const elf::File* debug_file() const;
  const dwarf::DebugInfo* debug_info() const;
  // Null unless it is a kernel or a module that has BTF.
  const Btf* btf() const;
  // The plugin for image(); null if there is none.
  const isa::Arch* arch() const;

  // Whether anything above but preload() has made it look for its files.
  bool is_loaded() const;
  const std::optional<Problem>& problem() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfsift::symbols
