#include "arch/s390x/plugin.h"
#include "isa/stack_convention.h"

namespace perfsift::arch::s390x {

const isa::StackConvention& Plugin::stack_convention() const {
  static const isa::StackConvention convention{};
  return convention;
}

}  // namespace perfsift::arch::s390x
