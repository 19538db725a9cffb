#pragma once

// Finds the kernel's code where there is no vmlinux, or where `perf record --kcore` kept it as it ran.

#include "symbols/locate.h"

namespace perfsift::symbols {

class Kallsyms;

// For a kernel that `list` names, at its addresses plus `shift`. This is slow: it unpacks the boot image.
Code find_kernel_code(const BinaryIdentity& kernel, const Search& search, const Kallsyms& list,
                      uint64_t shift);

// The code of `vmlinux` as it ran, `shift` bytes above its addresses.
Code find_patched_code(const std::shared_ptr<const elf::File>& vmlinux, const Search& search, uint64_t shift);

// Names and code from the boot image alone. Without names, there is a problem only if a file was refused.
Located locate_boot_image(const BinaryIdentity& kernel, const Search& search);

}  // namespace perfsift::symbols
