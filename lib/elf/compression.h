#pragma once

// These throw Error, naming `what`, if the data is damaged or would unpack to more than 16 GiB or
// 2,000 times its size.

#include <vector>

#include "elf/file.h"

namespace perfsift::elf {

// Whether `bytes` start as an xz, zstd or gzip file does.
bool is_packed_file(Bytes bytes);
std::vector<uint8_t> unpack_file(Bytes bytes, std::string_view what);

// SHF_COMPRESSED, or the older .zdebug form.
bool is_compressed(const Section& section);
std::vector<uint8_t> inflate_section(const File& file, const Section& section);

}  // namespace perfsift::elf
