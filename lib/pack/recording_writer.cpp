#include "pack/recording_writer.h"

#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/file_header.h"
#include "perfdata/open.h"

namespace perfsift::pack {
namespace {

using perfdata::RecordType;

// Where the fields of a file's header are. A section is an offset and a size.
constexpr size_t header_size_at = 8;
constexpr size_t event_size_at = 16;
constexpr size_t events_section_at = 24;
constexpr size_t records_section_at = 40;
constexpr size_t features_at = 72;
constexpr size_t file_header_size = 104;
constexpr size_t section_size = 16;

class TemporaryFile {
 public:
  uint64_t size() const { return size_; }

  void append(Bytes bytes) {
    buffer_ += as_text(bytes);
    size_ += bytes.size();
    if (buffer_.size() >= 256 << 10) flush();
  }

  void overwrite_start(Bytes bytes) {
    flush();
    if (pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
      fail_with_errno(file_.name());
  }

  MappedFile finish() {
    flush();
    return MappedFile(file_);
  }

 private:
  void flush() {
    if (!write_all(file_.get(), buffer_)) fail_with_errno(file_.name());
    buffer_.clear();
  }

  FileDescriptor file_ = FileDescriptor::temporary();
  std::string buffer_;
  uint64_t size_ = 0;
};

// Lays out a file anew around other records. It takes only what the header leads to, since the rest of a
// damaged file may be records.
class FileLayout {
 public:
  // perfdata has read the header of `original`, so its events are all there.
  FileLayout(Bytes original, std::endian order)
      : original_(original), order_(order), start_(file_header_size) {
    std::ranges::copy(
        original.first(word_at(header_size_at) > features_at ? file_header_size : records_section_at),
        start_.begin());
    std::fill(&start_[records_section_at], &start_[features_at], 0);
    store<uint64_t>(&start_[header_size_at], file_header_size, order_);

    const Bytes table = section_at(events_section_at);
    std::vector<uint8_t> events(table.begin(), table.end());
    for (size_t end = word_at(event_size_at); end <= events.size(); end += word_at(event_size_at)) {
      const Bytes ids = section_at(word_at(events_section_at) + end - section_size);
      set_section(&events[end - section_size], start_.size(), ids.size());
      start_.insert(start_.end(), ids.begin(), ids.end());
    }
    set_section(&start_[events_section_at], start_.size(), events.size());
    start_.insert(start_.end(), events.begin(), events.end());
  }

  // All before the records.
  Bytes start() const { return start_; }

  // Once the records follow start() in `file`.
  void finish(TemporaryFile& file) {
    const uint64_t size = file.size() - start_.size();
    set_section(&start_[records_section_at], start_.size(), size);
    const uint64_t old_size = word_at(records_section_at + 8);
    if (size != 0 && old_size != 0 && old_size < original_.size()) {
      append_features(word_at(records_section_at) + old_size, file);
    } else {
      std::fill(&start_[features_at], &start_[file_header_size], 0);
    }
    file.overwrite_start(start_);
  }

 private:
  uint64_t word_at(uint64_t offset) const {
    return offset + 8 <= original_.size() ? load<uint64_t>(&original_[offset], order_) : 0;
  }

  // Empty unless all of it is there.
  Bytes section_at(uint64_t entry) const {
    const uint64_t offset = word_at(entry);
    const uint64_t size = word_at(entry + 8);
    return offset <= original_.size() && size <= original_.size() - offset ? original_.subspan(offset, size)
                                                                           : Bytes();
  }

  void set_section(uint8_t* entry, uint64_t offset, uint64_t size) const {
    store(entry, offset, order_);
    store(entry + 8, size, order_);
  }

  void append_features(uint64_t old_table, TemporaryFile& file) const {
    size_t count = 0;
    for (size_t byte = features_at; byte < file_header_size; ++byte) count += std::popcount(start_[byte]);
    std::vector<uint8_t> table(count * section_size);
    std::vector<Bytes> sections;
    uint64_t offset = file.size() + table.size();
    for (size_t entry = 0; entry < table.size(); entry += section_size) {
      const bool is_among_records = word_at(old_table + entry) < old_table;
      const Bytes section = sections.emplace_back(is_among_records ? Bytes() : section_at(old_table + entry));
      set_section(&table[entry], offset, section.size());
      offset += section.size();
    }
    file.append(table);
    for (const Bytes section : sections) file.append(section);
  }

