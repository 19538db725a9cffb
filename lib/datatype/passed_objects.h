#pragma once

#include "datatype/evidence.h"

namespace perfsift::datatype {

// The structs on the stack of a function whose locals are not described, as in BTF. Each is known by the
// prototype of a call that gets its address.
class PassedObjects {
 public:
  // The pass must have settled. Returns whether there are any.
  bool collect(const FlowGraph& graph, const Evidence& evidence, const Values& values, Fields& fields);
  // The one that holds a stack address, seen from there.
  std::optional<View> at(Value address) const;

 private:
  struct Object {
    Value start;
    const Type* type = nullptr;
    bool is_shared = false;  // the compiler reuses its room for another type
  };

  void add(const Object& object, Fields& fields);

  std::vector<Object> objects_;  // the largest first
};

}  // namespace perfsift::datatype
