#pragma once

#include "isa/arch.h"

namespace perfsift::arch::x86_32 {

const isa::Arch& plugin();

}  // namespace perfsift::arch::x86_32
