#include "support/recording.h"

#include <zstd.h>

#include <utility>

namespace perfsift::test {
namespace {

namespace field = perfdata::field;
using perfdata::RecordType;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

constexpr u64 magic = 0x32454c4946524550;  // PERFILE2
constexpr u64 build_ids_feature = 2;
constexpr u64 event_names_feature = 12;

std::string padded(std::string_view text) { return std::string(text).append(8 - text.size() % 8, '\0'); }

}  // namespace

RecordingWriter::RecordingWriter(std::vector<Event> events, std::endian order)
    : events_(std::move(events)), order_(order) {}

void RecordingWriter::sample(At at, const Sample& sample) {
  std::string body =
      pack(id_of(sample.event), sample.ip, at.pid, at.tid, at.time, at.cpu, u32{0}, sample.period) +
      pack_all(sample.before_chain);
  if (events_[sample.event].has_call_chains) body += pack(u64{sample.chain.size()}) + pack_all(sample.chain);
  record(RecordType::Sample, body + pack_all(sample.after_chain), static_cast<u16>(sample.mode));
}

void RecordingWriter::comm(At at, std::string_view name, bool is_exec) {
  stamped(RecordType::Comm, at, pack(at.pid, at.tid) + padded(name), is_exec ? perfdata::misc::comm_exec : 0);
}

void RecordingWriter::mmap(At at, u64 start, u64 size, u64 offset, std::string_view path) {
  stamped(RecordType::Mmap, at, pack(at.pid, at.tid, start, size, offset) + padded(path),
          at.pid == -1 ? 1 : 2);
}

void RecordingWriter::mmap2(At at, const Map& map) {
  std::string file = map.build_id.empty()
                         ? pack(map.device_major, map.device_minor, map.inode, map.generation)
                         : std::string{static_cast<char>(map.build_id.size()), 0, 0, 0} + map.build_id;
  file.resize(24);
  stamped(RecordType::Mmap2, at,
          pack(at.pid, at.tid, map.start, map.size, map.offset) + file + pack(map.protection, map.flags) +
              padded(map.path),
          static_cast<u16>(static_cast<u16>(map.mode) |
                           (map.build_id.empty() ? 0 : perfdata::misc::mmap_build_id)));
}

void RecordingWriter::kernel_symbol(At at, u64 start, u32 size, std::string_view name, bool is_removed) {
  stamped(RecordType::Ksymbol, at, pack(start, size, u16{1}, u16{is_removed}) + padded(name));
}

void RecordingWriter::list_build_id(std::string_view path, std::string_view id) {
  build_ids_ +=
      framed(RecordType::Unknown, pack(-1) + std::string(id).append(24 - id.size(), '\0') + padded(path), 2);
}

void RecordingWriter::fork(At child, int32_t parent, bool is_synthesized) {
  stamped(RecordType::Fork, child, pack(child.pid, parent, child.tid, parent, child.time),
          is_synthesized ? perfdata::misc::fork_synthesized : 0);
}

void RecordingWriter::exit(At at, int32_t parent) {
  stamped(RecordType::Exit, at, pack(at.pid, parent, at.tid, parent, at.time));
}

void RecordingWriter::context_switch(At at, u16 misc) { stamped(RecordType::Switch, at, "", misc); }

void RecordingWriter::lose(At at, u64 samples) { stamped(RecordType::Lost, at, pack(id_of(0), samples)); }

void RecordingWriter::deferred_chain(At at, u64 cookie, const std::vector<u64>& frames) {
  stamped(RecordType::CallchainDeferred, at, pack(cookie, u64{frames.size()}) + pack_all(frames));
}

void RecordingWriter::record(RecordType type, std::string_view body, u16 misc) {
  records_ += framed(type, body, misc);
}

void RecordingWriter::compress(RecordType type, size_t piece_size) {
  const std::string plain = std::exchange(records_, {});
  std::string squeezed(ZSTD_compressBound(plain.size()), '\0');
  squeezed.resize(ZSTD_compress(squeezed.data(), squeezed.size(), plain.data(), plain.size(), 1));
  for (size_t start = 0; start < squeezed.size(); start += piece_size) {
    const std::string piece = squeezed.substr(start, piece_size);
    record(type, type == RecordType::Compressed2 ? pack(u64{piece.size()}) + padded(piece) : piece);
  }
}

std::string RecordingWriter::as_file() const {
  constexpr u64 header_size = 104;
  std::string ids;
  std::string table;
  for (size_t event = 0; event < events_.size(); ++event) {
    table += attr_of(events_[event]) + pack(header_size + ids.size(), u64{8});
    ids += pack(id_of(event));
  }
  const u64 data_offset = header_size + ids.size() + table.size();
  const std::string names = event_names();
  const u64 trailer = data_offset + records_.size() + (build_ids_.empty() ? 16 : 32);
  std::string features = pack(trailer, u64{names.size()});
  if (!build_ids_.empty()) features.insert(0, pack(trailer + names.size(), u64{build_ids_.size()}));
  return pack(magic, header_size, u64{table.size() / events_.size()}, header_size + ids.size(),
              u64{table.size()}, data_offset, u64{records_.size()}, u64{0}, u64{0},
              u64{1} << event_names_feature | u64{!build_ids_.empty()} << build_ids_feature, u64{0}, u64{0},
              u64{0}) +
         ids + table + records_ + features + names + build_ids_;
}

std::string RecordingWriter::as_pipe() const {
  std::string bytes = pack(magic, u64{16});
  for (size_t event = 0; event < events_.size(); ++event)
    bytes += framed(RecordType::Attr, attr_of(events_[event]) + pack(id_of(event)));
  const std::string names = pack(event_names_feature) + event_names();
  if (names.size() + perfdata::record_header_size <= UINT16_MAX) bytes += framed(RecordType::Feature, names);
  return bytes + records_;
}

std::string RecordingWriter::pack_all(const std::vector<u64>& words) const {
  std::string bytes;
  for (const u64 word : words) bytes += pack(word);
  return bytes;
}

std::string RecordingWriter::attr_of(const Event& event) const {
  const auto flag = [&](unsigned bit) { return u64{1} << (order_ == std::endian::big ? 63 - bit : bit); };
  const u64 fields = field::identifier | field::ip | field::tid | field::time | field::cpu | field::period |
                     event.more_fields | (event.has_call_chains ? field::callchain : 0);
  std::string attr =
      pack(event.type, event.attr_size, event.config, event.period, fields, event.read_format,
           flag(18) | (event.records_switches ? flag(26) : 0) | (event.defers_call_chains ? flag(38) : 0) |
               (event.has_monotonic_times ? flag(25) : 0),
           u64{0}, u64{0}, u64{0}, event.branch_sample_type, event.user_registers, u32{0},
           u32{event.has_monotonic_times ? 1U : 0U});
  attr.resize(112);
  attr.resize(event.attr_size, '\xff');  // what a later version may mean by these is no matter
  return attr;
}

std::string RecordingWriter::event_names() const {
  std::string section = pack(static_cast<u32>(events_.size()), events_[0].attr_size);
  for (size_t event = 0; event < events_.size(); ++event) {
    const std::string name = padded(events_[event].name);
    section +=
        attr_of(events_[event]) + pack(u32{1}, static_cast<u32>(name.size())) + name + pack(id_of(event));
  }
  return section;
}

std::string RecordingWriter::framed(RecordType type, std::string_view body, u16 misc) const {
  return pack(static_cast<u32>(type), misc, static_cast<u16>(8 + body.size())).append(body);
}

void RecordingWriter::stamped(RecordType type, At at, const std::string& body, u16 misc) {
  record(type, body + pack(at.pid, at.tid, at.time, at.cpu, u32{0}, id_of(0)), misc);
}

}  // namespace perfsift::test
