#include "symbols/mapped_file.h"

#include <fmt/format.h>

#include "symbols/live_processes.h"
#include "symbols/recorded_path.h"

namespace perfsift::symbols {
namespace {

using Verdict = MappedFileMatch::Verdict;

std::string subject_of(const FileId& file, std::string_view place) {
  return fmt::format("{} {} {} {}", file.device, file.inode, file.generation, place);
}

MappedFileMatch match_file(std::string path, const BinaryIdentity& binary, const Search& search) {
  const FileHost& host = search.file_host();
  const std::optional<FileStatus> status = host.status(path);
  if (!status) return {Verdict::Absent, std::move(path)};
  if (binary.file.is_known() && !host.ask_whether(topic::is_mapped_file, subject_of(binary.file, path),
                                                  [&] { return is_mapped_file(path, *status, binary.file); }))
    return {Verdict::Replaced, std::move(path), *status};
  // A runtime maps its dump first, and then writes it.
  if (binary.kind == BinaryKind::JitDump) return {Verdict::Same, std::move(path), *status};
  // A time of modification may be set to the future, and the time of change follows chmod and ln too.
  const bool is_modified =
      search.evidence().is_after(std::min(status->modified, status->changed), binary.time);
  return {is_modified ? Verdict::Modified : Verdict::Same, std::move(path), *status};
}

}  // namespace

MappedFileMatch find_mapped_file(const BinaryIdentity& binary, const Search& search) {
  const std::string recorded = binary.archive.empty() ? binary.path : binary.archive;
  const std::string path = without_deleted_mark(recorded);
  const bool is_deleted = path != recorded;
  const FileHost& host = search.file_host();
  MappedFileMatch own = is_deleted ? MappedFileMatch{.path = path} : match_file(path, binary, search);
  if (binary.pid <= 0) return own;

  const std::string inside = fmt::format("/proc/{}/root{}", binary.pid, path);
  if (!binary.file.is_known()) {
    if (is_deleted || !search.is_running_kernel() ||
        !host.ask_whether(topic::process_maps, fmt::format("{} {}", binary.pid, path),
                          [&] { return process_maps_file(binary.pid, path); }))
      return own;
    MappedFileMatch theirs = match_file(inside, binary, search);
    return theirs.verdict == Verdict::Absent || theirs.status.id.is_same_as(own.status.id) ? own : theirs;
  }
  if (own.verdict == Verdict::Same || own.verdict == Verdict::Modified) return own;
  if (!is_deleted)
    if (MappedFileMatch theirs = match_file(inside, binary, search); theirs.verdict == Verdict::Same)
      return theirs;
  const std::string link = host.ask(topic::map_link, subject_of(binary.file, std::to_string(binary.pid)),
                                    [&] { return path_through_maps(binary.pid, binary.file).value_or(""); });
  if (!link.empty())
    for (const std::string& place : {fmt::format("/proc/{}/exe", binary.pid), link})
      if (MappedFileMatch theirs = match_file(place, binary, search); theirs.verdict == Verdict::Same)
        return theirs;
  return own;
}

std::optional<ElfAddress> address_of_code_map(const elf::File& file, const CodeMap& map) {
  const std::span<const elf::Segment> segments = file.segments();
  std::optional<ElfAddress> found;
  for (const uint64_t page : {4 << 10, 16 << 10, 64 << 10}) {
    for (const elf::Segment& segment : segments) {
      if (!segment.executable) continue;
      const ElfAddress start(segment.address.value / page * page);
      // To reserve the room, a loader makes the first segment's map as long as all of them.
      const bool may_span_all = &segment == segments.data() && map.offset == FileOffset();
      const auto ends_with = [&](const elf::Segment& last) {
        return (last.address + last.memory_size - start + page - 1) / page * page == map.size;
      };
      if (map.offset.value % page != 0 ||
          !(ends_with(segment) || (may_span_all && ends_with(segments.back()))))
        continue;
      if (found && found != start) return std::nullopt;
      found = start;
    }
    if (found) break;
  }
  return found;
}

}  // namespace perfsift::symbols
