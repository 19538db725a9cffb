#pragma once

#include "advice/shape.h"

namespace perfsift::advice {

// The lines of a declaration that a compiler gives this layout.
std::vector<std::string> declaration_for(const Shape& shape, const Arrangement& layout);

// What to look for in the source before pasting it, which the debug information cannot show.
std::vector<std::string> cautions_for(const Shape& shape);

}  // namespace perfsift::advice
