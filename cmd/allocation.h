#pragma once

namespace perfsift::cmd {

// Page faults are the program's largest cost in the kernel. This and its operator new keep them few.
void tune_allocator();

}  // namespace perfsift::cmd
