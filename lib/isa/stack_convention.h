#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::isa {

// A register that perf can sample.
struct SampledRegister {
  std::string_view name;                 // as `perf script` prints it; empty for an unused number
  std::optional<uint32_t> dwarf_number;  // none if DWARF has none, or if the kernel's value is unreliable
};

// How code without call-frame rules links its frames.
enum class FrameChain : uint8_t {
  RecordOnTop,     // the caller's frame pointer and the return address end the frame
  RecordAnywhere,  // the same pair, anywhere in the frame: it does not tell the caller's stack pointer
  BackChain,       // the stack pointer points at the caller's, whose frame holds the saved registers
};

// What the kernel puts after the sampled address in a recorded chain, whatever state the function is in.
enum class RecordedChain : uint8_t {
  Frames,  // the return addresses in the chain of frames
  // The link register, and then the return addresses in the frames from the caller's on. That one's slot is
  // stale until the function has saved the link register.
  LinkThenFrames,
  // In user code, the link register in place of the return address in the frame pointer's record.
  LinkForFirstFrame,
};

// The code that a signal handler returns to, and where the kernel saved the interrupted registers,
// in bytes above that code's stack pointer.
struct SignalReturn {
  std::string_view code;
  int32_t program_counter_at = 0;
  int32_t stack_pointer_at = 0;
  int32_t frame_pointer_at = 0;
  int32_t link_register_at = 0;
};

// The function in the vDSO that all system calls go through. It has the same frame in every kernel, with the
// caller's frame pointer on top of the stack, so it can be left without that vDSO's rules.
struct SystemCallStub {
  std::string_view call;  // the instruction that calls it; empty if there is no such function
  int32_t frame_size = 0;
};

// What the unwinder must know of an architecture. Stacks grow down.
struct StackConvention {
  std::span<const SampledRegister> registers;  // by perf's register number, its bit in a sample's mask
  uint8_t word_size = 8;                       // on the stack; a sampled register always takes 8 bytes

  // DWARF numbers.
  uint32_t program_counter = 0;
  uint32_t stack_pointer = 0;
  uint32_t frame_pointer = 0;
  std::optional<uint32_t> link_register;  // none where a call pushes its return address

  int32_t cfa_above_stack_pointer = 0;  // the canonical frame address, less the caller's stack pointer
  FrameChain chain = FrameChain::RecordOnTop;
  int32_t chain_return_address_at = -8;  // from the CFA, or from the end of a frame record
  int32_t frame_pointer_below_end = 16;  // how far below the end of a frame record the frame pointer points
  // The compiler's option that links the frames. Empty if the ABI demands it of all code.
  std::string_view chain_option = "-fno-omit-frame-pointer";
  RecordedChain recorded_chain = RecordedChain::Frames;
  std::span<const SignalReturn> signal_returns;

  // Whether `code`, the bytes up to some address, may end in a call instruction.
  bool (*ends_in_call)(Bytes code) = nullptr;
  // If that is a direct call, how far its target is from its end. Null where there is a link register.
  std::optional<int32_t> (*direct_call_distance)(Bytes code) = nullptr;

  // The instructions that zero the frame pointer, which is how the ABI marks a thread's first frame.
  std::span<const std::string_view> frame_pointer_resets;

  // Where return addresses can be signed: the widths that user addresses may have, likeliest first.
  // A recording does not say which one its kernel used.
  std::span<const unsigned> address_widths;

  // perf's number for the register that holds a system call's first argument for as long as the call lasts.
  std::optional<unsigned> system_call_argument;
  SystemCallStub system_call_stub;

  std::string_view register_name(unsigned perf_number) const {
    const bool known = perf_number < registers.size() && !registers[perf_number].name.empty();
    return known ? registers[perf_number].name : "unknown";
  }

  // A user-space return address without its pointer authentication code.
  RuntimeAddress without_signature(RuntimeAddress address) const {
    return address_widths.empty() ? address : low_bits(address, address_widths.front());
  }
  static RuntimeAddress low_bits(RuntimeAddress address, unsigned width) {
    return RuntimeAddress(address.value & ((uint64_t{1} << width) - 1));
  }
};

}  // namespace perfsift::isa
