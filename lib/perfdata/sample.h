#pragma once

#include <compare>
#include <optional>

#include "base/address.h"
#include "base/function_ref.h"
#include "perfdata/event.h"

namespace perfsift::perfdata {

// A record's place in the order of all records: by time, and by place in the file among equal times.
struct Moment {
  uint64_t time = 0;
  uint64_t sequence = 0;

  auto operator<=>(const Moment&) const = default;
  static constexpr Moment never() { return {UINT64_MAX, UINT64_MAX}; }
};

// perf record --off-cpu sums up the short waits, and adds them after the end with made-up times from here on.
constexpr uint64_t appended_time = UINT64_MAX << 32;

// A sample that has been found but not decoded.
struct SampleRef {
  Moment moment;
  EventId event;
  EventId sampler;  // the event that wrote the record: under leader sampling, the leader
  uint64_t period = 0;
  const uint8_t* record = nullptr;
};

// Who and when: all samples say it, and the other records do at their end.
struct Stamp {
  EventId event;
  uint16_t misc = 0;
  int32_t pid = -1;
  int32_t tid = -1;
  int32_t cpu = -1;
  uint64_t time = 0;
};

// An array of u64 in the recording's byte order.
class Words {
 public:
  Words() = default;
  Words(Bytes bytes, std::endian order) : bytes_(bytes), order_(order) {}

  size_t size() const { return bytes_.size() / 8; }
  uint64_t operator[](size_t index) const { return load<uint64_t>(&bytes_[index * 8], order_); }
  Bytes bytes() const { return bytes_; }
  std::endian order() const { return order_; }

 private:
  Bytes bytes_;
  std::endian order_ = std::endian::native;
};

struct Branch {
  RuntimeAddress from;
  RuntimeAddress to;
  BitFields flags;

  bool mispredicted() const { return flags.get(0) != 0; }
  bool predicted() const { return flags.get(1) != 0; }
  bool in_transaction() const { return flags.get(2) != 0; }
  bool aborted() const { return flags.get(3) != 0; }
  uint16_t cycles() const { return static_cast<uint16_t>(flags.get(4, 16)); }
  std::string_view type_name() const;
  std::string_view speculation_name() const;
};

struct Registers {
  uint64_t abi = 0;  // 0 when there are none, 1 for 32 bits, 2 for 64
  Words values;      // one for each bit of the event's mask
  Bytes vectors;     // the values of the SIMD registers
};

// What a pack has for a register that it leaves out. A zero would pass for an index, and give a wrong
// address.
constexpr uint64_t withheld_register = 0xdead'dead'dead'dead;

// The register with perf's `number`, if `values`, which were sampled by `mask`, have it.
std::optional<uint64_t> register_value(const Words& values, uint64_t mask, unsigned number);

// Why the unwinding of a stack copy ended. Packs store the numbers.
enum class StackEnd : uint8_t { Complete, NoRules, UnreadableStack, CopyTooShort, NoUnwinder, OtherStack };

// What a pack has in place of a stack copy: see docs/pack.md.
struct UnwoundStack {
  static constexpr std::string_view magic = "UNWOUND1";

  Words frames;
  StackEnd end = StackEnd::Complete;
};

// A decoded sample. Fields that its event lacks keep their defaults, so reuse one only within an event.
struct Sample : Stamp {
  // `of` is the sampler, whose fields of fixed size the record is known to hold. False if it is shorter than
  // the other fields.
  bool decode(const SampleRef& ref, const Event& of, std::endian order) {
    const uint8_t* body = ref.record + record_header_size;
    const auto read = [&]<class T>(uint8_t offset, T& member, size_t skip = 0) {
      if (offset != SampleLayout::absent) member = load<T>(body + offset + skip, order);
    };
    event = ref.event;
    period = ref.period;
    misc = load<uint16_t>(ref.record + 4, order);
    read(of.layout.ip, ip.value);
    read(of.layout.tid, pid);
    read(of.layout.tid, tid, 4);
    read(of.layout.time, time);
    read(of.layout.addr, data_address.value);
    read(of.layout.cpu, cpu);
    return !of.has(~field::of_fixed_size) || decode_rest(ref.record, of, order);
  }
  bool decode_rest(const uint8_t* record, const Event& of, std::endian order);

  CpuMode mode() const { return mode_of(misc); }
  size_t branch_count() const { return branch_words.size() / 3; }
  // The newest is first.
  Branch branch(size_t index) const;

  RuntimeAddress ip;
  RuntimeAddress data_address;
  uint64_t period = 0;
  Words counters;
  Words callchain;
  Bytes raw;
  Words branch_words;
  Registers user_registers;
  Registers interrupt_registers;
  Bytes stack;  // the part of the copy that is valid
  std::optional<UnwoundStack> unwound;
  uint64_t weight = 0;
  uint16_t instruction_latency = 0;
  uint16_t retire_latency = 0;
  uint64_t data_source = 0;
  uint64_t physical_address = 0;
  uint64_t cgroup = 0;
  uint64_t data_page_size = 0;
  uint64_t code_page_size = 0;
  Bytes undecoded;  // what follows those fields, such as a hardware trace
};

// The values that a sample or a READ record has in the event's read_format. Throws Error if they are cut
// short.
Words read_counters(ByteReader& reader, const Event& event);
// Gives the id and value of each counter in those, if they have ids.
void for_each_counter(const Words& words, const Event& event,
                      FunctionRef<void(uint64_t id, uint64_t value)> visit);

}  // namespace perfsift::perfdata
