#pragma once

#include <span>
#include <string>
#include <vector>

#include "perfdata/event.h"

namespace perfsift::script {

// In the order of a line.
enum class Field : uint8_t {
  Comm,
  Pid,
  Tid,
  Cpu,
  Misc,
  TimeOfDay,
  Time,
  Period,
  Event,
  Trace,
  Addr,
  DataSource,
  Weight,
  InstructionLatency,
  RetireLatency,
  Cgroup,
  Ip,
  Sym,
  SymOff,
  Dso,
  DsoOff,
  BuildId,
  SrcLine,
  InterruptRegisters,
  UserRegisters,
  BranchStack,
  BranchStackSym,
  BranchStackOff,
  PhysAddr,
  DataPageSize,
  CodePageSize,
};

struct FieldInfo {
  std::string_view name;
  std::string_view help;
  uint64_t sample_fields = 0;  // of which an event must have one
  std::string_view record_option;
};
// By Field.
std::span<const FieldInfo> field_infos();

class Fields {
 public:
  Fields() = default;
  constexpr Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) set(field);
  }

  bool has(Field field) const { return (bits_ >> static_cast<unsigned>(field) & 1) != 0; }
  bool has_any(Fields others) const { return (bits_ & others.bits_) != 0; }
  bool empty() const { return bits_ == 0; }
  constexpr void set(Field field, bool on = true) {
    const uint32_t bit = 1U << static_cast<unsigned>(field);
    bits_ = on ? bits_ | bit : bits_ & ~bit;
  }
  void add(Fields others) { bits_ |= others.bits_; }
  bool operator==(const Fields&) const = default;

 private:
  uint32_t bits_ = 0;
};

// Throws Error for an -F argument that no recording could satisfy, and OnlyPerfHas for a field of perf's.
void check_fields(const std::string& argument);

// The fields of each event, after the -F arguments: "[TYPE:]a,b" or "[TYPE:]+a,-b". `extra` adds to the
// defaults. Throws Error for an unknown field, or for one that was asked for and that no event recorded.
std::vector<Fields> choose_fields(std::span<const std::string> arguments,
                                  std::span<const perfdata::Event> events, bool shows_call_chains,
                                  Fields extra, std::string_view input_name);

}  // namespace perfsift::script
