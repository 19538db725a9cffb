#pragma once

#include "base/hash.h"
#include "base/lazy.h"
#include "dwarf/reader.h"

namespace perfsift::dwarf {

// The variables with static storage and the records that some units describe. It holds the `addr` of
// entries, so any reader can use it: see reach_entry().
class Directory {
 public:
  enum class Depth : uint8_t { Namespaces, Functions };

  void add_unit(Dwarf_Die root, Depth depth);

  // These give null if there is none.
  const void* variable_at(ElfAddress start) const { return find(by_address_, start.value); }
  const void* variable_named(std::string_view linkage_name) const { return find(by_name_, linkage_name); }
  // The last one that starts at or before `offset` in the thread-local block, and where it starts.
  std::pair<const void*, uint64_t> thread_local_before(uint64_t offset) const;
  // Definitions, by their name without its scope.
  std::span<const void* const> records_named(std::string_view name) const;

 private:
  template <class Key>
  static const void* find(const HashMap<Key, const void*>& map, Key key) {
    const auto found = map.find(key);
    return found != map.end() ? found->second : nullptr;
  }
  void add_variable(Dwarf_Die variable, bool is_local);

  HashMap<uint64_t, const void*> by_address_;
  HashMap<std::string_view, const void*> by_name_;  // declarations too
  std::vector<std::pair<const void*, uint64_t>> thread_locals_;
  HashMap<std::string_view, std::vector<const void*>> records_;
  HashSet<const void*> units_;
};

// The directory of all units of a binary, made by the first thread that needs it.
class SharedDirectory {
 public:
  const Directory& get(Reader& reader) const;

 private:
  Lazy<Directory> directory_;
};

// Like Reader::entry_at(), and it opens the split units that the reader has not met yet.
std::optional<Dwarf_Die> reach_entry(Reader& reader, const void* addr);

}  // namespace perfsift::dwarf
