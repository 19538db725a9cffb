#pragma once

#include <memory>

#include "packfile/manifest.h"
#include "packfile/tar.h"

namespace perfsift::packfile {

// Whether the file starts or ends as a pack does. It may still be damaged.
bool is_pack(Bytes file);

// Why a reader would refuse to hold this much of a pack in memory; empty if it would not.
std::string why_too_large(uint64_t manifest_size, uint64_t unpacked_size, uint64_t stored_size);

// An open pack. Nothing of it is ever written to disk. Safe to share between threads. All its errors name it.
class Pack : public std::enable_shared_from_this<Pack> {
 public:
  // Throws Error if its table, its archive or its manifest is damaged, or it is of a later version.
  Pack(std::string path, MappedFile file);

  const Manifest& manifest() const { return manifest_; }
  // Reads all of it, and throws Error if it is not as it was written.
  void verify() const;
  // For a name in the manifest.
  const Member& member(std::string_view name) const { return members_.find(name)->second; }
  // Throws Error if those bytes are damaged.
  void read(uint64_t offset, std::span<uint8_t> into) const;
  // Memory for a member, into which each part is unpacked when it is first asked for.
  std::shared_ptr<const LazyContents> contents_of(const Member& member, const Workers& workers) const;

 private:
  void check_members() const;

  std::string path_;
  FrameReader frames_;
  Members members_;
  Manifest manifest_;
};

}  // namespace perfsift::packfile
