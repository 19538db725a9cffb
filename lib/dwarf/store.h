#pragma once

#include <array>
#include <map>
#include <mutex>

#include "dwarf/functions.h"
#include "dwarf/handle.h"
#include "dwarf/line_table.h"
#include "dwarf/reader.h"
#include "dwarf/scope_names.h"
#include "dwarf/split_files.h"

namespace perfsift::dwarf {

// A compile unit, and what has been read of it so far.
class Unit {
 public:
  // Of the functions that have been asked for, by the `addr` of their entries.
  struct Names {
    std::mutex mutex;
    std::map<const void*, FunctionName> by_entry;
    std::deque<std::string> qualified;
    ScopeNames scopes;
  };
  struct Parts {
    Lazy<LineTable> lines;
    Lazy<std::optional<SplitUnit>> split;
    Lazy<FunctionIndex> functions;
    Lazy<HashSet<std::string_view>> defined_functions;
    mutable Names names;
  };

  explicit Unit(uint64_t root_offset) : offset(root_offset) {}

  // Made on first use, because most of a library's thousands of units are never read.
  const Parts& parts() const {
    return *parts_.get([] { return std::make_unique<Parts>(); });
  }

  uint64_t offset;  // of its root entry in .debug_info

 private:
  Lazy<std::unique_ptr<Parts>> parts_;
};

// The libdw handles that one Reader borrows.
struct HandleSet {
  std::optional<Handle> supplement;  // dwz's shared file
  Handle main;
  std::map<const SplitUnit*, Handle> split;
  std::map<const Dwarf*, const SplitUnit*> split_units;
};

// Everything that threads share of one binary's DWARF. Each part is made on first use.
class Store {
 public:
  Store(const elf::File& file, std::string binary_path, DebugInfo::FileFinder finder);

  const elf::File& file() const { return file_; }
  // The executable sections. Linkers move what they discard to 0, 1 or -1, which lie outside them.
  const RangeMap& code() const { return code_; }

  const Unit* unit_at(ElfAddress address) const;
  const std::vector<const Unit*>& all_units() const;
  const LineTable& lines(const Unit& unit) const;
  const FunctionIndex& functions(const Unit& unit) const;
  const InlineTree& inlines(const Unit& unit, const Function& function) const;
  const FunctionName& name_of(const Unit& unit, const InlineTree::Scope& scope) const;
  // The linkage names of the functions at the top level that are not mere declarations.
  const HashSet<std::string_view>& defined_functions(const Unit& unit) const;
  const HashSet<std::string_view>& functions_defined_in_c() const;
  // Null if the unit is not split or its file is not at hand.
  const SplitUnit* split_unit(const Unit& unit, const Reader& reader) const;

  std::unique_ptr<HandleSet> borrow(Reader::Needs needs) const;
  void give_back(Reader::Needs needs, std::unique_ptr<HandleSet> handles) const;

 private:
  struct UnitMap {
    std::vector<const Unit*> units;  // in file order
    RangeMap ranges;
  };

  const Unit& unit_with_offset(uint64_t offset) const;
  FunctionName read_name(const Unit& unit, const void* addr) const;
  SourceLine read_declaration(const Unit& unit, Dwarf_Die root, Dwarf_Die function,
                              const Reader& reader) const;
  const UnitMap& listed_units() const;
  const UnitMap& unlisted_units() const;

  const elf::File& file_;
  DebugInfo::FileFinder finder_;
  SplitFiles split_files_;
  RangeMap code_;
  Lazy<std::unique_ptr<elf::File>> supplement_;
  Lazy<UnitMap> listed_;    // in .debug_aranges
  Lazy<UnitMap> unlisted_;  // the others, which cost a visit each
  Lazy<std::vector<const Unit*>> all_units_;
  Lazy<HashSet<std::string_view>> defined_in_c_;

  mutable std::atomic<bool> reads_entries_ = false;  // more of them than the roots of units
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, Unit> units_;
  mutable std::array<std::vector<std::unique_ptr<HandleSet>>, 2> idle_handles_;  // by Needs
};

}  // namespace perfsift::dwarf
