#include "symbols/kernel_memory.h"

#include <elf.h>

#include "base/error.h"
#include "symbols/btf.h"

namespace perfsift::symbols {

KernelMemory KernelMemory::copy_of(const elf::File& file) {
  KernelMemory copy{.headers = {.machine = file.machine(),
                                .type = file.type(),
                                .byte_order = file.byte_order(),
                                .address_size = file.address_size(),
                                .sections = {file.sections().begin(), file.sections().end()},
                                .build_id = file.build_id()}};
  if (!file.segments().empty()) copy.certain_code_size = file.segments().front().file_size;
  const auto is_copied = [](const elf::Section& section) {
    return section.is_loaded() && !section.stored.empty();
  };
  size_t size = 0;
  for (const elf::Section& section : file.sections())
    if (is_copied(section)) size += file.contents(section).size();
  if (size == 0 || size > file.bytes().size()) fail("{}: its sections are damaged", file.path());
  copy.bytes.reserve(size);
  for (size_t index = 0; index < file.sections().size(); ++index) {
    elf::Section& section = copy.headers.sections[index];
    if (!is_copied(section)) continue;
    const Bytes contents = file.contents(file.sections()[index]);
    copy.headers.segments.push_back(
        {section.address, FileOffset(copy.bytes.size()), contents.size(), section.is_code()});
    copy.bytes.insert(copy.bytes.end(), contents.begin(), contents.end());
    section.stored = Bytes(copy.bytes).last(contents.size());
  }
  return copy;
}

std::span<uint8_t> KernelMemory::at(ElfAddress address) {
  for (const elf::Segment& segment : headers.segments) {
    const uint64_t start = segment.offset.value;
    if (!segment.stores(address) || start > bytes.size() || segment.file_size > bytes.size() - start)
      continue;
    return std::span(bytes).subspan(start, segment.file_size).subspan(address - segment.address);
  }
  return {};
}

void KernelMemory::add_section(std::string_view name, uint64_t flags, ElfAddress start, ElfAddress end) {
  if (end <= start) return;
  const Bytes stored = at(start);
  const bool is_stored = stored.size() >= end - start;
  headers.sections.push_back({.name = name,
                              .type = is_stored ? uint32_t{SHT_PROGBITS} : uint32_t{SHT_NOBITS},
                              .flags = SHF_ALLOC | flags,
                              .address = start,
                              .size = end - start,
                              .stored = stored.first(is_stored ? end - start : 0)});
}

// A kernel that lists only its code has none of the marks in its data.
void KernelMemory::add_kernel_sections(AddressOfName address_of) {
  const ElfAddress text = headers.segments.front().address;
  const ElfAddress end = text + bytes.size();
  const auto mark = [&](std::string_view name, ElfAddress otherwise) {
    return ElfAddress(address_of(name).value_or(otherwise.value));
  };
  const ElfAddress end_of_code = std::min(mark("_etext", end), end);
  const ElfAddress end_of_constants = mark("__end_rodata", end_of_code);
  // The first section that holds an address counts.
  if (const Bytes btf = find_btf(at(end_of_code), headers.byte_order); !btf.empty()) {
    const ElfAddress start = text + static_cast<uint64_t>(btf.data() - bytes.data());
    add_section(".BTF", 0, start, start + btf.size());
  }
  add_section(".text", SHF_EXECINSTR, text, end_of_code);
  add_section(".init.text", SHF_EXECINSTR, mark("_sinittext", end), mark("_einittext", text));
  add_section(".data..percpu", SHF_WRITE, mark("__per_cpu_start", end), mark("__per_cpu_end", text));
  add_section(".data..ro_after_init", SHF_WRITE, mark("__start_ro_after_init", end),
              mark("__end_ro_after_init", text));
  add_section(".rodata", 0, end_of_code, end_of_constants);
  add_section(".data", SHF_WRITE, end_of_constants, end);
  add_section(".bss", SHF_WRITE, std::max(end, end_of_constants), mark("_end", end));
}

std::shared_ptr<const elf::File> KernelMemory::as_file(std::string path) && {
  return elf::File::from_memory(std::move(path), std::move(bytes), std::move(headers));
}

}  // namespace perfsift::symbols
