#pragma once

#include <optional>

#include "base/address.h"

namespace perfsift::elf {
class File;
}

namespace perfsift::isa {

// What is known of the binary around some code. A plugin gives fewer targets without it, and no wrong ones.
struct Context {
  const elf::File* image = nullptr;
  std::optional<ElfAddress> global_pointer;  // see Linkage::global_pointer()
};

}  // namespace perfsift::isa
