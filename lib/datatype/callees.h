#pragma once

#include "datatype/statics.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

struct Callee {
  const Type* prototype = nullptr;
  bool is_clone = false;  // the compiler made it from the function of that prototype, with other parameters
  bool may_take_registers = false;  // though the ABI passes arguments on the stack
  bool returns = true;
  bool keeps_registers = false;
  bool finds_thread_local = false;  // it turns the address of a GOT entry into that of a variable
  isa::Register target_holder = isa::no_register;  // of a thunk that stands for an indirect call
};

// The symbol that holds the target of a direct call or jump; null if there is none.
const symbols::Symbol* target_symbol(const isa::Instruction& call, const symbols::Binary& binary);

// The name of what a direct call calls, without "@plt"; empty if it has none.
std::string_view callee_name(const isa::Instruction& call, const symbols::Binary& binary);

// Whether the function of this name leaves all registers as they were, as a tracer's hook at an entry does.
bool keeps_registers(std::string_view name);

// What a call instruction calls, by the description of the call site, or else of the function itself.
Callee find_callee(const isa::Instruction& call, const symbols::Binary& binary,
                   const typeinfo::Function& caller, typeinfo::Source& source);

}  // namespace perfsift::datatype
