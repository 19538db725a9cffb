#pragma once

// The numbers of the perf.data format. They are spelt out here because the host's headers may be
// older than the recording.
//
// A file is a header, a table of events, records, and a table of feature sections. A pipe is a short
// header and records alone, the first of which carry the events and features. Every record starts with
// a u32 type, u16 flags ("misc") and its u16 size.

#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace perfsift::perfdata {

enum class RecordType : uint32_t {
  Unknown = 0,
  Mmap = 1,
  Lost = 2,
  Comm = 3,
  Exit = 4,
  Throttle = 5,
  Unthrottle = 6,
  Fork = 7,
  Read = 8,
  Sample = 9,
  Mmap2 = 10,
  LostSamples = 13,
  Switch = 14,
  SwitchCpuWide = 15,
  Ksymbol = 17,
  Cgroup = 19,
  CallchainDeferred = 22,
  // From here on, perf writes them and not the kernel.
  Attr = 64,
  TracingData = 66,
  BuildId = 67,
  FinishedRound = 68,
  IdIndex = 69,
  Auxtrace = 71,
  StatConfig = 75,
  EventUpdate = 78,
  Feature = 80,
  Compressed = 81,
  FinishedInit = 82,
  Compressed2 = 83,
  SchedstatCpu = 85,
};
// "MMAP2", or "UNKNOWN".
std::string_view name_of(RecordType type);

constexpr size_t record_header_size = 8;

struct Record {
  RecordType type;
  uint16_t misc;
  Bytes body;  // after the header
};

// The caller has checked that the whole record is there.
inline Record record_at(const uint8_t* start, std::endian order) {
  return {RecordType{load<uint32_t>(start, order)},
          load<uint16_t>(start + 4, order),
          {start + record_header_size, load<uint16_t>(start + 6, order) - record_header_size}};
}

enum class CpuMode : uint8_t { Unknown, Kernel, User, Hypervisor, GuestKernel, GuestUser };
constexpr CpuMode mode_of(uint16_t misc) {
  return (misc & 7) <= static_cast<int>(CpuMode::GuestUser) ? CpuMode(misc & 7) : CpuMode::Unknown;
}

// The top bits of misc mean something else for each type.
namespace misc {
constexpr uint16_t mmap_data = 1 << 13;
constexpr uint16_t mmap_build_id = 1 << 14;
constexpr uint16_t comm_exec = 1 << 13;
constexpr uint16_t fork_synthesized = 1 << 13;
constexpr uint16_t switch_out = 1 << 13;
constexpr uint16_t switch_preempt = 1 << 14;
constexpr uint16_t build_id_size = 1 << 15;
constexpr uint16_t dropped_by_filter = 1 << 15;
}  // namespace misc

// The bits of an event's sample_type.
namespace field {
constexpr uint64_t ip = 1 << 0;
constexpr uint64_t tid = 1 << 1;
constexpr uint64_t time = 1 << 2;
constexpr uint64_t addr = 1 << 3;
constexpr uint64_t read = 1 << 4;
constexpr uint64_t callchain = 1 << 5;
constexpr uint64_t id = 1 << 6;
constexpr uint64_t cpu = 1 << 7;
constexpr uint64_t period = 1 << 8;
constexpr uint64_t stream_id = 1 << 9;
constexpr uint64_t raw = 1 << 10;
constexpr uint64_t branch_stack = 1 << 11;
constexpr uint64_t regs_user = 1 << 12;
constexpr uint64_t stack_user = 1 << 13;
constexpr uint64_t weight = 1 << 14;
constexpr uint64_t data_src = 1 << 15;
constexpr uint64_t identifier = 1 << 16;
constexpr uint64_t transaction = 1 << 17;
constexpr uint64_t regs_intr = 1 << 18;
constexpr uint64_t phys_addr = 1 << 19;
constexpr uint64_t cgroup = 1 << 21;
constexpr uint64_t data_page_size = 1 << 22;
constexpr uint64_t code_page_size = 1 << 23;
constexpr uint64_t weight_struct = 1 << 24;
// Those that come first in a sample.
constexpr uint64_t of_fixed_size = identifier | ip | tid | time | addr | id | stream_id | cpu | period;
}  // namespace field

// Call-chain entries from `lowest` up are no addresses: they say whose frames follow.
namespace marker {
constexpr uint64_t hypervisor = -uint64_t{32};
constexpr uint64_t kernel = -uint64_t{128};
constexpr uint64_t user = -uint64_t{512};
constexpr uint64_t user_deferred = -uint64_t{640};
constexpr uint64_t guest_kernel = -uint64_t{2176};
constexpr uint64_t guest_user = -uint64_t{2560};
constexpr uint64_t lowest = -uint64_t{4095};
}  // namespace marker

// A word of C bit-fields, which big-endian machines fill from the top.
class BitFields {
 public:
  BitFields() = default;
  BitFields(uint64_t word, std::endian order) : word_(word), from_top_(order == std::endian::big) {}

  uint64_t get(unsigned first, unsigned count = 1) const {
    return word_ >> (from_top_ ? 64 - first - count : first) & ((uint64_t{1} << count) - 1);
  }

 private:
  uint64_t word_ = 0;
  bool from_top_ = false;
};

}  // namespace perfsift::perfdata
