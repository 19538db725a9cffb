#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perfdata/format.h"
#include "perfdata/source.h"

namespace perfsift::perfdata {

constexpr uint64_t most_tracing_data = 256 << 20;
// Of the payload after such a record. Throws Error if it is damaged.
uint64_t tracing_data_size(const Record& record, std::endian order);

// Cuts one file or pipe into records, and unpacks the compressed ones in their place.
class RecordStream {
 public:
  RecordStream(std::unique_ptr<Source> source, std::endian order)
      : outer_(std::move(source)), order_(order) {}

  // The next whole record, or nothing at the end. It stays valid while its block() is held.
  Bytes next() {
    const Bytes record = take_whole(*current_);
    return record.empty() ? next_from_new_bytes() : record;
  }
  const Block& block() const { return current_->block(); }

  // For the record just returned, if it is compressed: its records come next.
  void unpack(const Record& record);
  // For the record just returned, if bytes follow that its size leaves out.
  std::vector<uint8_t> take_payload(uint64_t size);
  void skip_payload(uint64_t size);

  // Nothing more can be read without perhaps waiting for a writer.
  bool is_drained() const { return current_ == outer_.get() && outer_->unread().empty(); }
  uint64_t bytes_read() const { return fetched_ - outer_->unread().size(); }
  // Whether `bytes` end where bytes_read() does, as an unpacked record's do not.
  bool has_just_read(Bytes bytes) const { return bytes.data() + bytes.size() == outer_->unread().data(); }
  // Why the records ended early; empty if they did not.
  const std::string& damage() const { return damage_; }
  // That is only that the bytes ended within a record.
  bool is_cut_short() const { return damage_.starts_with(cut_short); }

 private:
  static constexpr std::string_view cut_short = "the last record is incomplete";

  Bytes take_whole(Source& source) const {
    const Bytes unread = source.unread();
    if (unread.size() < record_header_size) return {};
    const size_t size = load<uint16_t>(&unread[6], order_);
    if (size < record_header_size || size > unread.size()) return {};
    source.consume(size);
    return unread.first(size);
  }
  Bytes next_from_new_bytes();
  bool extend(Source& source);
  void stop(std::string_view cause);

  std::unique_ptr<Source> outer_;
  std::unique_ptr<ZstdSource> inner_;
  Source* current_ = outer_.get();
  std::endian order_;
  uint64_t fetched_ = outer_->unread().size();
  std::string damage_;
};

}  // namespace perfsift::perfdata
