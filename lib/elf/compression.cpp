#include "elf/compression.h"

#include <elf.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "elf/offsets.h"

namespace perfsift::elf {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view xz_magic = "\xfd\x37zXZ\0"sv;
constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";
constexpr std::string_view gzip_magic = "\x1f\x8b";
constexpr std::string_view lzma_magic = "\x5d\0\0"sv;
constexpr std::string_view lz4_magic = "\x02\x21\x4c\x18";
constexpr uint32_t zstd_section_type = 2;  // ELFCOMPRESS_ZSTD, which older headers lack

enum class Format : uint8_t { Zlib, Gzip, Zstd, Xz, Lz4 };
enum class Unpacked : uint8_t { Whole, NeedsRoom, Damaged };

uint64_t size_limit(Bytes packed) {
  return std::clamp<uint64_t>(uint64_t{packed.size()} * 2000, uint64_t{16} << 20, uint64_t{16} << 30);
}

Unpacked unpack_deflate(Format format, Bytes packed, std::span<uint8_t> into, size_t& size) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  const auto unpack = format == Format::Zlib ? libdeflate_zlib_decompress : libdeflate_gzip_decompress;
  const auto result = unpack(state.get(), packed.data(), packed.size(), into.data(), into.size(), &size);
  if (result == LIBDEFLATE_SUCCESS) return Unpacked::Whole;
  return result == LIBDEFLATE_INSUFFICIENT_SPACE ? Unpacked::NeedsRoom : Unpacked::Damaged;
}

Unpacked unpack_zstd(Bytes packed, std::span<uint8_t> into, size_t& size) {
  size = ZSTD_decompress(into.data(), into.size(), packed.data(), packed.size());
  if (!ZSTD_isError(size)) return Unpacked::Whole;
  return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? Unpacked::NeedsRoom : Unpacked::Damaged;
}

Unpacked unpack_xz(Bytes packed, std::span<uint8_t> into, size_t& size) {
  constexpr uint64_t memory_limit = 256 << 20;
  lzma_stream stream{};
  if (lzma_auto_decoder(&stream, memory_limit, 0) != LZMA_OK) throw std::bad_alloc();
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  stream.next_out = into.data();
  stream.avail_out = into.size();
  const lzma_ret result = lzma_code(&stream, LZMA_FINISH);
  size = into.size() - stream.avail_out;
  lzma_end(&stream);
  if (result == LZMA_STREAM_END) return Unpacked::Whole;
  return result == LZMA_OK && size == into.size() ? Unpacked::NeedsRoom : Unpacked::Damaged;
}

// The legacy format, which kernels use: blocks of up to 8 MiB, each after its packed size. Nothing marks the
// end, and the kernel's build appends one more word.
Unpacked unpack_lz4(Bytes packed, std::span<uint8_t> into, size_t& size) {
  constexpr size_t block_size = 8 << 20;
  for (packed = packed.subspan(lz4_magic.size()); packed.size() > 4;) {
    const auto packed_size = load<uint32_t>(packed.data(), std::endian::little);
    packed = packed.subspan(4);
    if (packed_size > std::min<size_t>(packed.size(), LZ4_COMPRESSBOUND(block_size)))
      return Unpacked::Damaged;
    const size_t room = std::min(block_size, into.size() - size);
    const int written =
        LZ4_decompress_safe(as_text(packed).data(), reinterpret_cast<char*>(into.data() + size),
                            static_cast<int>(packed_size), static_cast<int>(room));
    if (written < 0) return room < block_size ? Unpacked::NeedsRoom : Unpacked::Damaged;
    size += static_cast<size_t>(written);
    if (static_cast<size_t>(written) < block_size) break;
    packed = packed.subspan(packed_size);
  }
  return Unpacked::Whole;
}

// Shrinks `into` to what was written, if that was all.
Unpacked unpack_into(Format format, Bytes packed, std::vector<uint8_t>& into) {
  size_t size = 0;
  const Unpacked result = format == Format::Zstd  ? unpack_zstd(packed, into, size)
                          : format == Format::Xz  ? unpack_xz(packed, into, size)
                          : format == Format::Lz4 ? unpack_lz4(packed, into, size)
                                                  : unpack_deflate(format, packed, into, size);
  if (result == Unpacked::Whole) into.resize(size);
  return result;
}

