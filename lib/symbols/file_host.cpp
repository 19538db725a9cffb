#include "symbols/file_host.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/file_status.h"

namespace perfsift::symbols {

bool FileHost::exists(const std::string& path) const {
  return ask_whether(topic::exists, path, [&] { return access(path.c_str(), F_OK) == 0; });
}

bool FileHost::is_file(const std::string& path) const {
  return ask_whether(topic::is_file, path, [&] { return is_regular_file(path); });
}

std::optional<FileStatus> FileHost::status(const std::string& path) const {
  const std::string answer = ask(topic::status, path, [&] {
    const std::optional<FileStatus> found = status_of(path);
    return !found ? std::string()
                  : fmt::format("{} {} {} {} {} {:d} {:d}", found->id.device, found->id.inode,
                                found->id.generation, found->modified.time_since_epoch().count(),
                                found->changed.time_since_epoch().count(), found->is_in_memory,
                                found->has_other_links);
  });
  const std::vector<std::string_view> fields = split(answer, ' ');
  if (fields.size() != 7) return std::nullopt;
  const auto number = [&](size_t index) { return parse_integer<uint64_t>(fields[index]).value_or(0); };
  const auto time = [&](size_t index) { return wall_time(number(index)); };
  return FileStatus{{number(0), number(1), static_cast<uint32_t>(number(2))},
                    time(3),
                    time(4),
                    number(5) != 0,
                    number(6) != 0};
}

MappedFile FileHost::map_or_fail(const std::string& path) const {
  std::optional<MappedFile> file = map(path);
  if (!file) fail("{}: not in the pack", path);
  return *std::move(file);
}

}  // namespace perfsift::symbols
