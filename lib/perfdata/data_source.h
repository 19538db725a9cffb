#pragma once

#include <cstdint>
#include <string>

namespace perfsift::perfdata {

// Where a sampled memory access was served, in the words that perf's users know.
class DataSource {
 public:
  explicit DataSource(uint64_t bits) : bits_(bits) {}

  bool is_load() const { return field(1, 1) != 0; }
  bool is_store() const { return field(2, 1) != 0; }
  bool is_atomic() const { return field(24, 2) == 2; }
  // Whether the hardware said what other caches answered.
  bool has_snoop() const { return (field(20, 4) | field(38, 2)) != 0; }
  // Another CPU had changed the line. Arm's PMU says only that the line came from one.
  bool hit_modified_line() const { return field(23, 1) != 0 || field(39, 1) != 0; }

  std::string operation() const;
  std::string level() const;
  std::string snoop() const;
  std::string tlb() const;
  std::string locked() const;
  std::string blocked() const;
  // All of the above, as `script` prints them.
  std::string describe() const;

 private:
  uint64_t field(unsigned first, unsigned count) const { return bits_ >> first & ((1U << count) - 1); }

  uint64_t bits_;
};

}  // namespace perfsift::perfdata
