#pragma once

// What an instruction does to general registers and memory, in terms that fit every architecture. It is
// enough to follow addresses through a function, and says nothing of other values.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "isa/instruction.h"

namespace perfsift::isa {

// A DWARF register number. Those from `most_registers` up are not followed.
using Register = uint8_t;
constexpr Register most_registers = 32;
constexpr Register scratch_register = most_registers;  // carries a value between an instruction's steps
constexpr Register no_register = UINT8_MAX;

// What a sum counts from.
enum class Space : uint8_t {
  Plain,
  Image,   // the constant is an ELF address, which the code gives relative to itself or the global pointer
  Thread,  // the thread pointer
  Cpu,     // the kernel's area for this CPU
  Task,    // the kernel's record of the running task
};

// base + index * factor * scale + constant. Any of the registers may be absent.
struct Sum {
  Register base = no_register;
  Register index = no_register;
  Register factor = no_register;
  Space space = Space::Plain;
  int32_t scale = 1;
  int64_t constant = 0;
};

struct MemoryAccess {
  Sum address;        // from the registers as they are before the instruction
  uint16_t size = 0;  // of one item; 0 if unknown
  bool reads = false;
  bool writes = false;
  bool is_float = false;    // it certainly moves floating-point numbers
  bool is_integer = false;  // it goes to or from a general register
  // The index register's low 32 bits count alone, with or without their sign.
  enum class Index : uint8_t { Whole, Unsigned32, Signed32 } index = Index::Whole;
  bool is_bookkeeping = false;  // a return address or a stack canary, wherever that is kept

  bool exists() const { return reads || writes; }
};

struct Step {
  enum class Kind : uint8_t {
    Compute,  // target = sum
    Narrow,   // the same in fewer bits than an address has
    Choose,   // target = sum.base or sum.index
    Mask,     // target = sum.base & sum.constant
    Load,     // target = the address-sized word that is sum.constant bytes into the access
    Store,    // that word = target
  };
  Kind kind = Kind::Compute;
  Register target = no_register;
  Sum sum;
};

struct Effects {
  MemoryAccess access;  // of several, the one that the instruction is for
  // Registers that get a value which no step describes. That happens after the steps. For a call these
  // are only the results: compiled code never reads a register that the callee may have spoilt.
  uint32_t clobbered = 0;
  Register callee = no_register;  // holds the target of an indirect call
  Register pushed = no_register;  // where arguments go on the stack: what is on top of it after the steps
  bool repeats = false;           // an interrupt can stop it part way, and then names it
  bool divides = false;           // or takes a root, which is slow even on data in the cache
  bool fuses = false;             // it retires together with a conditional jump that follows

  std::span<const Step> steps() const { return std::span(steps_).first(step_count_); }
  // A bit for each register that gets a new value.
  uint32_t written() const {
    uint32_t registers = clobbered;
    for (const Step& step : steps())
      if (step.kind != Step::Kind::Store && step.target < most_registers) registers |= 1U << step.target;
    return registers;
  }
  bool writes(unsigned number) const { return (written() >> number & 1) != 0; }
  void add(Step::Kind kind, Register target, Sum sum = {}) {
    if (target != no_register) steps_.at(step_count_++) = {kind, target, sum};
  }
  void clobber(Register target) {
    if (target < most_registers) clobbered |= 1U << target;
  }

 private:
  uint8_t step_count_ = 0;
  std::array<Step, 3> steps_;
};

struct CallingConvention {
  Register register_count = 0;  // effects name none above these
  Register result = no_register;
  // Those for integers and pointers, in order. If there are none, arguments are the words from the top of the
  // stack on, and a callee pops the address that a struct is returned at.
  std::span<const Register> arguments;
  int32_t cfa_at_entry = 0;  // the canonical frame address, less the stack pointer there
  // A program's thread-local variables start this far above the thread pointer, rounded up to their
  // alignment. With 0 they end at it.
  uint32_t thread_header_size = 0;
  // Code that is hardened against speculation makes an indirect call through a function with the prefix and
  // the suffix for the register that holds the target.
  std::string_view thunk_prefix;
  std::span<const std::string_view> thunk_suffixes;
  // Where the ABI fixes it in place of thread_header_size: the thread pointer, less the start of a program's
  // thread-local variables.
  std::optional<int32_t> thread_pointer_in_block;
  bool floats_skip_a_register = false;  // each leaves one of `arguments` unused
};

class Semantics {
 public:
  virtual ~Semantics() = default;

  // The effects of an instruction that decode() gave, with its own `bytes`. One that the plugin does not
  // know must clobber every register that it may write.
  virtual Effects of(const Instruction& instruction, Bytes bytes) const = 0;
  virtual const CallingConvention& calling_convention() const = 0;
};

}  // namespace perfsift::isa
