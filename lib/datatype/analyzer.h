#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/function_ref.h"
#include "datatype/access.h"
#include "datatype/callee_access.h"
#include "disasm/references.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

class Fields;

// Tells which data the instructions of a function use. Safe to share between threads. It keeps what it
// reads of each binary, so the binaries must outlive it.
class Analyzer {
 public:
  Analyzer();
  ~Analyzer();

  // For the instructions with these indexes.
  std::vector<Access> analyze(const FlowGraph& graph, std::span<const size_t> instructions) const;
  // For accesses that the function's callees make.
  std::vector<Access> analyze_callees(const FlowGraph& graph, std::span<const CalleeAccess> accesses) const;
  // For an access that is known to land `offset` bytes into a global variable, whatever code makes it.
  Access analyze_variable(const symbols::Binary& binary, const symbols::Symbol& variable, uint64_t offset,
                          const isa::MemoryAccess& how) const;
  bool has_types(const symbols::Binary& binary) const;
  const disasm::References& references(const symbols::Binary& binary) const;
  // For each instruction, its field_label() if it touches data that could have a type, and else nothing.
  std::vector<std::string> notes(const disasm::Function& code, bool shortens) const;
  // Calls `use` with the type that an access had.
  void with_type(const TypeHandle& handle, FunctionRef<void(const typeinfo::Type&, Fields&)> use) const;

 private:
  struct Shared;
  struct ThreadState;

  std::vector<Access> ask_all_callers(const Shared& shared, ElfAddress entry,
                                      std::span<const typeinfo::AddressRange> unit,
                                      std::vector<CalleeAccess> questions) const;
  Shared& shared_for(const symbols::Binary& binary) const;
  std::unique_ptr<ThreadState> borrow(Shared& shared, ElfAddress near) const;
  void give_back(Shared& shared, std::unique_ptr<ThreadState> state) const;

  mutable std::mutex mutex_;
  mutable std::map<const symbols::Binary*, std::unique_ptr<Shared>> binaries_;
};

}  // namespace perfsift::datatype
