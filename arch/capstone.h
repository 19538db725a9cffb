#pragma once

#include <capstone/capstone.h>

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::arch {

// A capstone 4 or 5 disassembler. For one thread at a time.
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
