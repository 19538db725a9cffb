#pragma once

#include "base/hash.h"
#include "unwind/unwinder.h"

namespace perfsift::symbols {
struct Symbol;
}

namespace perfsift::unwind {

// Null if there is no symbol.
const symbols::Symbol* function_at(CodePlace place);

// A frame between two recorded ones.
struct Bridge {
  uint64_t distance = 0;  // from the outer return address, wrapping
  // Otherwise it is the start of a function that has several such calls.
  bool is_return_address = false;
};

// What the direct calls in the code say of a stack. `outer` is the last byte of a call, and `inner` is
// anywhere in a function. For one thread.
class CallSites {
 public:
  // Whether that call is of that function.
  bool leads_to(CodePlace outer, CodePlace inner);
  // Whether it is known to be of another function, which has no tail call of that one.
  bool leads_elsewhere(CodePlace outer, CodePlace inner);
  // The function that it is of, if that in turn calls the inner one.
  std::optional<Bridge> bridge(CodePlace outer, CodePlace inner);

 private:
  struct Call {
    ElfAddress end;
    const symbols::Symbol* callee = nullptr;
    bool is_tail_call = false;
  };

  // The span lasts until the next call.
  std::span<const Call> calls_in(const symbols::Binary& binary, const symbols::Symbol& function);
  const symbols::Symbol* callee_at(CodePlace place);

  HashMap<const symbols::Symbol*, std::vector<Call>> calls_;
};

}  // namespace perfsift::unwind
