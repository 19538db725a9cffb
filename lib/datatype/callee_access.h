#pragma once

#include "datatype/origins.h"

namespace perfsift::datatype {

// What a function of the C library is known to do with its arguments.
enum class Routine : uint8_t {
  Other,
  String,   // it runs over bytes from each pointer on
  Memory,   // the same, for as many bytes as its third argument says, of any type
  Release,  // what it touches is no longer the caller's
};
Routine routine_named(std::string_view name);

// An access that a function makes, on behalf of the call at an index of its caller.
struct CalleeAccess {
  size_t call = 0;
  Routine routine = Routine::Other;
  Origin origin;
  isa::MemoryAccess how;
};

class Values;
struct Value;
struct FieldRef;

// Where it lands, if the call had these arguments.
FieldRef locate_callee_access(const CalleeAccess& access, std::span<const Value> arguments, Values& values);

// Where an instruction lands that does the work of memcpy or memset itself. `first` is for its first item.
FieldRef locate_repeated(Value start, Value length, FieldRef first, Values& values);

}  // namespace perfsift::datatype
