#include "symbols/kcore.h"

#include <elf.h>

#include "isa/arch.h"

namespace perfsift::symbols {
namespace {

// Calls `patch` with the stored bytes of each part of the code, and as many that ran in their place.
void for_each_ran(KernelMemory& memory, const elf::File& kcore, uint64_t shift,
                  FunctionRef<void(ElfAddress, std::span<uint8_t> stored, Bytes ran)> patch) {
  for (const elf::Section& section : memory.headers.sections) {
    // The kernel frees the code that only starts it or a module.
    if (!section.is_code() || section.name.starts_with(".init")) continue;
    // The copy may leave out a header at the start.
    for (const elf::Segment& segment : kcore.segments()) {
      const ElfAddress start =
          section.holds(segment.address - shift) ? segment.address - shift : section.address;
      if (!segment.stores(start + shift)) continue;
      const std::span<uint8_t> stored = memory.at(start);
      const Bytes ran = kcore.bytes_at(start + shift);
      const size_t size = std::min({stored.size(), ran.size(), section.size - (start - section.address)});
      patch(start, stored.first(size), ran.first(size));
    }
  }
}

KernelMemory memory_of(const elf::File& kcore, Bytes code, ElfAddress start, uint16_t type) {
  return {{code.begin(), code.end()},
          {.machine = kcore.machine(),
           .type = type,
           .byte_order = kcore.byte_order(),
           .address_size = kcore.address_size(),
           .segments = {{.address = start, .file_size = code.size(), .executable = true}}}};
}

}  // namespace

void patch_kernel(KernelMemory& kernel, const elf::File& kcore, uint64_t shift) {
  const std::endian order = kernel.headers.byte_order;
  for_each_ran(kernel, kcore, shift, [&](ElfAddress, std::span<uint8_t> stored, Bytes ran) {
    // Where a word that holds this byte ends, if all that happened to it is the kernel's move.
    const auto end_of_moved_word = [&](size_t byte) -> std::optional<size_t> {
      for (size_t start = byte - std::min<size_t>(byte, 3); start <= byte && start + 4 <= ran.size();
           ++start) {
        const uint32_t change = load<uint32_t>(&ran[start], order) - load<uint32_t>(&stored[start], order);
        if (change == static_cast<uint32_t>(shift) || change == static_cast<uint32_t>(-shift))
          return start + 4;
      }
      return std::nullopt;
    };
    for (size_t byte = 0; byte < ran.size();) {
      if (const auto end = stored[byte] != ran[byte] ? end_of_moved_word(byte) : std::nullopt) {
        byte = *end;
      } else {
        stored[byte] = ran[byte];
        ++byte;
      }
    }
  });
}

void patch_module(KernelMemory& module, const elf::File& kcore, RuntimeAddress start) {
  const isa::Arch* arch = isa::find_arch(module.headers.machine);
  if (!has(arch, isa::Capability::Disassembly)) return;
  // Past this, the file does not tell where the kernel put the code.
  const ElfAddress certain_end(module.certain_code_size);
  for_each_ran(module, kcore, start.value, [&](ElfAddress address, std::span<uint8_t> stored, Bytes ran) {
    if (address >= certain_end) return;
    const std::vector<isa::Instruction> linked = arch->disassembly->decode(stored, address, {});
    for (const isa::Instruction& instruction : arch->disassembly->decode(ran, address, {})) {
      const std::optional<size_t> index = isa::index_at(linked, instruction.address);
      const isa::Instruction* old = index ? &linked[*index] : nullptr;
      const bool is_only_relocated = old && old->size == instruction.size && old->flow == instruction.flow &&
                                     old->padding == instruction.padding &&
                                     old->target_kind != isa::TargetKind::None &&
                                     instruction.target_kind != isa::TargetKind::None;
      const size_t offset = instruction.address - address;
      if (!is_only_relocated) std::ranges::copy(ran.subspan(offset, instruction.size), &stored[offset]);
    }
  });
}

std::optional<KernelMemory> kernel_in_kcore(const elf::File& kcore, AddressOfName address_of) {
  const ElfAddress start(address_of("_stext").value_or(0));
  const Bytes code = kcore.bytes_at(start);
  if (code.empty()) return std::nullopt;
  KernelMemory kernel = memory_of(kcore, code, start, ET_EXEC);
  kernel.add_kernel_sections(address_of);
  return kernel;
}

std::optional<KernelMemory> module_in_kcore(const elf::File& kcore, RuntimeAddress start, uint64_t size) {
  const Bytes code = kcore.bytes_at(ElfAddress(start.value));
  if (code.empty()) return std::nullopt;
  KernelMemory module = memory_of(kcore, code.first(std::min<uint64_t>(size, code.size())), {}, ET_DYN);
  module.add_section(".text", SHF_EXECINSTR, {}, ElfAddress(module.bytes.size()));
  return module;
}

}  // namespace perfsift::symbols
