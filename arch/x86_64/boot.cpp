// A bzImage is setup sectors and a decompressor, with the kernel as its payload. That unpacks to vmlinux
// without symbols. If the kernel can be moved, lists of the places that hold addresses follow the ELF file,
// each after a zero: those of 64 bits; before Linux 6.15, distances to per-CPU variables, which stay where
// they are when the code moves; and addresses of 32 bits.

#include <elf.h>

#include <algorithm>

#include "arch/x86_64/plugin.h"
#include "elf/offsets.h"

namespace perfsift::arch::x86_64 {
namespace {

template <class T>
T little_at(Bytes bytes, size_t offset) {
  return offset <= bytes.size() && sizeof(T) <= bytes.size() - offset
             ? load<T>(&bytes[offset], std::endian::little)
             : 0;
}

template <class T>
void add_to(std::span<uint8_t> place, uint64_t amount) {
  if (place.size() >= sizeof(T))
    store(place.data(), static_cast<T>(load<T>(place.data(), std::endian::little) + amount),
          std::endian::little);
}

// The section headers come last.
Bytes after_elf_file(Bytes bytes) {
  const uint64_t end = little_at<uint64_t>(bytes, offsetof(Elf64_Ehdr, e_shoff)) +
                       sizeof(Elf64_Shdr) * little_at<uint16_t>(bytes, offsetof(Elf64_Ehdr, e_shnum));
  return elf::from_offset(bytes, end);
}

}  // namespace

std::optional<isa::BootPayload> BootFormat::payload(Bytes image) const {
  constexpr uint32_t magic = 0x53726448;  // "HdrS"
  constexpr uint16_t first_protocol_with_payload = 0x208;
  constexpr size_t sector_size = 512;
  if (little_at<uint32_t>(image, 0x202) != magic ||
      little_at<uint16_t>(image, 0x206) < first_protocol_with_payload)
    return std::nullopt;
  const size_t setup_sectors = image[0x1f1] != 0 ? image[0x1f1] : 4;
  const size_t start = (1 + setup_sectors) * sector_size + little_at<uint32_t>(image, 0x248);
  const Bytes rest = image.subspan(std::min(start, image.size()));
  return isa::BootPayload{rest.first(std::min<size_t>(little_at<uint32_t>(image, 0x24c), rest.size())),
                          isa::BootPayload::Form::Compressed};
}

bool BootFormat::move_kernel(Bytes payload, uint64_t shift,
                             FunctionRef<std::span<uint8_t>(ElfAddress)> memory_at) const {
  if (shift == 0) return true;
  const Bytes entries = after_elf_file(payload);
  std::vector<std::vector<ElfAddress>> lists;
  for (size_t offset = 0; offset + 4 <= entries.size(); offset += 4) {
    const int64_t entry = little_at<int32_t>(entries, offset);
    if (entry != 0 && !lists.empty())
      lists.back().emplace_back(static_cast<uint64_t>(entry));
    else if (entry == 0 && lists.size() < 3)
      lists.emplace_back();
    else
      return false;
  }
  if (lists.size() < 2) return false;
  for (const ElfAddress place : lists.front()) add_to<uint64_t>(memory_at(place), shift);
  if (lists.size() == 3)
    for (const ElfAddress place : lists[1]) add_to<uint32_t>(memory_at(place), -shift);
  for (const ElfAddress place : lists.back()) add_to<uint32_t>(memory_at(place), shift);
  return true;
}

}  // namespace perfsift::arch::x86_64
