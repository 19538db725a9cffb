#include "perfdata/file_header.h"

#include <algorithm>
#include <bitset>

#include "base/error.h"
#include "packfile/pack.h"
#include "perfdata/feature.h"

namespace perfsift::perfdata {
namespace {

using namespace std::string_view_literals;

constexpr size_t section_entry_size = 16;

std::string_view what_else(std::string_view start) {
  if (start.empty()) return "the file is empty";
  if (start.starts_with("\x28\xb5\x2f\xfd")) return "it is a zstd archive; unpack it with zstd -d";
  if (start.starts_with("\x1f\x8b")) return "it is a gzip archive; unpack it with gzip -d";
  if (start.starts_with("\3757zXZ")) return "it is an xz archive; unpack it with xz -d";
  if (start.starts_with("BZh")) return "it is a bzip2 archive; unpack it with bzip2 -d";
  if (start.starts_with("PK\3\4")) return "it is a zip archive; unpack it with unzip";
  if (start.starts_with("\177ELF")) return "it is a program or library";
  if (start.starts_with("\0\0\0\0\0\0\0\0"sv)) return "it starts with zeros, as if perf died before writing";
  if (start.starts_with("{")) return "it is JSON; diff reads a saved report";
  const auto is_text = [](unsigned char byte) { return byte >= ' ' || std::isspace(byte) != 0; };
  if (std::ranges::all_of(start, is_text)) return "it is text; give the file that perf record wrote";
  return "it does not start with PERFILE2";
}

// Reads an offset and a size, and returns that part of the file if all of it is there.
std::optional<Bytes> read_section(ByteReader& reader, Bytes file) {
  const uint64_t offset = reader.u64();
  const uint64_t size = reader.u64();
  if (offset > file.size() || size > file.size() - offset) return std::nullopt;
  return file.subspan(offset, size);
}

void read_events(ByteReader& reader, Bytes file, Header& header) {
  const uint64_t entry_size = reader.u64();
  const std::optional<Bytes> table = read_section(reader, file);
  if (!table) fail("the file is cut short within its table of events");
  if (entry_size < 48 + section_entry_size) fail("the table of events is damaged");
  size_t id_bytes = 0;
  for (ByteReader entries(*table, reader.order(), "the table of events"); !entries.at_end();) {
    Event& event = header.events.emplace_back(entries.bytes(entry_size - section_entry_size), reader.order());
    const std::optional<Bytes> ids = read_section(entries, file);
    id_bytes += ids ? ids->size() : 0;
    if (!ids || id_bytes > file.size()) fail("the ids of an event lie outside the file");
    for (ByteReader list(*ids, reader.order(), "the ids"); list.remaining() >= 8;)
      event.ids.push_back(list.u64());
  }
}

// The bitmap is an array of the recording machine's longs, which may have 32 bits.
std::bitset<256> read_feature_bits(Bytes bitmap, std::endian order) {
  constexpr auto hostname_feature = static_cast<unsigned>(Feature::Hostname);
  const bool narrow = order == std::endian::big && (bitmap[3] >> hostname_feature & 1) != 0 &&
                      (bitmap[7] >> hostname_feature & 1) == 0;
  const size_t flip = order == std::endian::little ? 0 : narrow ? 3 : 7;
  std::bitset<256> bits;
  for (size_t bit = 0; bit < bits.size(); ++bit) bits[bit] = (bitmap[bit / 8 ^ flip] >> bit % 8 & 1) != 0;
  return bits;
}

bool read_features(const std::bitset<256>& present, Bytes table, Bytes file, Header& header) {
  bool whole = true;
  ByteReader entries(table, header.byte_order, "the table of features");
  for (size_t feature = 0; feature < present.size(); ++feature) {
    if (!present[feature]) continue;
    try {
      std::optional<Bytes> section = read_section(entries, file);
      // Sections follow their table. Before it lie the records.
      if (section && !section->empty() && section->data() < table.data()) section.reset();
      if (section) header.add_feature(feature, *section);
      whole &= section.has_value();
    } catch (const Error&) {
      whole = false;
    }
  }
  return whole;
}

}  // namespace

Signature read_signature(Bytes start) {
  const std::string_view magic = as_text(start).substr(0, 8);
  if (magic != "PERFILE2" && magic != "2ELIFREP" && magic != "PERFFILE") {
    if (packfile::is_pack(start)) fail("a pack cannot be read as a stream; name its file with -i");
    fail("not a perf recording: {}", what_else(as_text(start).substr(0, 64)));
  }
  if (start.size() < pipe_header_size) fail("the file is cut short within its header");
  // The old magic is the same in both orders, but no header is 4 GiB long.
  const auto order =
      load<uint64_t>(&start[8], std::endian::little) >> 32 == 0 ? std::endian::little : std::endian::big;
  return {order, load<uint64_t>(&start[8], order) == pipe_header_size};
}

Bytes read_file_header(Bytes file, Header& header, std::vector<std::string>& damage) {
  constexpr size_t size_without_features = 72;
  ByteReader reader(file, header.byte_order, "the header");
  reader.skip(8);
  const uint64_t header_size = reader.u64();
  read_events(reader, file, header);
  header.data_offset = reader.u64();
  header.data_size = reader.u64();
  reader.skip(section_entry_size);
  const std::bitset<256> features =
      header_size > size_without_features ? read_feature_bits(reader.bytes(32), header.byte_order) : 0;
  if (header.data_offset > file.size()) fail("the file is cut short before its first record");

  const Bytes rest = file.subspan(header.data_offset);
  constexpr std::string_view trailer = "event names, tracepoint formats and some build ids";
  if (header.data_size == 0) {
    damage.push_back(fmt::format(
        "perf record was killed or is still running: the last samples and the trailer ({}) are missing",
        trailer));
    return rest;
  }
  if (header.data_size > rest.size()) {
    damage.push_back(
        fmt::format("the file is cut short: {} of {} bytes of records and the trailer ({}) are missing",
                    header.data_size - rest.size(), header.data_size, trailer));
    return rest;
  }
  // From a pipe, perf inject -b makes a trailer of only build ids and writes over it. The records have it
  // all.
  constexpr std::bitset<256> only_build_ids(1U << static_cast<unsigned>(Feature::BuildIds));
  if (!read_features(features, rest.subspan(header.data_size), file, header) && features != only_build_ids)
    damage.push_back(
        fmt::format("the trailer ({}) is cut short or damaged, though no sample is lost", trailer));
  return rest.first(header.data_size);
}

}  // namespace perfsift::perfdata
