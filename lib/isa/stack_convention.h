#pragma once

namespace perfsift::isa {

// What the unwinder must know of an architecture.
struct StackConvention {};

}  // namespace perfsift::isa
