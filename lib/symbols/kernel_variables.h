#pragma once

#include "symbols/binary.h"

namespace perfsift::symbols {

// The kernel's recorded map ends before its .bss, or even before its .data. This gives the offset into
// `kernel` of an address past that end, if one of its variables is there.
std::optional<FileOffset> find_kernel_variable(const Binary& kernel, RuntimeAddress address);

}  // namespace perfsift::symbols
