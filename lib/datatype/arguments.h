#pragma once

#include "isa/effects.h"
#include "typeinfo/types.h"

namespace perfsift::datatype {

struct RegisterParameter {
  isa::Register holder = 0;  // none for a word on the stack
  const typeinfo::Type* type = nullptr;
};

// The parameters that surely arrive in general registers, or in a word each where all go on the stack. A
// record that is passed or returned by value may take any number of those, so the list ends before one.
std::vector<RegisterParameter> register_parameters(const typeinfo::Type& function, typeinfo::Types& types,
                                                   const isa::CallingConvention& convention);

}  // namespace perfsift::datatype
