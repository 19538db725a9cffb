#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "unwind/call_sites.h"

namespace perfsift::unwind {

class RuleCache;

// Finds the function that a chain of frame pointers passed over, where calls push their return addresses.
// `outer` is the byte before the chain's first return address. For one thread.
class SkippedCallers {
 public:
  struct Callee {
    const symbols::Symbol* function = nullptr;  // null unless the call is direct, and of no stub
    uint64_t distance = 0;                      // of its start from the return address, wrapping
  };

  explicit SkippedCallers(CallSites& calls);
  ~SkippedCallers();

  // The function that the call at `outer` leads to. find() gives nothing if it is null or holds the sample.
  Callee callee_at(CodePlace outer);
  // Empty unless the code proves that the callee is on the stack, above the sampled function.
  std::optional<Bridge> find(CodePlace sampled, CodePlace outer);

 private:
  // What a callee's code says of a sample in one other function.
  struct Verdict {
    enum class Kind : uint8_t { Unproven, OnStack, OnStackIfFrameless };

    Kind kind = Kind::Unproven;
    std::optional<ElfAddress> return_address;
  };

  Verdict judge(CodePlace start, const symbols::Symbol& callee, const symbols::Binary* sampled_binary,
                const symbols::Symbol* sampled);
  // Empty where there are no rules.
  std::optional<bool> has_frame(CodePlace place);

  CallSites& calls_;
  HashMap<CodePlace, Callee> callees_;
  HashMap<std::pair<const symbols::Symbol*, const symbols::Symbol*>, Verdict> verdicts_;
  HashMap<const isa::Arch*, std::unique_ptr<RuleCache>> rules_;
};

}  // namespace perfsift::unwind
