#pragma once

#include <variant>

#include "advice/shape.h"
#include "datatype/fields.h"

namespace perfsift::advice {

// Why a type cannot get another order.
struct Obstacle {
  bool is_of_library = false;
  std::string reason;
};

std::variant<Shape, Obstacle> read_shape(const typeinfo::Type& type, datatype::Fields& fields);

}  // namespace perfsift::advice
