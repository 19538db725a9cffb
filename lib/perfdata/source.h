#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/file.h"

struct ZSTD_DCtx_s;

namespace perfsift::perfdata {

// Keeps a block of records in memory for as long as samples point into it.
using Block = std::shared_ptr<const void>;

// A stream of bytes, seen through a window that moves on in blocks, so that memory does not grow with
// the recording.
class Source {
 public:
  virtual ~Source() = default;

  Bytes unread() const { return unread_; }
  void consume(size_t size) { unread_ = unread_.subspan(size); }
  // Makes unread() longer, perhaps by moving it to a new block. False if no more is to be had.
  virtual bool extend() = 0;
  // The block that holds unread().
  const Block& block() const { return block_; }

  static constexpr size_t block_size = 1 << 20;

 protected:
  Bytes unread_;
  Block block_;
};

class MappedSource final : public Source {
 public:
  // `part` lies in `file`.
  MappedSource(std::shared_ptr<const MappedFile> file, Bytes part);
  bool extend() override;

 private:
  std::shared_ptr<const MappedFile> file_;
  Bytes beyond_;
};

// A source whose bytes are copied into blocks of its own.
class BufferedSource : public Source {
 public:
  bool extend() final;

 private:
  virtual size_t produce(std::span<uint8_t> into) = 0;

  std::span<uint8_t> free_;
};

class PipeSource final : public BufferedSource {
 public:
  explicit PipeSource(FileDescriptor pipe);

 private:
  size_t produce(std::span<uint8_t> into) override { return pipe_.read_some(into); }

  FileDescriptor pipe_;
};

// The payloads of a file's compressed records are pieces of one zstd stream.
class ZstdSource final : public BufferedSource {
 public:
  ZstdSource();
  // `piece` must stay valid until extend() has returned false. That throws Error if it is damaged.
  void feed(Bytes piece) { input_ = piece; }

 private:
  size_t produce(std::span<uint8_t> into) override;

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
  Bytes input_;
  bool may_hold_output_ = false;
};

}  // namespace perfsift::perfdata
