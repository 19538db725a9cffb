#pragma once

#include <map>

#include "symbols/binary_set.h"
#include "unwind/unwinder.h"

namespace perfsift::test {

struct Unwound {
  std::vector<uint64_t> frames;
  unwind::Ending ending = unwind::Ending::NoRules;

  bool operator==(const Unwound&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Unwound& unwound);

// The maps of a real or made-up process, and an unwinder for it.
class Process {
 public:
  explicit Process(uint16_t machine);

  const symbols::Binary& map(const symbols::BinaryIdentity& identity, uint64_t start, uint64_t size,
                             uint64_t offset);
  unwind::CodePlace find(RuntimeAddress address) const;

  // `registers` are by perf's names.
  Unwound unwind(const std::map<std::string, uint64_t>& registers, std::span<const uint64_t> stack);
  std::optional<RuntimeAddress> caller_in_link_register(const std::map<std::string, uint64_t>& registers,
                                                        uint64_t innermost, uint64_t next_in_chain);

 private:
  struct Mapping {
    uint64_t start;
    uint64_t size;
    unwind::CodePlace place;
  };

  unwind::Snapshot snapshot(const std::map<std::string, uint64_t>& registers,
                            std::span<const uint64_t> stack);

  const isa::Arch& arch_;
  symbols::BinarySet binaries_;
  unwind::Unwinder unwinder_;
  std::vector<Mapping> mappings_;
  std::vector<uint64_t> stored_registers_;
  std::vector<uint64_t> stored_stack_;
};

}  // namespace perfsift::test
