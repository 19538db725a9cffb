#pragma once

// What the kernel that runs this program says about itself. Each answer is empty if it says nothing.

#include <vector>

#include "symbols/binary_set.h"

namespace perfsift::symbols {

constexpr const char* running_kallsyms_path = "/proc/kallsyms";
bool is_running_kallsyms(const std::string& path);

RecordedHost running_host();
BuildId running_kernel_build_id();
BuildId running_module_build_id(std::string_view name);
// Of "vmlinux" or a module.
std::string running_btf_path(std::string_view name);
std::string running_btf(std::string_view name);
std::vector<uint8_t> running_vdso();
std::string running_compat_vdso();  // that of 32-bit processes

}  // namespace perfsift::symbols
