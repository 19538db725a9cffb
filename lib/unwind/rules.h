#pragma once

#include <memory>

#include "base/hash.h"
#include "dwarf/call_frames.h"
#include "isa/stack_convention.h"
#include "unwind/unwinder.h"

namespace perfsift::unwind {

// dwarf::ValueRule in 8 bytes.
struct RegisterRule {
  enum class Kind : uint8_t {
    Unknown,
    RegisterPlus,       // `base` + offset
    CfaPlus,            // CFA + offset
    SavedAtCfa,         // in memory at CFA + offset
    SavedAtRegister,    // in memory at `base` + offset
    SavedAtExpression,  // `offset` is the number of an expression, here and below
    Expression,
  };
  Kind kind = Kind::Unknown;
  uint16_t base = 0;  // a DWARF register number
  int32_t offset = 0;

  static RegisterRule in_register(uint32_t number, int32_t offset = 0) {
    return {Kind::RegisterPlus, static_cast<uint16_t>(number), offset};
  }
  bool operator==(const RegisterRule&) const = default;
};

// How to step from one instruction to its caller. Nearly every stack needs only these four values.
struct Rule {
  enum class Kind : uint8_t {
    Described,    // by call-frame information
    SignalFrame,  // its "caller" was interrupted
    Outermost,
    SwitchesStacks,  // its rules hold only on the stack that it was called on
    Chained,         // there are no rules, so it assumes a frame pointer or a back chain
    AtEntry,         // the same, but if this instruction is next to run then its function has no frame yet
    NotCode,
  };
  RegisterRule cfa;
  RegisterRule return_address;
  RegisterRule stack_pointer;
  RegisterRule frame_pointer;
  Kind kind = Kind::Chained;
  bool may_end_call = true;       // false if the code shows that the next byte is no return address
  bool ends_system_call = false;  // see isa::SystemCallStub
  bool follows_frame_pointer_reset = false;  // only for a guess

  bool is_guess() const { return kind >= Kind::Chained; }
};

// The rules of all binaries, made once for each instruction. For one thread.
class RuleCache {
 public:
  explicit RuleCache(const isa::Arch& arch);

  // The reference lasts until the next call.
  const Rule& rule_at(CodePlace place) {
    const auto found = rules_.find(place);
    return found != rules_.end() ? found->second : add_rule(place);
  }
  // For the few rules that refer to a register other than those that a Rule tracks.
  RegisterRule register_at(CodePlace place, uint32_t number);
  std::span<const dwarf::Operation> expression(const RegisterRule& register_rule) const {
    return expressions_[register_rule.offset];
  }
  // `place` is the byte before a return address that no call precedes. Whether that address is one that the
  // creator of a fiber put on its new stack, for the first function to return to.
  bool precedes_fiber_exit(CodePlace place);
  // The name of the function that holds `place`, and of the one that a direct call which ends there leads to.
  // Each is empty if the code or its symbol is not at hand.
  struct Call {
    std::string_view caller;
    std::string_view callee;
  };
  Call call_at(CodePlace place);
  // For a function that has just been called.
  const Rule& entry_rule() const { return entry_rule_; }
  Rule rule_of(const isa::SignalReturn& signal) const;

 private:
  const Rule& add_rule(CodePlace place);
  Rule make_rule(CodePlace place);
  Rule rule_in_code(const symbols::Binary& binary, ElfAddress address);
  Rule compile(const dwarf::FrameRules& rules);
  RegisterRule compile(const dwarf::ValueRule& rule, uint32_t number);
  const isa::SignalReturn* signal_return_at(const symbols::Binary& binary, ElfAddress address) const;
  std::optional<dwarf::FrameRules> read_rules(const symbols::Binary& binary, ElfAddress address,
                                              std::span<const uint32_t> registers);
  RegisterRule on_stack(int32_t offset) const;

  const isa::StackConvention& convention_;
  uint16_t machine_;
  Rule entry_rule_;
  Rule chained_rule_;
  HashMap<CodePlace, Rule> rules_;
  HashMap<CodePlace, bool> fiber_exits_;
  HashMap<CodePlace, Call> calls_;
  HashMap<std::pair<CodePlace, uint32_t>, RegisterRule> other_registers_;
  HashMap<const symbols::Binary*, std::unique_ptr<dwarf::CallFrames>> call_frames_;
  std::vector<std::vector<dwarf::Operation>> expressions_;
};

}  // namespace perfsift::unwind
