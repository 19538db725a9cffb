#include "packfile/pack.h"

#include <sys/mman.h>

#include <set>

#include "base/error.h"
#include "base/huge_page.h"
#include "base/lazy.h"

namespace perfsift::packfile {
namespace {

constexpr uint64_t largest_manifest = 64 << 20;

auto naming_damage(const std::string& path, const auto& step) {
  return in_context(path + ": the pack is damaged", step);
}

class UnpackedMember final : public LazyContents {
 public:
  UnpackedMember(std::shared_ptr<const Pack> pack, const Member& member, Workers workers)
      : pack_(std::move(pack)),
        offset_(member.offset),
        workers_(std::move(workers)),
        parts_((member.size + largest_frame - 1) / largest_frame) {
    if (member.size == 0) return;
    void* start = mmap(nullptr, member.size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    // Page faults would take as long as the unpacking.
    if (member.size >= huge_page_size) madvise(start, member.size, MADV_HUGEPAGE);
    room_ = {static_cast<uint8_t*>(start), member.size};
  }
  UnpackedMember(const UnpackedMember&) = delete;
  ~UnpackedMember() override {
    if (!room_.empty()) munmap(room_.data(), room_.size());
  }

  Bytes room() const override { return room_; }

  void load(Bytes part) const override {
    if (part.empty()) return;
    const auto start = static_cast<size_t>(part.data() - room_.data());
    std::vector<size_t> lacking;
    for (size_t index = start / largest_frame; index * largest_frame < start + part.size(); ++index)
      if (!parts_[index].ready()) lacking.push_back(index);
    if (lacking.empty()) return;
    workers_.for_each(lacking.size(), [&](size_t task, unsigned) {
      parts_[lacking[task]].get([&] {
        const std::span<uint8_t> rest = room_.subspan(lacking[task] * largest_frame);
        pack_->read(offset_ + lacking[task] * largest_frame,
                    rest.first(std::min(rest.size(), largest_frame)));
        return true;
      });
    });
  }

 private:
  std::shared_ptr<const Pack> pack_;
  uint64_t offset_;
  Workers workers_;
  std::vector<Lazy<bool>> parts_;
  std::span<uint8_t> room_;
};

std::optional<Manifest> read_manifest(const FrameReader& frames, const Members& members) {
  const auto found = members.find(manifest_name);
  if (found == members.end()) fail("it has no {}", manifest_name);
  if (const std::string why = why_too_large(found->second.size, 0, 0); !why.empty()) fail("{}", why);
  std::vector<uint8_t> json(found->second.size);
  frames.read(found->second.offset, json);
  return parse_manifest(as_text(json));
}

}  // namespace

bool is_pack(Bytes file) {
  if (as_text(file).starts_with("PERFILE2")) return false;
  // A tar archive starts with the name of its first file.
  return ends_with_checksum(file) || unpack_start(file, manifest_name.size()) == manifest_name;
}

std::string why_too_large(uint64_t manifest_size, uint64_t unpacked_size, uint64_t stored_size) {
  if (manifest_size > largest_manifest)
    return fmt::format("its manifest is larger than {} bytes", largest_manifest);
  // Programs and debug files shrink to a third or a tenth.
  const uint64_t limit = (uint64_t{1} << 30) + 50 * stored_size;
  if (unpacked_size <= limit) return {};
  return fmt::format("its files unpack to {} bytes, and the limit for a pack of its size is {}",
                     unpacked_size, limit);
}

Pack::Pack(std::string path, MappedFile file)
    : path_(std::move(path)), frames_(naming_damage(path_, [&] { return FrameReader(std::move(file)); })) {
  require_libarchive();
  members_ = naming_damage(path_, [&] { return list_members(frames_); });
  std::optional<Manifest> manifest = naming_damage(path_, [&] { return read_manifest(frames_, members_); });
  if (!manifest)
    fail("{}: the pack's format is later than version {}; it needs a newer perfsift", path_, format_version);
  manifest_ = *std::move(manifest);
  naming_damage(path_, [&] { check_members(); });
}

void Pack::check_members() const {
  const auto size_of = [&](const std::string& name) {
    if (!members_.contains(name)) fail("it lacks {}, which its manifest lists", name);
    return member(name).size;
  };
  const PackedRecording& recording = manifest_.recording;
  const uint64_t size = size_of(recording.member);
  if (recording.records_offset > size || recording.records_size > size - recording.records_offset)
    fail("the records reach past the end of {}", recording.member);
  // Records are streamed, a frame of each buffer at a time.
  uint64_t held = size - recording.records_size;
  for (const auto& [number, name] : recording.buffer_members)
    held += std::min<uint64_t>(size_of(name), largest_frame);
  std::set<std::string_view> counted;
  for (const auto& [path, file] : manifest_.files)
    if (counted.insert(file.member).second) held += size_of(file.member);
  if (const std::string why = why_too_large(0, held, frames_.stored_size()); !why.empty()) fail("{}", why);
}

void Pack::verify() const {
  naming_damage(path_, [&] { frames_.verify(); });
}

void Pack::read(uint64_t offset, std::span<uint8_t> into) const {
  naming_damage(path_, [&] { frames_.read(offset, into); });
}

std::shared_ptr<const LazyContents> Pack::contents_of(const Member& member, const Workers& workers) const {
  return std::make_shared<UnpackedMember>(shared_from_this(), member, workers);
}

}  // namespace perfsift::packfile
