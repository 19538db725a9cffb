#pragma once

#include "datatype/values.h"

namespace perfsift::datatype {

// C++ reaches a virtual base in three steps: it loads an object's pointer to its virtual table, loads a
// distance from before that table, and adds the distance to the object's address. This follows them through
// one function.
class VirtualBases {
 public:
  VirtualBases(Fields& fields, Values& values) : fields_(fields), values_(values) {}

  // The word at `address`, which is at `field`, became `result`.
  void note_load(Value address, const FieldRef& field, ValueNumber result);
  // Empty unless one of the two is such a distance.
  std::optional<Value> sum(Value a, Value b, ValueNumber result);

 private:
  struct Table {
    Value object;
    FieldRef pointer;
  };
  struct Distance {
    Value object;
    const Type* base;  // null if it is not known
  };

  Fields& fields_;
  Values& values_;
  HashMap<ValueNumber, Table> tables_;
  HashMap<ValueNumber, Distance> distances_;
};

}  // namespace perfsift::datatype
