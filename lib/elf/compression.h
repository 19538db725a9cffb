#pragma once

// These throw Error, naming `what`, if the data is damaged or would unpack to more than 16 GiB or
// 2,000 times its size.

#include <vector>

#include "elf/file.h"

namespace perfsift::elf {

constexpr std::string_view packed_formats = "xz, zstd, gzip, lzma or lz4 -l";

// Whether `bytes` start as a file in one of those formats does.
bool is_packed_file(Bytes bytes);
std::vector<uint8_t> unpack_file(Bytes bytes, std::string_view what);
// Likewise for one compressed stream that other bytes may follow, as in a kernel's boot image.
std::vector<uint8_t> unpack_payload(Bytes bytes, std::string_view what);
// Up to `size` bytes. It never throws, and gives none for any other format.
std::vector<uint8_t> unpack_start_of_gzip(Bytes bytes, size_t size);

// SHF_COMPRESSED, or the older .zdebug form.
bool is_compressed(const Section& section);
std::vector<uint8_t> inflate_section(const File& file, const Section& section);

}  // namespace perfsift::elf
