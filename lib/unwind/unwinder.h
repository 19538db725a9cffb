#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/function_ref.h"
#include "base/hash.h"

namespace perfsift::isa {
struct Arch;
}
namespace perfsift::symbols {
class Binary;
}

namespace perfsift::unwind {

// A thread's user registers and the top of its stack, as a sample stores them.
struct Snapshot {
  std::endian byte_order = std::endian::native;
  uint64_t register_mask = 0;  // by perf's register numbers
  Bytes registers;             // a u64 for each bit of the mask
  Bytes stack;                 // from the stack pointer up; only the bytes that were really copied
};

struct CodePlace {
  const symbols::Binary* binary = nullptr;  // null where nothing is mapped
  FileOffset offset;

  bool operator==(const CodePlace&) const = default;
  friend size_t hash_value(const CodePlace& place) {
    return hash_mix(reinterpret_cast<uintptr_t>(place.binary), place.offset.value);
  }
};
using PlaceFinder = FunctionRef<CodePlace(RuntimeAddress)>;

enum class Ending : uint8_t {
  Complete,      // reached the first frame of its thread or fiber
  CopyTooShort,  // the next frame lies beyond the copied stack
  NoRules,       // neither rules nor a frame pointer lead on, as in a missing binary
  OtherStack,    // the last function may have switched stacks, so its caller is not in the copy
};

// How many entries at the start of a recorded chain a repair looks at.
constexpr size_t repaired_entries = 4;

// What takes the place of those entries, after the sampled address.
struct RepairedChain {
  enum class Kind : uint8_t {
    ReturnAddress,
    FunctionStart,  // the caller is known, but not which of its calls this is
    Lost,           // it stands for callers that were not recorded
  };
  struct Caller {
    RuntimeAddress address;
    Kind kind = Kind::ReturnAddress;
  };

  std::array<Caller, repaired_entries> callers = {};
  size_t size = 0;
  bool is_cut = false;  // the rest of the chain is no stack
};

// Caches a rule per address, so keep one for each thread.
class Unwinder {
 public:
  // `arch` has the capability of unwinding.
  explicit Unwinder(const isa::Arch& arch);
  Unwinder(Unwinder&&) noexcept;
  ~Unwinder();

  // Appends the user frames, innermost first. The first frame and one that a signal interrupted are
  // exact, as is the code that a signal handler or a fiber returns to; the others are the return address
  // minus one, which is inside the call. A stack with `most_frames` counts as complete.
  Ending unwind(const Snapshot& snapshot, PlaceFinder find, std::vector<RuntimeAddress>& frames,
                size_t most_frames = SIZE_MAX);

  // For frame-pointer chains where the link register was sampled too: the return address of the
  // innermost function, if its rules say that it is still in that register. Code without rules is judged
  // by `next_in_chain`, the chain's entry after `innermost`.
  std::optional<RuntimeAddress> caller_in_link_register(const Snapshot& snapshot, RuntimeAddress innermost,
                                                        PlaceFinder find,
                                                        std::optional<RuntimeAddress> next_in_chain = {});

  // Corrects the start of a chain that the kernel recorded, on an architecture whose recorded_chain is not
  // Frames. `chain` has the sampled address first, and at most `repaired_entries`.
  RepairedChain repair(std::span<const RuntimeAddress> chain, PlaceFinder find);

 private:
  class Walk;
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace perfsift::unwind
