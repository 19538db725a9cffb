#pragma once

#include <map>
#include <mutex>

#include "base/lazy.h"
#include "disasm/function.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

// Finds all the callers of a function, where the binary proves that there are no others. Safe to share
// between threads.
class CallIndex {
 public:
  struct Call {
    ElfAddress target;
    ElfAddress address;  // of the call, or of a jump that stands for one
    disasm::Extent caller;
  };

  explicit CallIndex(const symbols::Binary& binary) : binary_(binary) {}

  // `unit` has the only code that can name the function, and is empty if all code can. The result is empty if
  // the function is exported, its address is taken, or there is too much code to search.
  std::span<const Call> all_calls_of(ElfAddress entry, std::span<const typeinfo::AddressRange> unit) const;

 private:
  struct Scope {
    std::vector<Call> calls;  // in order of target
    std::vector<ElfAddress> taken;
  };

  Scope search(std::span<const typeinfo::AddressRange> ranges) const;
  bool is_in_data(ElfAddress address) const;

  const symbols::Binary& binary_;
  mutable std::mutex mutex_;
  mutable std::map<ElfAddress, Lazy<Scope>> scopes_;  // by their first address
};

}  // namespace perfsift::datatype
