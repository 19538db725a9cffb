#pragma once

#include "datatype/statics.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

struct Callee {
  Pointee result{nullptr, Verdict::CallResult};
  bool returns = true;
  bool finds_thread_local = false;  // it turns the address of a GOT entry into that of a variable
};

// What a call instruction calls, by the DWARF of the call site, or else of the function itself.
Callee find_callee(const isa::Instruction& call, const symbols::Binary& binary,
                   const typeinfo::Function& caller, typeinfo::Source& source, Fields& fields);

// What the result register points at after a function with this result type.
Pointee pointee_of_result(const Type& result, Fields& fields);

}  // namespace perfsift::datatype
