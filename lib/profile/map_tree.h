#pragma once

#include <memory>

#include "symbols/binary.h"

namespace perfsift::profile {

struct Mapping {
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;                        // of `start`
  const symbols::Binary* binary = nullptr;  // null to unmap the range
  uint64_t time = 0;                        // when a file was mapped
  bool is_injected = false;                 // JIT code that `perf inject --jit` put in a file
  bool is_executable = false;
  bool is_writable = false;  // of anonymous code
  // Anonymous memory may hold a file's code or its .bss. `file` is then a mapping of that file, and its
  // offsets run on through this one.
  enum class Relation : uint8_t {
    Replaced,   // it took the place of the file's code, for all that is known to hold something else
    Moved,      // the file's code was moved into it
    Neighbour,  // it adjoins the file's map, so the file's segments say whether it belongs
  };
  Relation relation = Relation::Replaced;
  std::shared_ptr<const Mapping> file;
  // Of data that every process which maps it sees and changes.
  struct Shared {
    uint64_t object = 0;    // see shared_owner(); 0 for private memory
    RuntimeAddress origin;  // where the object's first byte would be

    bool operator==(const Shared&) const = default;
  };
  Shared shared;

  FileOffset offset_of(RuntimeAddress address) const { return offset + (address - start); }
  Mapping part(RuntimeAddress from, RuntimeAddress until) const {
    Mapping piece = *this;
    piece.start = from;
    piece.end = until;
    piece.offset = offset_of(from);
    return piece;
  }
};

// Mappings that do not overlap. Copies share all that they have in common, so a fork or a snapshot costs
// nothing however many there are. It is a binary trie by start address, and so never deeper than 64.
class MapTree {
 public:
  // These are null if there is none, and valid while any copy still has that mapping.
  const Mapping* find(RuntimeAddress address) const;
  const Mapping* first_ending_after(RuntimeAddress address) const;
  const Mapping* last_starting_by(RuntimeAddress address) const;

  // Older mappings keep only their parts outside this one.
  void replace(const Mapping& mapping);

  bool operator==(const MapTree&) const = default;

 private:
  struct Node;
  std::shared_ptr<const Node> root_;
};

}  // namespace perfsift::profile
