#include "symbols/live_processes.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace perfsift::symbols {

std::string read_if_there(const std::string& path) {
  try {
    return is_regular_file(path) ? FileDescriptor::open(path).read_all() : "";
  } catch (const Error&) {
    return "";
  }
}

// Lines are "START-END rwxp OFFSET MAJOR:MINOR INODE PATH".
std::vector<LiveMap> live_maps(std::string_view process) {
  std::vector<LiveMap> maps;
  const std::string text = read_if_there(fmt::format("/proc/{}/maps", process));
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 5) continue;
    const auto hex_pair = [](std::string_view field, char separator) {
      const size_t middle = field.find(separator);
      return std::pair(parse_integer<uint64_t>(field.substr(0, middle), 16).value_or(0),
                       parse_integer<uint64_t>(field.substr(middle + 1), 16).value_or(0));
    };
    const auto [start, end] = hex_pair(fields[0], '-');
    const auto [device_major, device_minor] = hex_pair(fields[3], ':');
    const FileId file{FileId::device_of(device_major, device_minor),
                      parse_integer<uint64_t>(fields[4]).value_or(0)};
    maps.push_back({start, end, file, std::string(fields.size() > 5 ? fields[5] : "")});
  }
  return maps;
}

std::optional<std::string> path_through_maps(int32_t pid, const FileId& file) {
  for (const LiveMap& map : live_maps(std::to_string(pid)))
    if (map.file.is_same_as(file))
      return fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, map.start, map.end);
  return std::nullopt;
}

std::optional<int32_t> innermost_pid(int32_t pid) {
  const std::string status = read_if_there(fmt::format("/proc/{}/status", pid));
  for (const std::string_view line : split(status, '\n'))
    if (line.starts_with("NSpid:")) return parse_integer<int32_t>(split(line, '\t').back());
  return std::nullopt;
}

bool process_maps_file(int32_t pid, std::string_view path) {
  return read_if_there(fmt::format("/proc/{}/maps", pid)).find(fmt::format(" {}\n", path)) !=
         std::string::npos;
}

}  // namespace perfsift::symbols
