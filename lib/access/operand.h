// How to get the address that an instruction accesses from a sample's registers.
#pragma once

#include <vector>

#include "base/address.h"
#include "datatype/flow_graph.h"
#include "perfdata/sample.h"

namespace perfsift::access {

// What a sample's registers are, next to the instruction that it names.
enum class Timing : uint8_t {
  Before,  // it faulted, and has not run
  After,   // it has run
  Skid,    // an interrupt came before it, and the instruction before is to blame
};

// The registers of one sample.
struct RegisterFile {
  // By perf's number.
  std::optional<uint64_t> operator[](unsigned number) const;

  uint64_t mask = 0;
  perfdata::Words values;
};

class Operand {
 public:
  // An operand that accesses nothing.
  Operand() = default;
  // The operand of the instruction to blame for a sample at `sampled`.
  Operand(const datatype::FlowGraph& graph, size_t sampled, Timing timing);

  // The accesses that surely run beside a sample at `sampled`, and whose addresses its registers give. Many
  // get none from samples of their own: a store does not wait, and a load may overwrite its base.
  static std::vector<Operand> nearby(const datatype::FlowGraph& graph, size_t sampled);

  // From the sampled instruction to its own, in bytes.
  int64_t distance() const { return distance_; }
  // Its size and direction; address() has the place. A load counts as a write too if a store to the same
  // place surely follows.
  const isa::MemoryAccess& access() const { return access_; }
  // A bit for each register that address() reads, by perf's number.
  uint64_t registers() const;
  // Empty if the instruction has overwritten a part of it, or the sample lacks one.
  std::optional<RuntimeAddress> address(RuntimeAddress sampled, const RegisterFile& registers) const;

 private:
  static constexpr uint8_t absent = UINT8_MAX;

  // The instructions from `first` to before `end`, which run between the sample and the access.
  struct Between {
    size_t first = 0;
    size_t end = 0;
    bool have_run = false;
  };

  void read(const datatype::FlowGraph& graph, size_t sampled, size_t own, Between between);
  bool read_address(const datatype::FlowGraph& graph, Between between);

  isa::MemoryAccess access_;
  int64_t constant_ = 0;  // in Space::Image, from the sampled instruction
  int32_t distance_ = 0;
  uint8_t base_ = absent;
  uint8_t index_ = absent;
  uint8_t address_bits_ = 64;
  bool has_address_ = false;
};

}  // namespace perfsift::access
