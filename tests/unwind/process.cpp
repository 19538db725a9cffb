#include "process.h"

#include <elf.h>
#include <sys/utsname.h>

#include <ostream>

#include "isa/arch.h"
#include "isa/stack_convention.h"

namespace perfsift::test {
namespace {

symbols::RecordedHost this_host() {
  utsname names{};
  uname(&names);
  return {names.nodename, names.release, names.machine};
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Unwound& unwound) {
  for (const uint64_t frame : unwound.frames) out << std::hex << frame << ' ';
  return out << "ending " << static_cast<int>(unwound.ending);
}

Process::Process(uint16_t machine)
    : arch_(*isa::find_arch(machine)), binaries_({}, this_host()), unwinder_(arch_) {}

const symbols::Binary& Process::map(const symbols::BinaryIdentity& identity, uint64_t start, uint64_t size,
                                    uint64_t offset) {
  const symbols::Binary& binary = binaries_[binaries_.intern(identity)];
  mappings_.push_back({start, size, {&binary, FileOffset(offset)}});
  return binary;
}

unwind::CodePlace Process::find(RuntimeAddress address) const {
  for (const auto& [start, size, place] : mappings_)
    if (address.value - start < size) return {place.binary, place.offset + (address.value - start)};
  return {};
}

unwind::Snapshot Process::snapshot(const std::map<std::string, uint64_t>& registers,
                                   std::span<const uint64_t> stack) {
  unwind::Snapshot result{arch_.elf_machine == EM_S390 ? std::endian::big : std::endian::little};
  const auto as_stored = [&](std::vector<uint64_t>& words) {
    for (uint64_t& word : words) word = load<uint64_t>(reinterpret_cast<uint8_t*>(&word), result.byte_order);
    return Bytes(reinterpret_cast<uint8_t*>(words.data()), words.size() * 8);
  };
  stored_registers_.clear();
  for (unsigned bit = 0; bit < 64; ++bit) {
    const auto value = registers.find(std::string(arch_.stack_convention().register_name(bit)));
    if (value == registers.end()) continue;
    result.register_mask |= uint64_t{1} << bit;
    stored_registers_.push_back(value->second);
  }
  stored_stack_.assign(stack.begin(), stack.end());
  result.registers = as_stored(stored_registers_);
  result.stack = as_stored(stored_stack_);
  return result;
}

Unwound Process::unwind(const std::map<std::string, uint64_t>& registers, std::span<const uint64_t> stack) {
  std::vector<RuntimeAddress> frames;
  Unwound result{
      .ending = unwinder_.unwind(
          snapshot(registers, stack), [&](RuntimeAddress address) { return find(address); }, frames)};
  for (const RuntimeAddress frame : frames) result.frames.push_back(frame.value);
  return result;
}

std::optional<RuntimeAddress> Process::caller_in_link_register(
    const std::map<std::string, uint64_t>& registers, uint64_t innermost, uint64_t next_in_chain) {
  return unwinder_.caller_in_link_register(
      snapshot(registers, {}), RuntimeAddress(innermost),
      [&](RuntimeAddress address) { return find(address); }, RuntimeAddress(next_in_chain));
}

}  // namespace perfsift::test
