#include "perfdata/record_stream.h"

#include <algorithm>

#include "base/error.h"

namespace perfsift::perfdata {

uint64_t tracing_data_size(const Record& record, std::endian order) {
  return (uint64_t{ByteReader(record.body, order, "a tracing record").u32()} + 7) / 8 * 8;
}

Bytes RecordStream::next_from_new_bytes() {
  while (damage_.empty()) {
    if (const Bytes record = take_whole(*current_); !record.empty()) return record;
    const Bytes unread = current_->unread();
    if (unread.size() >= record_header_size && load<uint16_t>(&unread[6], order_) < record_header_size) {
      stop("a record has an impossible size");
    } else if (extend(*current_)) {
      continue;
    } else if (current_ != outer_.get()) {
      current_ = outer_.get();  // the rest of a record may be in the next compressed piece
    } else if (!outer_->unread().empty() || (inner_ && !inner_->unread().empty())) {
      stop(cut_short);
    } else {
      break;
    }
  }
  return {};
}

void RecordStream::unpack(const Record& record) {
  if (current_ != outer_.get()) return;  // perf never nests them
  Bytes piece = record.body;
  if (record.type == RecordType::Compressed2) {
    ByteReader reader(record.body, order_, "a compressed record");
    const uint64_t size = reader.u64();
    piece = reader.bytes(std::min<uint64_t>(size, reader.remaining()));
  }
  if (!inner_) inner_ = std::make_unique<ZstdSource>();
  inner_->feed(piece);
  current_ = inner_.get();
}

std::vector<uint8_t> RecordStream::take_payload(uint64_t size) {
  while (current_->unread().size() < size && extend(*current_)) {
  }
  const Bytes there = current_->unread().first(std::min<uint64_t>(size, current_->unread().size()));
  std::vector<uint8_t> payload(there.begin(), there.end());
  skip_payload(size);
  return payload;
}

void RecordStream::skip_payload(uint64_t size) {
  while (size > current_->unread().size()) {
    size -= current_->unread().size();
    current_->consume(current_->unread().size());
    if (!extend(*current_)) {
      stop(cut_short);
      return;
    }
  }
  current_->consume(size);
}

bool RecordStream::extend(Source& source) {
  const size_t size_before = source.unread().size();
  bool extended = false;
  try {
    extended = source.extend();
  } catch (const Error& error) {
    if (&source == outer_.get()) throw;
    stop(error.what());
  }
  if (&source == outer_.get()) fetched_ += source.unread().size() - size_before;
  return extended;
}

void RecordStream::stop(std::string_view cause) {
  if (damage_.empty())
    damage_ = fmt::format("{}: nothing after byte {} of the records was read", cause, bytes_read());
  outer_->consume(outer_->unread().size());
  current_ = outer_.get();
}

}  // namespace perfsift::perfdata
