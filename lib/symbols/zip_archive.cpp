#include "symbols/zip_archive.h"

#include <elf.h>

#include "base/error.h"

namespace perfsift::symbols {
namespace {

// The last record of a zip file says where its directory is. Only a comment may follow it.
std::optional<uint32_t> find_zip_directory(Bytes archive) {
  constexpr size_t record_size = 22;
  constexpr size_t directory_offset_at = 16;
  const Bytes tail = archive.last(std::min<size_t>(archive.size(), record_size + UINT16_MAX));
  if (tail.size() < record_size) return std::nullopt;
  const size_t record = as_text(tail).rfind("PK\5\6", tail.size() - record_size);
  if (record == std::string_view::npos) return std::nullopt;
  return load<uint32_t>(&tail[record + directory_offset_at], std::endian::little);
}

// The padding that aligns a member is in its local header alone.
uint64_t start_of_member(Bytes archive, uint32_t local_header) {
  constexpr size_t lengths_at = 26;
  ByteReader reader(archive, std::endian::little, "a zip file");
  reader.seek(uint64_t{local_header} + lengths_at);
  const uint64_t name_size = reader.u16();
  reader.skip(name_size + reader.u16());
  return reader.position();
}

}  // namespace

std::vector<StoredMember> list_stored_members(Bytes archive) {
  std::vector<StoredMember> members;
  const std::optional<uint32_t> directory = find_zip_directory(archive);
  if (!directory) return members;
  try {
    ByteReader reader(archive, std::endian::little, "a zip file");
    for (reader.seek(*directory); as_text(reader.bytes(4)) == "PK\1\2";) {
      reader.skip(6);  // versions, flags
      const bool is_stored = reader.u16() == 0;
      reader.skip(12);  // time, checksum, compressed size
      const uint32_t size = reader.u32();
      const uint16_t name_size = reader.u16();
      const uint64_t extra_size = reader.u16();
      const uint16_t comment_size = reader.u16();
      reader.skip(8);  // disk, attributes
      const uint32_t local_header = reader.u32();
      const std::string_view name = as_text(reader.bytes(name_size));
      reader.skip(extra_size + comment_size);
      if (!is_stored) continue;
      const Bytes rest = archive.subspan(start_of_member(archive, local_header));
      if (size <= rest.size() && as_text(rest).starts_with(ELFMAG))
        members.push_back({std::string(name), FileOffset(archive.size() - rest.size()), size});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the members before the damage are sound
  }
  return members;
}

}  // namespace perfsift::symbols
