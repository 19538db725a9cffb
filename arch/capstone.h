#pragma once

#include <capstone/capstone.h>

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::arch {

#if CS_NEXT_VERSION >= 6
constexpr cs_arch capstone_aarch64 = CS_ARCH_AARCH64;
constexpr cs_arch capstone_s390x = CS_ARCH_SYSTEMZ;
#else
constexpr cs_arch capstone_aarch64 = CS_ARCH_ARM64;
constexpr cs_arch capstone_s390x = CS_ARCH_SYSZ;
#endif

// A capstone disassembler, of version 4 or later. For one thread at a time.
class Capstone {
 public:
  // Throws Error if the library cannot be loaded.
  Capstone(cs_arch arch, cs_mode mode);
  Capstone(const Capstone&) = delete;
  ~Capstone();

  // Null if it does not know the instruction. The result lasts until the next call.
  const cs_insn* decode(Bytes code, ElfAddress address);

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace perfsift::arch
