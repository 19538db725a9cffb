#include "symbols/boot_payload.h"

#include <elf.h>

#include "base/error.h"
#include "elf/compression.h"
#include "isa/arch.h"

namespace perfsift::symbols {
namespace {

using namespace std::string_view_literals;

// EFI programs that wrap a kernel of any architecture. A zboot image says in its first bytes where the
// compressed kernel is, and a unified kernel image has a whole boot image as its section ".linux".
std::optional<Bytes> find_efi_payload(Bytes file) {
  if (!as_text(file).starts_with("MZ")) return std::nullopt;
  try {
    ByteReader reader(file, std::endian::little, "EFI program");
    const auto part = [&](uint32_t offset, uint32_t size) {
      const Bytes rest = file.subspan(std::min<size_t>(offset, file.size()));
      return rest.first(std::min<size_t>(size, rest.size()));
    };
    if (as_text(reader.bytes(8)).ends_with("zimg")) {
      const uint32_t offset = reader.u32();
      return part(offset, reader.u32());
    }
    reader.seek(0x3c);
    reader.seek(reader.u32());
    if (as_text(reader.bytes(4)) != "PE\0\0"sv) return std::nullopt;
    ByteReader header = reader.section(20);
    header.skip(2);
    const uint16_t section_count = header.u16();
    header.skip(12);
    reader.skip(header.u16());
    for (uint16_t index = 0; index < section_count; ++index) {
      ByteReader section = reader.section(40);
      if (before_nul(section.bytes(8)) != ".linux") continue;
      const uint32_t size = section.u32();
      section.skip(8);
      return part(section.u32(), size);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// The boot code holds the magic numbers of its own decompressor, too.
std::vector<uint8_t> unpack_first_within(Bytes bytes, const std::string& path) {
  int tries_left = 8;
  for (size_t offset = 0; offset < bytes.size() && tries_left > 0; offset += 8) {
    if (!elf::is_packed_file(bytes.subspan(offset))) continue;
    try {
      return elf::unpack_payload(bytes.subspan(offset), path);
    } catch (const Error&) {
      --tries_left;
    }
  }
  fail("{}: its kernel is damaged, or not compressed with {}", path, elf::packed_formats);
}

std::vector<uint8_t> unpack(const isa::BootPayload& payload, const std::string& path) {
  using enum isa::BootPayload::Form;
  if (payload.form == Plain) return {payload.bytes.begin(), payload.bytes.end()};
  return payload.form == Compressed ? elf::unpack_payload(payload.bytes, path)
                                    : unpack_first_within(payload.bytes, path);
}

const isa::Arch* arch_of_boot_image(Bytes file) {
  for (const isa::Arch* arch : isa::all_arches())
    if (arch->boot != nullptr && arch->boot->payload(file)) return arch;
  return nullptr;
}

}  // namespace

bool is_boot_image(Bytes file) {
  if (as_text(file).starts_with(ELFMAG)) return false;
  if (!elf::is_packed_file(file)) return find_efi_payload(file) || arch_of_boot_image(file) != nullptr;
  const std::vector<uint8_t> start = elf::unpack_start_of_gzip(file, 64);
  return arch_of_boot_image(start) != nullptr;
}

UnpackedKernel unpack_kernel(Bytes file, const std::string& path) {
  constexpr int most_wrappings = 4;
  std::vector<uint8_t> unpacked;
  for (int wrappings = 0; wrappings <= most_wrappings; ++wrappings) {
    if (as_text(file).starts_with(ELFMAG)) {
      if (file.data() != unpacked.data()) unpacked = std::vector(file.begin(), file.end());
      return {std::move(unpacked)};
    }
    if (const std::optional<Bytes> inner = find_efi_payload(file)) {
      file = *inner;
    } else if (const isa::Arch* arch = arch_of_boot_image(file)) {
      const isa::BootPayload payload = *arch->boot->payload(file);
      return {unpack(payload, path), arch, payload.byte_order};
    } else {
      if (file.data() == unpacked.data() || (wrappings == 0 && !elf::is_packed_file(file))) break;
      unpacked = elf::unpack_payload(file, path);
      file = unpacked;
    }
  }
  fail("{}: neither a vmlinux nor the boot image of a supported architecture", path);
}

}  // namespace perfsift::symbols
