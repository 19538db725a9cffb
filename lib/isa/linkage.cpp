#include "isa/linkage.h"

#include <algorithm>

namespace perfsift::isa {

void set_stub_sizes(std::span<PltStub> stubs, ElfAddress end, uint32_t limit) {
  for (size_t index = 0; index < stubs.size(); ++index) {
    const ElfAddress next = index + 1 < stubs.size() ? stubs[index + 1].start : end;
    stubs[index].size = static_cast<uint32_t>(std::min<uint64_t>(next - stubs[index].start, limit));
  }
}

}  // namespace perfsift::isa
