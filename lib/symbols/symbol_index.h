#pragma once

#include <atomic>

#include "base/function_ref.h"
#include "elf/symbols.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

// The code symbols or the data symbols of some ELF tables, by address. Making it reads no names: they are
// read, and aliases decided, for the addresses that are looked up.
class SymbolIndex {
 public:
  enum class Content : uint8_t { Code, Data };
  // Where a symbol that states no size ends, given the latest that it can.
  using EndOfUnsized = FunctionRef<ElfAddress(ElfAddress start, ElfAddress limit)>;

  SymbolIndex(std::span<const elf::SymbolTable> tables, Content content);

  // The innermost symbol that holds `address`.
  std::optional<Symbol> find(ElfAddress address, EndOfUnsized end_of_unsized) const;
  std::vector<Symbol> all(EndOfUnsized end_of_unsized) const;
  // Empty if no symbol starts there.
  std::string_view ifunc_resolved_by(ElfAddress resolver) const;
  // See Binary::unit_of().
  std::string_view unit_of(ElfAddress start) const;
  // The first start of a symbol above `address`, or the highest address.
  ElfAddress next_start(ElfAddress address) const;

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Entry {
    ElfAddress start;
    uint32_t size;
    uint32_t number;  // counted through all the tables
  };
  // The entries with one start.
  struct Group {
    ElfAddress start;
    uint32_t size;  // the largest stated
    uint32_t first_entry;
    uint32_t enclosing;  // the nearest group whose stated size covers this start
  };

  void make_groups();
  std::span<const Entry> entries_of(size_t group) const;
  elf::Symbol read(const Entry& entry) const;
  elf::Symbol best_alias(size_t group) const;
  std::optional<Symbol> symbol_of(size_t group, EndOfUnsized end_of_unsized) const;

  std::span<const elf::SymbolTable> tables_;
  Content content_;
  std::vector<Entry> entries_;
  std::vector<Group> groups_;
  mutable std::vector<std::atomic<uint32_t>> best_entry_;  // per group: 1 + its index there, or 0
};

}  // namespace perfsift::symbols
