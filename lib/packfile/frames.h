#pragma once

// zstd's seekable format: the data is cut into frames that unpack on their own, and a table of their sizes
// ends the file. To zstd and tar it is one ordinary stream, since they skip the table. Just before the table
// a pack has one more frame to skip, with the CRC-32 of all frames as they are stored. That finds damage
// several times faster than unpacking would.

#include <string>
#include <vector>

#include "base/file.h"
#include "base/output.h"
#include "base/workers.h"

namespace perfsift::packfile {

constexpr size_t largest_frame = 1 << 20;  // unpacked

class FrameWriter {
 public:
  FrameWriter(Output& output, const Workers& workers) : output_(output), workers_(workers) {}

  void write(Bytes bytes);
  // What is written next starts a frame.
  void end_frame() { is_frame_open_ = false; }
  // Returns the size of the file.
  uint64_t finish();

 private:
  void flush();

  Output& output_;
  const Workers& workers_;
  std::vector<std::string> pending_;
  bool is_frame_open_ = false;
  std::string table_;
  uint32_t checksum_ = 0;
  uint64_t stored_size_ = 0;
};

// The first `size` bytes that a zstd file unpacks to, or as many as can be had.
std::string unpack_start(Bytes file, size_t size);

// Whether it has the checksum before a table of frames.
bool ends_with_checksum(Bytes file);

// Safe to share between threads. Its errors do not name the file.
class FrameReader {
 public:
  // Throws Error if the table is missing or damaged.
  explicit FrameReader(MappedFile file);

  uint64_t size() const { return starts_.back().unpacked; }
  uint64_t stored_size() const { return file_.bytes().size(); }
  // Reads the whole file, and throws Error if it is not as it was written.
  void verify() const;
  // From `offset`, which is below size(), to the end of its frame.
  size_t rest_of_frame(uint64_t offset) const { return starts_[frame_at(offset) + 1].unpacked - offset; }
  // Fills `into` with the unpacked bytes from `offset` on. Throws Error if they are damaged.
  void read(uint64_t offset, std::span<uint8_t> into) const;

 private:
  struct Start {
    uint64_t stored = 0;
    uint64_t unpacked = 0;
  };

  size_t frame_at(uint64_t offset) const;
  size_t size_of_frame(size_t frame) const { return starts_[frame + 1].unpacked - starts_[frame].unpacked; }
  Bytes stored_frame(size_t frame) const;
  void unpack(size_t frame, std::span<uint8_t> into) const;

  MappedFile file_;
  std::vector<Start> starts_{{}};  // of each frame, and then their end
  uint32_t checksum_ = 0;
};

}  // namespace perfsift::packfile
