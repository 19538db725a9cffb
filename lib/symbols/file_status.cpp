#include "symbols/file_status.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/error.h"
#include "base/file.h"
#include "symbols/live_processes.h"

namespace perfsift::symbols {
namespace {

// On overlayfs and btrfs a map has another device or inode than stat() gives. Mapping the file shows which.
FileId id_when_mapped(const std::string& path) {
  try {
    const MappedFile mapped(path);
    for (const LiveMap& map : live_maps("self"))
      if (map.start == reinterpret_cast<uintptr_t>(mapped.bytes().data())) return map.file;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the file cannot be mapped
  }
  return {};
}

// tmpfs has no ioctl for the generation, but starts its file handles with it.
uint32_t generation_in_memory(int descriptor) {
  alignas(file_handle) std::array<uint8_t, sizeof(file_handle) + MAX_HANDLE_SZ> room{};
  auto* handle = reinterpret_cast<file_handle*>(room.data());
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (name_to_handle_at(descriptor, "", handle, &mount, AT_EMPTY_PATH) != 0) return 0;
  return load<uint32_t>(&room[sizeof(file_handle)], std::endian::native);
}

uint32_t generation_on_disk(int descriptor) {
  // The request's number says long, and file systems write an int.
  std::array<uint32_t, 2> generation{};
  return ioctl(descriptor, FS_IOC_GETVERSION, generation.data()) == 0 ? generation[0] : 0;
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  if (!is_regular_file(path)) return std::nullopt;
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  struct stat status {};
  struct statfs system {};
  if (fstat(file.get(), &status) != 0 || fstatfs(file.get(), &system) != 0) return std::nullopt;
  const bool is_in_memory = system.f_type == TMPFS_MAGIC;
  return FileStatus{{FileId::device_of(major(status.st_dev), minor(status.st_dev)), status.st_ino,
                     is_in_memory ? generation_in_memory(file.get()) : generation_on_disk(file.get())},
                    wall_time(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                    wall_time(status.st_ctim.tv_sec, status.st_ctim.tv_nsec),
                    is_in_memory,
                    status.st_nlink > 1};
}

bool is_mapped_file(const std::string& path, const FileStatus& status, const FileId& mapped) {
  // A device's number changes with each boot or container, while its inodes keep theirs. But each tmpfs
  // counts its inodes from 1.
  const auto matches = [&](const FileId& id) {
    return id.has_inode_of(mapped) && (id.device == mapped.device || !status.is_in_memory);
  };
  if (status.id.inode == mapped.inode) return matches(status.id);
  return matches(id_when_mapped(path));
}

}  // namespace perfsift::symbols