std::optional<Format> format_of_file(Bytes bytes) {
  if (as_text(bytes).starts_with(xz_magic) || as_text(bytes).starts_with(lzma_magic)) return Format::Xz;
  if (as_text(bytes).starts_with(lz4_magic)) return Format::Lz4;
  if (as_text(bytes).starts_with(zstd_magic)) return Format::Zstd;
  if (as_text(bytes).starts_with(gzip_magic)) return Format::Gzip;
  return std::nullopt;
}

std::vector<uint8_t> unpack_growing(Bytes bytes, uint64_t first_room, std::string_view what) {
  const std::optional<Format> format = format_of_file(bytes);
  if (!format) fail("{}: not compressed with {}", what, packed_formats);
  for (uint64_t room = first_room;; room *= 4) {
    std::vector<uint8_t> unpacked(std::min(room, size_limit(bytes)));
    const Unpacked result = unpack_into(*format, bytes, unpacked);
    if (result == Unpacked::Whole) return unpacked;
    if (result == Unpacked::Damaged) fail("{}: compressed data is damaged", what);
    if (room >= size_limit(bytes)) fail("{}: unpacks to more than {} bytes", what, size_limit(bytes));
  }
}

}  // namespace

bool is_packed_file(Bytes bytes) { return format_of_file(bytes).has_value(); }

// No format has to state its size, and the first guess suits nearly all ELF files.
std::vector<uint8_t> unpack_file(Bytes bytes, std::string_view what) {
  return unpack_growing(bytes, bytes.size() * 10, what);
}

std::vector<uint8_t> unpack_payload(Bytes bytes, std::string_view what) {
  // A kernel's build puts the size last, where gzip has it anyway. Unpacking xz may need a byte to spare.
  const uint64_t stated = bytes.size() >= 4 ? load<uint32_t>(bytes.last(4).data(), std::endian::little) : 0;
  const uint64_t room = stated > bytes.size() && stated < 20 * bytes.size() ? stated + 1 : 6 * bytes.size();
  if (format_of_file(bytes) == Format::Zstd)
    if (const size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()); !ZSTD_isError(size))
      bytes = bytes.first(size);
  return unpack_growing(bytes, room, what);
}

// libdeflate cannot stop early.
std::vector<uint8_t> unpack_start_of_gzip(Bytes bytes, size_t size) {
  constexpr int gzip_window = 16 + MAX_WBITS;
  std::vector<uint8_t> start(size);
  z_stream stream{};
  stream.next_in = const_cast<uint8_t*>(bytes.data());
  stream.avail_in = static_cast<uInt>(std::min<size_t>(bytes.size(), UINT_MAX));
  stream.next_out = start.data();
  stream.avail_out = static_cast<uInt>(size);
  if (inflateInit2_(&stream, gzip_window, ZLIB_VERSION, sizeof stream) != Z_OK) return {};
  inflate(&stream, Z_SYNC_FLUSH);
  start.resize(stream.total_out);
  inflateEnd(&stream);
  return start;
}

bool is_compressed(const Section& section) {
  return (section.flags & SHF_COMPRESSED) != 0 ||
         (section.name.starts_with(".zdebug") && as_text(section.stored).starts_with("ZLIB"));
}

std::vector<uint8_t> inflate_section(const File& file, const Section& section) {
  const std::string what = fmt::format("{}: section {}", file.path(), section.name);
  const bool has_elf_header = (section.flags & SHF_COMPRESSED) != 0;
  ByteReader reader(section.stored, has_elf_header ? file.byte_order() : std::endian::big, what);
  const uint32_t type = reader.u32();
  uint64_t size = 0;
  if (has_elf_header) {
    if (type != ELFCOMPRESS_ZLIB && type != zstd_section_type)
      fail("{} has unknown compression {}", what, type);
    reader.seek(file.address_size());
    size = read_word(reader, file.address_size());
    reader.skip(file.address_size());
  } else {
    size = reader.u64();
  }
  if (size > size_limit(section.stored)) fail("{} claims to unpack to {} bytes", what, size);

  std::vector<uint8_t> contents(size);
  const Format format = has_elf_header && type == zstd_section_type ? Format::Zstd : Format::Zlib;
  if (size != 0 &&
      (unpack_into(format, reader.rest(), contents) != Unpacked::Whole || contents.size() != size))
    fail("{} is damaged", what);
  return contents;
}

}  // namespace perfsift::elf
