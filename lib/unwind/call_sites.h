#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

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
// anywhere in a function. Threads may share it.
class CallSites {
 public:
  // A call, or a jump that may leave its function.
  struct Exit {
    ElfAddress end;
    ElfAddress target;
    bool is_direct = false;
    bool is_jump = false;
    bool may_be_to_stub = false;
  };

  // Whether that call is of that function.
  bool leads_to(CodePlace outer, CodePlace inner);
  // Whether it is known to be of another function, which has no tail call of that one.
  bool leads_elsewhere(CodePlace outer, CodePlace inner);
  // The function that it is of, if that in turn calls the inner one.
  std::optional<Bridge> bridge(CodePlace outer, CodePlace inner);

  // In address order. The span lasts as long as this object.
  std::span<const Exit> exits_of(const symbols::Binary& binary, const symbols::Symbol& function);
  // Whether `exit`, which is in `binary`, goes to that function or to a stub with its name.
  static bool enters(const symbols::Binary& binary, const Exit& exit, const symbols::Binary* callees_binary,
                     const symbols::Symbol* callee);

 private:
  const Exit* direct_call_at(CodePlace place);
  const symbols::Symbol* callee_at(CodePlace place);

  std::mutex mutex_;
  HashMap<const symbols::Symbol*, std::vector<Exit>> exits_;
};

}  // namespace perfsift::unwind