  Bytes original_;
  std::endian order_;
  std::vector<uint8_t> start_;
};

class RecordCopier {
 public:
  RecordCopier(SampleRewriter& samples, std::endian order, packfile::OriginalRecording& original)
      : samples_(samples), order_(order), original_(original) {}

  void copy(perfdata::RecordStream& stream, TemporaryFile& file) {
    for (Bytes bytes; !(bytes = stream.next()).empty();) {
      const perfdata::Record record = perfdata::record_at(bytes.data(), order_);
      switch (record.type) {
        case RecordType::Sample: file.append(samples_.rewritten(bytes)); break;
        case RecordType::CallchainDeferred: file.append(samples_.rewritten_deferred_chain(bytes)); break;
        case RecordType::Compressed:
        case RecordType::Compressed2:
        case RecordType::Auxtrace:
        case RecordType::TracingData: copy_carrier(bytes, record, stream, file); break;
        default: file.append(bytes);
      }
    }
  }

 private:
  // A record with more inside it or after it.
  void copy_carrier(Bytes bytes, const perfdata::Record& record, perfdata::RecordStream& stream,
                    TemporaryFile& file) {
    const size_t size_field = record.type == RecordType::Compressed    ? 0
                              : record.type == RecordType::TracingData ? 4
                                                                       : 8;
    if (record.body.size() < size_field) {
      file.append(bytes);  // to count as damaged again
    } else if (record.type == RecordType::TracingData) {
      file.append(bytes);
      file.append(stream.take_payload(
          std::min(perfdata::tracing_data_size(record, order_), perfdata::most_tracing_data)));
    } else {
      ++original_.dropped_records[static_cast<uint32_t>(record.type)];
      if (record.type == RecordType::Auxtrace)
        stream.skip_payload(load<uint64_t>(record.body.data(), order_));
      else
        stream.unpack(record);
    }
  }

  SampleRewriter& samples_;
  std::endian order_;
  packfile::OriginalRecording& original_;
};

packfile::OriginalRecording describe_original(const profile::Session& session) {
  const perfdata::Header& header = session.header();
  return {.name = std::string(base_name(session.path())),
          .created = header.file.created,
          .modified = header.file.modified,
          .data_offset = header.data_offset,
          .data_size = header.data_size,
          .trace_bytes = session.reader().statistics().trace_bytes,
          .damage = session.reader().damage()};
}

}  // namespace

RewrittenRecording rewrite_recording(const profile::Session& session, SampleRewriter& samples) {
  const std::string& path = session.path();
  perfdata::OpenedRecording recording = perfdata::open_recording(path);
  if (recording.header.file.modified != session.header().file.modified)
    fail("{}: it changed while it was being packed; wait until perf record has ended", path);
  const std::endian order = recording.header.byte_order;
  std::error_code ignored;
  const MappedFile original(std::filesystem::is_directory(path, ignored) ? path + "/data" : path);

  RewrittenRecording result{{.member = recording.buffer_files.empty() ? "perf.data" : "perf.data/data",
                             .original = describe_original(session)}};
  packfile::PackedRecording& entry = result.entry;
  RecordCopier copier(samples, order, entry.original);

  TemporaryFile file;
  std::optional<FileLayout> layout;
  if (!recording.has_pipe_format) layout.emplace(original.bytes(), order);
  file.append(layout ? layout->start() : original.first(perfdata::pipe_header_size));
  entry.records_offset = file.size();
  copier.copy(recording.streams[0], file);
  entry.records_size = file.size() - entry.records_offset;
  // A file without records reads as one whose perf was killed, and would lose its trailer.
  if (entry.records_size == 0 && recording.buffer_files.empty())
    fail("{}: it has no record that can be read, so there is nothing to pack", path);
  if (layout) layout->finish(file);
  result.members.emplace_back(entry.member, file.finish());

  for (size_t index = 0; index < recording.buffer_files.size(); ++index) {
    const unsigned number = recording.buffer_files[index];
    TemporaryFile buffer;
    copier.copy(recording.streams[index + 1], buffer);
    result.members.emplace_back(entry.buffer_members[number] = fmt::format("{}.{}", entry.member, number),
                                buffer.finish());
  }
  return result;
}

}  // namespace perfsift::pack
