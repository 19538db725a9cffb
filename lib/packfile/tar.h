#pragma once

// The tar archive inside the frames.

#include <map>
#include <memory>

#include "packfile/frames.h"

struct archive;

namespace perfsift::packfile {

// Throws Error if it is not installed.
void require_libarchive();

// Where a file's contents are among the unpacked bytes.
struct Member {
  uint64_t offset = 0;
  uint64_t size = 0;
};
using Members = std::map<std::string, Member, std::less<>>;

// The names are only keys, and never paths. Throws Error for damage, and for anything but plain files.
Members list_members(const FrameReader& frames);

// Each file's contents start a frame, so that listing the members unpacks only their headers.
class TarWriter {
 public:
  explicit TarWriter(FrameWriter& frames);
  TarWriter(const TarWriter&) = delete;
  ~TarWriter();

  void add(const std::string& name, Bytes contents);
  // The same, in little memory.
  void add(const std::string& name, const MappedFile& file);
  void finish();

 private:
  void add(const std::string& name, Bytes contents, const MappedFile* file);
  void check(bool is_done) const;

  FrameWriter& frames_;
  std::exception_ptr failure_;  // of the output, which must not pass through libarchive
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace perfsift::packfile
