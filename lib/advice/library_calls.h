#pragma once

#include "datatype/callee_access.h"

namespace perfsift::advice {

// What a call does to the data that it gets, where its name tells: strcmp reads a key, and a lock is written.
std::vector<datatype::CalleeAccess> accesses_of_library_calls(const disasm::Function& code);

// Whether the instruction at `index` calls strcmp, memcmp or the like.
bool calls_comparison(const disasm::Function& code, size_t index);

}  // namespace perfsift::advice
