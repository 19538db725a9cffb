#pragma once

// `perf record --kcore` keeps a copy of the code that the kernel and its modules had in memory, as an ELF
// core file at run-time addresses. The kernel patches its code as it starts and while it runs, so this
// differs from what its files hold.

#include "symbols/kernel_fit.h"
#include "symbols/kernel_memory.h"

namespace perfsift::symbols {

// Replaces the code in `kernel`, which ran `shift` bytes above the addresses that it has there. Addresses
// within instructions stay those of `kernel`, so that they still lead to its symbols.
void patch_kernel(KernelMemory& kernel, const elf::File& kcore, uint64_t shift);
// Likewise for a copy of a module's file.
void patch_module(KernelMemory& module, const elf::File& kcore, RuntimeAddress start);

// The code from `kcore` alone, where there is no other file. Each is empty if `kcore` lacks the code. A
// module's starts at address 0.
std::optional<KernelMemory> kernel_in_kcore(const elf::File& kcore, AddressOfName address_of);
std::optional<KernelMemory> module_in_kcore(const elf::File& kcore, RuntimeAddress start, uint64_t size);

}  // namespace perfsift::symbols
