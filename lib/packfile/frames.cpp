#include "packfile/frames.h"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

#include "base/error.h"

namespace perfsift::packfile {
namespace {

constexpr uint32_t checksum_magic = ZSTD_MAGIC_SKIPPABLE_START;
constexpr uint32_t table_magic = ZSTD_MAGIC_SKIPPABLE_START + 0xe;
constexpr uint32_t footer_magic = 0x8f92eab1;
constexpr size_t skippable_header_size = 8;  // a magic and a size
constexpr size_t checksum_frame_size = skippable_header_size + 4;
constexpr size_t entry_size = 8;   // a frame's stored and unpacked sizes
constexpr size_t footer_size = 9;  // the number of entries, a byte of flags and a magic

void append_words(std::string& out, std::initializer_list<uint64_t> words) {
  for (const uint64_t word : words)
    for (unsigned byte = 0; byte < 4; ++byte) out += static_cast<char>(word >> 8 * byte);
}

uint32_t word_from_end(Bytes file, size_t distance) {
  return load<uint32_t>(file.last(distance).data(), std::endian::little);
}

uint64_t size_from_checksum_on(uint64_t entries) {
  return checksum_frame_size + skippable_header_size + entries * entry_size + footer_size;
}

std::string as_frame(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

}  // namespace

void FrameWriter::write(Bytes bytes) {
  while (!bytes.empty()) {
    if (!is_frame_open_ || pending_.back().size() == largest_frame) {
      if (pending_.size() >= size_t{8} * workers_.count()) flush();
      pending_.emplace_back();
      is_frame_open_ = true;
    }
    const size_t size = std::min(bytes.size(), largest_frame - pending_.back().size());
    pending_.back() += as_text(bytes.first(size));
    bytes = bytes.subspan(size);
  }
}

void FrameWriter::flush() {
  std::vector<std::string> frames(pending_.size());
  workers_.for_each(frames.size(),
                    [&](size_t index, unsigned) { frames[index] = as_frame(pending_[index]); });
  for (size_t index = 0; index < frames.size(); ++index) {
    const std::string& frame = frames[index];
    append_words(table_, {frame.size(), pending_[index].size()});
    checksum_ = libdeflate_crc32(checksum_, frame.data(), frame.size());
    stored_size_ += frame.size();
    output_.write(frame);
  }
  pending_.clear();
}

uint64_t FrameWriter::finish() {
  flush();
  append_words(table_, {checksum_frame_size, 0});
  std::string end;
  append_words(end, {checksum_magic, 4, checksum_, table_magic, table_.size() + footer_size});
  end += table_;
  append_words(end, {table_.size() / entry_size});
  end += '\0';
  append_words(end, {footer_magic});
  output_.write(end);
  return stored_size_ + end.size();
}

std::string unpack_start(Bytes file, size_t size) {
  if (file.size() < 4 || load<uint32_t>(file.data(), std::endian::little) != ZSTD_MAGICNUMBER) return {};
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  std::string start(size, '\0');
  ZSTD_inBuffer input{file.data(), file.size(), 0};
  ZSTD_outBuffer output{start.data(), start.size(), 0};
  ZSTD_decompressStream(context.get(), &output, &input);
  start.resize(output.pos);
  return start;
}

bool ends_with_checksum(Bytes file) {
  if (file.size() < footer_size || word_from_end(file, 4) != footer_magic) return false;
  const uint64_t end_size = size_from_checksum_on(word_from_end(file, footer_size));
  return end_size <= file.size() && word_from_end(file, end_size) == checksum_magic;
}

FrameReader::FrameReader(MappedFile file) : file_(std::move(file)) {
  const Bytes bytes = file_.bytes();
  if (!ends_with_checksum(bytes)) fail("it is cut short, or its end was changed");
  const uint64_t count = word_from_end(bytes, footer_size);
  const uint64_t end_size = size_from_checksum_on(count);
  const auto require = [](bool holds) {
    if (!holds) fail("its table of frames is wrong");
  };
  require(count > 0);
  ByteReader end(bytes.last(end_size), std::endian::little, "the table of frames");
  require(end.u32() == checksum_magic && end.u32() == 4);
  checksum_ = end.u32();
  require(end.u32() == table_magic && end.u32() == count * entry_size + footer_size);
  for (uint64_t frame = 1; frame < count; ++frame) {
    const Start sizes{end.u32(), end.u32()};
    require(sizes.stored > 0 && sizes.unpacked > 0 && sizes.unpacked <= largest_frame);
    starts_.push_back({starts_.back().stored + sizes.stored, starts_.back().unpacked + sizes.unpacked});
  }
  require(end.u32() == checksum_frame_size && end.u32() == 0 && end.u32() == count && end.u8() == 0 &&
          starts_.back().stored == bytes.size() - end_size);
}

void FrameReader::verify() const {
  uint32_t checksum = 0;
  for (size_t frame = 0; frame + 1 < starts_.size(); ++frame) {
    const Bytes stored = stored_frame(frame);
    // The table is not under the checksum, but each frame repeats its entry.
    if (ZSTD_getFrameContentSize(stored.data(), stored.size()) != size_of_frame(frame))
      fail("its table of frames is wrong");
    checksum = libdeflate_crc32(checksum, stored.data(), stored.size());
    file_.release(stored);
  }
  if (checksum != checksum_) fail("its checksum is wrong");
}

size_t FrameReader::frame_at(uint64_t offset) const {
  return static_cast<size_t>(std::ranges::upper_bound(starts_, offset, {}, &Start::unpacked) -
                             starts_.begin()) -
         1;
}

Bytes FrameReader::stored_frame(size_t frame) const {
  return file_.bytes().subspan(starts_[frame].stored, starts_[frame + 1].stored - starts_[frame].stored);
}

void FrameReader::read(uint64_t offset, std::span<uint8_t> into) const {
  if (offset > size() || into.size() > size() - offset) fail("a file reaches past its end");
  while (!into.empty()) {
    const size_t frame = frame_at(offset);
    const size_t wanted = std::min(into.size(), rest_of_frame(offset));
    if (wanted == size_of_frame(frame)) {
      unpack(frame, into.first(wanted));
    } else {
      std::vector<uint8_t> whole(size_of_frame(frame));
      unpack(frame, whole);
      std::copy_n(&whole[offset - starts_[frame].unpacked], wanted, into.begin());
    }
    offset += wanted;
    into = into.subspan(wanted);
  }
}

void FrameReader::unpack(size_t frame, std::span<uint8_t> into) const {
  const Bytes stored = stored_frame(frame);
  if (ZSTD_decompress(into.data(), into.size(), stored.data(), stored.size()) != into.size())
    fail("the frame at byte {} cannot be unpacked", starts_[frame].stored);
  file_.release(stored);
}

}  // namespace perfsift::packfile
