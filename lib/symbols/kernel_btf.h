#pragma once

#include "symbols/binary.h"
#include "symbols/btf.h"

namespace perfsift::symbols {

// The BTF of a kernel or a module: from its image, or else from the running kernel if that is the same.
// Null if there is none.
std::unique_ptr<Btf> find_kernel_btf(const Binary& binary, const Search& search);

}  // namespace perfsift::symbols
