#pragma once

// Data that compilers put within a function's symbol.

#include "base/bytes.h"

namespace perfsift::arch::ppc64le {

// The bytes of the traceback table that starts with the zero word at the start of `code`; 4 if none does.
size_t traceback_size(Bytes code);

// The bytes of the table of a switch at `offset`, just after its jump; 0 if there is none.
size_t jump_table_size(Bytes function, size_t offset);

}  // namespace perfsift::arch::ppc64le
