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
struct Arch;
struct Context;
}  // namespace perfsift::isa
namespace perfsift::dwarf {
class DebugInfo;
}

namespace perfsift::symbols {

class Btf;
class FileHost;
class GoTable;
class JitDump;
class JitHistory;
class Search;
class SourceMap;

using BinaryId = Id<class Binary>;

// Each kind says what a FileOffset into it means.
enum class BinaryKind : uint8_t {
  File,     // from the start of the file
  Vdso,     // from the start of the image
  Jit,      // the run-time address itself; names come from perf-PID.map
  JitDump,  // from the start of jit-PID.dump, which has a copy of each function
  Kernel,   // from `anchor`, wrapping below it
  Module,   // from the module's load address
  Bpf,      // from the start of one function that the kernel generated; `path` is its name
  Memory,   // from the start of a map with no code: [heap], [stack], anonymous data
};

// That of the kernel's own word size. The one for 32-bit processes is "[vdso32]".
constexpr std::string_view native_vdso_path = "[vdso]";

// A file as a map record without a build id names it.
struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;       // 0 if unknown
  uint32_t generation = 0;  // it tells apart the files that had one inode number in turn; 0 if unknown

  static uint64_t device_of(uint64_t major, uint64_t minor) { return major << 32 | minor; }
  bool is_known() const { return inode != 0; }
  bool has_inode_of(const FileId& other) const {
    return inode == other.inode &&
           (generation == other.generation || generation == 0 || other.generation == 0);
  }
  bool is_same_as(const FileId& other) const { return device == other.device && has_inode_of(other); }
};

// The part of a file that was mapped as code.
struct CodeMap {
  FileOffset offset;
  uint64_t size = 0;  // 0 if none was
};

// What a recording says about a binary.
struct BinaryIdentity {
  BinaryKind kind = BinaryKind::File;
  std::string path;             // as recorded; "[kernel.kallsyms]" for Kernel, "/tmp/perf-PID.map" for Jit
  BuildId build_id;             // that of the map record. Kernel, Module: or else the header's
  int32_t pid = -1;             // the first process seen to map it, whose root may hold the file
  RuntimeAddress load_address;  // Kernel: the address of `anchor`. Module, Bpf: the start
  uint64_t size = 0;            // Kernel: from `anchor` to the end of its map, or 0. Module, Bpf
  std::string anchor;           // Kernel: "_text" or "_stext"
  FileId file;                  // File, JitDump
  std::string archive;          // File: the zip file that it is stored in, whose path starts `path`
  CodeMap code_map;             // File, Jit: the first
  // File: of its first map. Jit, JitDump: when the process began. 0 if before the recording.
  uint64_t time = 0;
  uint16_t machine = 0;  // Vdso: the EM_* of a 32-bit process, if known
};

// Which of the lines of a JIT map that hold an address are meant, counted back from the last of them.
struct JitLines {
  uint16_t oldest = 0;
  uint16_t newest = 0;

  // From and to Location::jit_lines.
  static JitLines unpack(uint32_t both) {
    return {static_cast<uint16_t>(both >> 16), static_cast<uint16_t>(both)};
  }
  uint32_t pack() const { return uint32_t{oldest} << 16 | newest; }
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
  const Symbol* symbol_at(ElfAddress address, JitLines lines = {}) const;
  // Every code symbol in address order, recovered ones too. These are copies of what symbol_at() gives.
  std::span<const Symbol> functions() const;

  // The source file, mostly without its folder, that the symbol table lists the static function at `start`
  // under; empty if there is none.
  std::string_view unit_of(ElfAddress start) const;

  // Whether it has a JIT map with a line for `address`.
  bool lists_jit_code(RuntimeAddress address) const;
  // Null unless it has a JIT map in which addresses were reused.
  const JitHistory* jit_history() const;
  // Null unless it is a JIT dump that could be read.
  const JitDump* jit_dump() const;
  // For a binary that was first seen in a map of data.
  void note_code_map(const CodeMap& map);
  // Whether any process has mapped it as code in the records so far.
  bool was_mapped_as_code() const;

  // Does ahead of time, on a spare thread, the reading that symbol_at() would otherwise wait for.
  void preload(const std::stop_token& stop) const;

  // The file with the code and its layout; null if none is at hand, though a debug file may give names.
  // For a kernel this may unpack its boot image, which names alone never need.
  const elf::File* image() const;
  // For a kernel that has names, the cause and the cure. Otherwise empty: see problem().
  std::string_view why_no_image() const;
  // Whether it is a file, and not a library.
  bool is_program() const;
  // The separate debug file; null if there is none.
  const elf::File* debug_file() const;
  const dwarf::DebugInfo* debug_info() const;
  // Null unless it is a kernel or a module that has BTF.
  const Btf* btf() const;
  // Null unless it has Go code.
  const GoTable* go_table() const;
  // Null if it has no lines.
  const SourceMap* source_map() const;
  // The plugin for image(); null if there is none.
  const isa::Arch* arch() const;
  // What that plugin is told of the binary when it reads its code.
  const isa::Context& code_context() const;

  // Where its files are, and so its source too.
  const FileHost& file_host() const;

  // Whether it has been asked for a name, an address or a file.
  bool is_loaded() const;
  const std::optional<Problem>& problem() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether two recordings' binaries have one path and the same contents.
bool is_same_code(const Binary& one, const Binary& other);

}  // namespace perfsift::symbols
