#include "perfdata/source.h"

#include <fcntl.h>
#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "base/huge_page.h"

namespace perfsift::perfdata {
namespace {

struct MappedBlock {
  MappedBlock(std::shared_ptr<const MappedFile> mapping, Bytes part)
      : file(std::move(mapping)), bytes(part) {}
  ~MappedBlock() { file->release(bytes); }

  std::shared_ptr<const MappedFile> file;
  Bytes bytes;
};

}  // namespace

MappedSource::MappedSource(std::shared_ptr<const MappedFile> file, Bytes part)
    : file_(std::move(file)), beyond_(part) {}

bool MappedSource::extend() {
  if (beyond_.empty()) return false;
  // Blocks end on multiples of a huge page: releasing a part of one unmaps all of it.
  const size_t step =
      std::min(beyond_.size(),
               huge_page_size - static_cast<size_t>(beyond_.data() - file_->bytes().data()) % huge_page_size);
  file_->map_now(beyond_.first(step));
  block_ = std::make_shared<MappedBlock>(file_, beyond_.first(step));
  unread_ = {beyond_.data() - unread_.size(), unread_.size() + step};
  beyond_ = beyond_.subspan(step);
  return true;
}

bool BufferedSource::extend() {
  if (free_.empty()) {
    const size_t size = std::max(block_size, 2 * unread_.size());
    const std::shared_ptr<uint8_t[]> fresh = std::make_unique_for_overwrite<uint8_t[]>(size);
    std::ranges::copy(unread_, fresh.get());
    unread_ = {fresh.get(), unread_.size()};
    free_ = std::span(fresh.get(), size).subspan(unread_.size());
    block_ = fresh;
  }
  const size_t added = produce(free_);
  unread_ = {unread_.data(), unread_.size() + added};
  free_ = free_.subspan(added);
  return added > 0;
}

PipeSource::PipeSource(FileDescriptor pipe) : pipe_(std::move(pipe)) {
  // A larger buffer lets the writer run on while a batch is resolved. It does no harm if refused.
  fcntl(pipe_.get(), F_SETPIPE_SZ, static_cast<int>(block_size));
}

ZstdSource::ZstdSource() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

size_t ZstdSource::produce(std::span<uint8_t> into) {
  ZSTD_inBuffer input{input_.data(), input_.size(), 0};
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos == 0 && (input.pos < input.size || may_hold_output_)) {
    const size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(status) != 0)
      fail("compressed records cannot be unpacked ({})", ZSTD_getErrorName(status));
    may_hold_output_ = output.pos == output.size;
  }
  input_ = input_.subspan(input.pos);
  return output.pos;
}

}  // namespace perfsift::perfdata
