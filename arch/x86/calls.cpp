// Calls and stubs, which are told by their bytes without a decoder.

#include "arch/x86/code.h"
#include "arch/x86/decoder.h"

namespace perfsift::arch::x86 {

std::optional<int32_t> direct_call_distance(Bytes code) {
  if (code.size() < 5 || code.last(5)[0] != 0xe8) return std::nullopt;
  return load<int32_t>(code.last(4).data(), std::endian::little);
}

bool ends_in_call(Bytes code) {
  if (direct_call_distance(code)) return true;
  for (size_t size = 2; size <= 7 && size <= code.size(); ++size) {
    const Bytes call = code.last(size);
    if (call[0] == 0xff && (call[1] & 0x38) == 0x10 && 1 + modrm_size(call.subspan(1)) == size) return true;
  }
  return false;
}

bool StubReader::take(std::string_view opcode, size_t operand_size) {
  const std::string_view rest = as_text(code_.subspan(taken_));
  const bool found = rest.starts_with(opcode) && rest.size() >= opcode.size() + operand_size;
  if (found) taken_ += opcode.size() + operand_size;
  return found;
}

std::vector<isa::PltStub> find_stubs(Bytes section, ElfAddress address,
                                     FunctionRef<std::optional<isa::PltStub>(StubReader, ElfAddress)> match) {
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 0; offset < section.size(); offset += 8)
    if (const auto stub = match(StubReader(section.subspan(offset)), address + offset))
      stubs.push_back(*stub);
  isa::set_stub_sizes(stubs, address + section.size(), 16);
  return stubs;
}

}  // namespace perfsift::arch::x86
