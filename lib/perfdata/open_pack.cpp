#include "perfdata/open_pack.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "packfile/pack.h"
#include "perfdata/file_header.h"

namespace perfsift::perfdata {
namespace {

using packfile::Member;
using packfile::Pack;

// Each frame is unpacked straight into a block, behind what is left of the one before.
class PackedSource final : public Source {
 public:
  // Leaves out the first `skipped` bytes of `member`.
  PackedSource(std::shared_ptr<const Pack> pack, Member member, uint64_t skipped)
      : pack_(std::move(pack)), member_(member), position_(skipped) {}

  bool extend() override {
    // A member's frames start at multiples of this.
    constexpr size_t frame = packfile::largest_frame;
    const size_t added = std::min(frame - position_ % frame, member_.size - position_);
    if (added == 0) return false;
    const std::shared_ptr<uint8_t[]> fresh =
        std::make_unique_for_overwrite<uint8_t[]>(unread_.size() + added);
    std::ranges::copy(unread_, fresh.get());
    pack_->read(member_.offset + position_, {fresh.get() + unread_.size(), added});
    position_ += added;
    unread_ = {fresh.get(), unread_.size() + added};
    block_ = fresh;
    return true;
  }

 private:
  std::shared_ptr<const Pack> pack_;
  Member member_;
  uint64_t position_;
};

void read_packed_header(const std::string& path, const Pack& pack, OpenedRecording& recording) {
  const packfile::PackedRecording& packed = pack.manifest().recording;
  const MappedFile file(pack.contents_of(pack.member(packed.member), Workers(1)));
  file.first(packed.records_offset);
  file.load(file.unloaded_bytes().subspan(packed.records_offset + packed.records_size));
  try {
    const Signature signature = read_signature(file.unloaded_bytes());
    recording.header.byte_order = signature.byte_order;
    recording.has_pipe_format = signature.is_pipe;
    if (!signature.is_pipe) read_file_header(file.unloaded_bytes(), recording.header, recording.damage);
  } catch (const Error& error) {
    fail("{}: the pack is damaged: {}: {}", path, packed.member, error.what());
  }
}

}  // namespace

OpenedRecording open_pack(const std::string& path, MappedFile file) {
  const auto pack = std::make_shared<const Pack>(path, std::move(file));
  const packfile::PackedRecording& packed = pack->manifest().recording;
  OpenedRecording recording;
  read_packed_header(path, *pack, recording);

  const auto add_stream = [&](const Member& member, uint64_t skipped) {
    recording.record_bytes += member.size - skipped;
    recording.streams.emplace_back(std::make_unique<PackedSource>(pack, member, skipped),
                                   recording.header.byte_order);
  };
  add_stream({pack->member(packed.member).offset, packed.records_offset + packed.records_size},
             packed.records_offset);
  for (const auto& [number, name] : packed.buffer_members) {
    add_stream(pack->member(name), 0);
    recording.buffer_files.push_back(number);
  }

  const packfile::OriginalRecording& original = packed.original;
  recording.header.file = {path, original.created, original.modified, original.name,
                           !packed.has_all_registers};
  recording.header.data_offset = original.data_offset;
  recording.header.data_size = original.data_size;
  recording.damage = original.damage;
  recording.left_out.trace_bytes = original.trace_bytes;
  for (const auto& [type, count] : original.dropped_records)
    recording.left_out.records[RecordType{type}] = count;
  return recording;
}

}  // namespace perfsift::perfdata
