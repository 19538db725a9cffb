#pragma once

#include <fmt/format.h>

#include "fixture.h"

namespace perfsift::symbols {

// Works with the kernels that tests/programs/kernel/make.py makes.
class MadeKernel : public SymbolsFixture {
 public:
  static constexpr uint64_t text = 0xffffffff89400000;

  // In `command`, `make` is that script.
  void make(const std::string& command) const {
    run("make() { python3 -S $PROGRAMS/kernel/make.py \"$@\"; }; " + command);
  }
  // Leaves its boot image as vmlinuz.
  void make_kernel() const { make("make kernel && gzip <payload | make bzimage >vmlinuz"); }

  BinaryIdentity kernel{.kind = BinaryKind::Kernel,
                        .path = "[kernel.kallsyms]",
                        .build_id = made_up_build_id(),
                        .load_address = RuntimeAddress(text),
                        .anchor = "_text"};
};

}  // namespace perfsift::symbols
