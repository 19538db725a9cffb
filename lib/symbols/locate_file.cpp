// Finds the file of a program or library. The best evidence is a build id in the map record. A build id in
// the header is less, because perf reads it from whichever file has the path when the recording ends. Without
// either, only the mapped inode will do.

#include "base/error.h"
#include "base/text.h"
#include "symbols/candidates.h"
#include "symbols/debug_files.h"
#include "symbols/line_fields.h"
#include "symbols/locate.h"
#include "symbols/mapped_file.h"
#include "symbols/recorded_path.h"
#include "symbols/zip_archive.h"

namespace perfsift::symbols {
namespace {

using Verdict = MappedFileMatch::Verdict;

constexpr std::string_view symfs_advice = "put the recorded file at its path under a --symfs folder";
constexpr std::string_view modified = "modified since it was recorded, and the recording has no build id";

class FileLocator {
 public:
  FileLocator(const BinaryIdentity& binary, const Search& search)
      : binary_(binary),
        search_(search),
        symfs_(search.options().symfs),
        path_(without_deleted_mark(binary.archive.empty() ? binary.path : binary.archive)) {}

  Located locate() const {
    if (!binary_.build_id.empty()) return with_build_id(binary_.build_id);
    const std::vector<BuildId> listed = search_.evidence().listed_build_ids(binary_.path);
    return listed.empty() ? without_build_id() : with_listed_build_ids(listed);
  }

  // The one place that counts without a build id.
  MappedFileMatch find_without_build_id() const {
    if (!symfs_.empty() && path_.starts_with('/')) return {Verdict::Same, symfs_ + path_};
    return find_mapped_file(binary_, search_);
  }

  std::variant<std::string, Problem> find_path() const {
    const MappedFileMatch match = find_without_build_id();
    if (const std::optional<Problem> problem = why_refused(match)) return *problem;
    if (match.verdict == Verdict::Absent || !search_.file_host().is_file(match.path))
      return Candidates({}, search_).problem(binary_.path + ": not found", symfs_advice);
    return match.path;
  }

 private:
  // Null if there is no such file, or it has no code.
  std::unique_ptr<elf::File> open(Candidates& candidates, const std::string& path) const {
    if (binary_.archive.empty()) return candidates.first_with_code(std::array{path});
    return candidates.open_member(
        path, std::string_view(binary_.path).substr(binary_.archive.size() + member_mark.size()));
  }

  Located with_build_id(const BuildId& id) const {
    Candidates candidates(id, search_);
    Located located{.image = find_image(id, candidates), .build_id = id};
    if (located.image || use_debug_file_alone(located)) return located;
    located.problem = candidates.problem(
        fmt::format("{}: not found (build id {})", binary_.path, id.hex()),
        fmt::format("{}{}, or run `perf buildid-cache -a` on it",
                    search_.debuginfod().is_wanted() ? "debuginfod did not supply it; " : "", symfs_advice));
    return located;
  }

  // With a build id any place is safe to try.
  std::unique_ptr<elf::File> find_image(const BuildId& id, Candidates& candidates) const {
    const std::string link = system_binary_path(id);
    if (!symfs_.empty()) {
      if (auto image = open(candidates, symfs_ + path_)) return image;
      const std::array places = {fmt::format("{}/{}", symfs_, base_name(without_deleted_mark(binary_.path))),
                                 symfs_ + link};
      if (auto image = candidates.first_with_code(places)) return image;
    }
    if (auto image = open(candidates, path_)) return image;
    std::vector<std::string> places = search_.cache_paths(id, "elf");
    places.push_back(link);
    if (auto image = candidates.first_with_code(places)) return image;
    // A live process keeps its container's files, and its own program even when that is deleted.
    if (binary_.pid > 0)
      if (auto image = Candidates(id, search_)
                           .first_with_code(std::array{fmt::format("/proc/{}/root{}", binary_.pid, path_),
                                                       fmt::format("/proc/{}/exe", binary_.pid)}))
        return image;
    const auto fetched =
        search_.debuginfod().fetch(Debuginfod::Artifact::Executable, id, base_name(binary_.path));
    return fetched ? candidates.open(*fetched) : nullptr;
  }

  // A debug file does not say where the code lay in the binary, but the map record does.
  bool use_debug_file_alone(Located& located) const {
    std::unique_ptr<elf::File> file = find_debug_file(located.build_id, binary_, search_);
    if (!file) return false;
    if (has_code(*file)) {
      located.image = std::move(file);
      return true;
    }
    const std::optional<ElfAddress> start = address_of_code_map(*file, binary_.code_map);
    if (!start) return false;
    located.lone_debug_file = std::move(file);
    located.origin = *start - binary_.code_map.offset.value;
    return true;
  }

  std::optional<Problem> why_refused(const MappedFileMatch& match) const {
    if (binary_.pid > 0 && symfs_.empty() && search_.is_from_another_machine())
      return refusal(Problem::Kind::Missing,
                     fmt::format("recorded on {} without a build id", search_.host().hostname));
    if (match.verdict == Verdict::Replaced)
      return refusal(
          Problem::Kind::Stale,
          "not the file that was recorded (it has another inode, and the recording has no build id)");
    if (match.verdict == Verdict::Modified) return refusal(Problem::Kind::Stale, modified);
    return std::nullopt;
  }

  Located without_build_id() const {
    const MappedFileMatch match = find_without_build_id();
    if (std::optional<Problem> problem = why_refused(match)) return {.problem = std::move(problem)};

    Candidates candidates({}, search_);
    const bool is_deleted =
        match.verdict == Verdict::Absent && binary_.path.size() != path_.size() && binary_.archive.empty();
    std::unique_ptr<elf::File> image = is_deleted ? nullptr : open(candidates, match.path);
    if (!image) return {.problem = candidates.problem(binary_.path + ": not found", symfs_advice)};
    if (may_be_written_over(match, *image)) return {.problem = refusal(Problem::Kind::Stale, modified)};
    return {.image = std::move(image)};
  }

  // `cp -p` writes over an inode and leaves only its time of change, as chmod does. perf's cache moves that
  // time too, when it links to a file with a build id. Only that excuses it, and then the layout must fit.
  bool may_be_written_over(const MappedFileMatch& match, const elf::File& image) const {
    if (binary_.time == 0 || !match.status.id.is_known() || !binary_.file.is_known()) return false;
    const Evidence& evidence = search_.evidence();
    // Deleting a file changes it too, and a live process still has it.
    const bool is_changed = match.path.starts_with("/proc/")
                                ? match.status.changed > evidence.dates().finished.value_or(WallTime::max())
                                : evidence.is_after(match.status.changed, binary_.time) ||
                                      evidence.is_changed_later_in_this_boot(match.path, binary_.time);
    return is_changed && (!match.status.has_other_links || image.build_id().empty() ||
                          (binary_.code_map.size != 0 && !address_of_code_map(image, binary_.code_map)));
  }

  Located with_listed_build_ids(const std::vector<BuildId>& listed) const {
    std::vector<BuildId> ids = listed;
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    if (search_.trusts_local_files()) return ids.size() == 1 ? with_build_id(ids[0]) : without_build_id();
    if (!binary_.file.is_known()) return ids.size() == 1 ? with_build_id(ids[0]) : by_layout(ids, {});

    const std::vector<FileAtPath> files = search_.evidence().files_at(binary_.path);
    const MappedFileMatch match = find_mapped_file(binary_, search_);
    if (match.verdict == Verdict::Same && files.size() > 1) {
      Candidates any({}, search_);
      if (std::unique_ptr<elf::File> image = open(any, match.path)) return {.image = std::move(image)};
    }
    // In a pipe, perf inject reads the id of each file as its first sample goes by.
    const auto own =
        std::ranges::find_if(files, [&](const FileAtPath& file) { return file.id.is_same_as(binary_.file); });
    if (search_.evidence().has_injected_build_ids() && own != files.end() && ids.size() == files.size() &&
        listed.size() == files.size() && files.size() > 1)
      return with_build_id(listed[static_cast<size_t>(own - files.begin())]);

    const bool has_successor =
        own != files.end() && std::any_of(own + 1, files.end(), [&](const FileAtPath& file) {
          return file.id.device == binary_.file.device;
        });
    if (has_successor || was_replaced_while_recording(match)) return as_replaced(ids);

    // Containers of one image have the same inodes on devices of their own.
    std::vector<FileAtPath> namesakes;
    std::ranges::copy_if(files, std::back_inserter(namesakes), [&](const FileAtPath& file) {
      return file.id.device != binary_.file.device &&
             (!file.id.has_inode_of(binary_.file) || file.code_size != binary_.code_map.size);
    });
    return ids.size() == 1 && listed.size() > namesakes.size() ? with_build_id(ids[0])
                                                               : by_layout(ids, namesakes);
  }

  // Whether the file that perf took the build id from is no longer the mapped one.
  bool was_replaced_while_recording(const MappedFileMatch& match) const {
    const RecordingDates& dates = search_.evidence().dates();
    if (match.verdict == Verdict::Same || match.verdict == Verdict::Absent || !dates.finished ||
        match.status.id.device != binary_.file.device)
      return false;
    // perf's cache links to the file, which moves its time of change past the end.
    const auto is_in_time = [&](WallTime when) {
      const bool is_injected = search_.evidence().has_injected_build_ids() && search_.is_running_kernel();
      return when <= *dates.finished && (is_injected || (dates.created && when >= *dates.created));
    };
    return is_in_time(match.status.changed) ||
           (dates.created && match.status.modified >= *dates.created && is_in_time(match.status.modified));
  }

  Located as_replaced(std::span<const BuildId> successors) const {
    Candidates any({}, search_);
    if (std::unique_ptr<elf::File> image = symfs_.empty() ? nullptr : open(any, symfs_ + path_);
        image && std::ranges::count(successors, image->build_id()) == 0)
      return {.image = std::move(image)};
    return {.problem =
                refusal(Problem::Kind::Stale,
                        "replaced before perf read its build id, so the recording has only its successor's")};
  }

  // One of `ids` is this file's, or else it has none.
  Located by_layout(std::span<const BuildId> ids, std::span<const FileAtPath> namesakes) const {
    std::vector<Located> fitting;
    bool is_settled = std::ranges::count(namesakes, binary_.code_map.size, &FileAtPath::code_size) == 0;
    for (const BuildId& id : ids) {
      Located located = with_build_id(id);
      if (located.lone_debug_file ||
          (located.image && address_of_code_map(*located.image, binary_.code_map))) {
        fitting.push_back(std::move(located));
      } else if (!located.image && namesakes.empty()) {
        is_settled = false;
      }
    }
    if (is_settled && fitting.size() == 1) return std::move(fitting[0]);
    return {.problem =
                Problem{Problem::Kind::Missing,
                        fmt::format("{}: several files had this path, and the recording does not say which "
                                    "build id is whose; record with --buildid-mmap",
                                    binary_.path)}};
  }

  Problem refusal(Problem::Kind kind, std::string_view cause) const {
    return {kind, fmt::format("{}: {}; {}, or use --symfs / if this one is the same", binary_.path, cause,
                              symfs_advice)};
  }

  const BinaryIdentity& binary_;
  const Search& search_;
  const std::string& symfs_;
  std::string path_;  // of the file or its archive
};

}  // namespace

Located locate_file(const BinaryIdentity& binary, const Search& search) {
  return FileLocator(binary, search).locate();
}

std::variant<std::string, Problem> locate_path(const BinaryIdentity& binary, const Search& search) {
  return FileLocator(binary, search).find_path();
}

std::vector<StoredMember> locate_members(const BinaryIdentity& archive, const Search& search) {
  const MappedFileMatch match = FileLocator(archive, search).find_without_build_id();
  if (match.verdict != Verdict::Same) return {};
  // A line "START SIZE NAME" for each. The archive itself is needed only if one of them has samples.
  const std::string list = search.file_host().ask(topic::zip_members, match.path, [&] {
    std::string lines;
    try {
      const MappedFile file(match.path);
      if (as_text(file.bytes()).starts_with("\177ELF")) return lines;
      for (const StoredMember& member : list_stored_members(file.bytes()))
        if (member.name.find('\n') == std::string::npos)
          lines += fmt::format("{:x} {:x} {}\n", member.start.value, member.size, member.name);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): locate_file() says why, if it has samples
    }
    return lines;
  });
  std::vector<StoredMember> members;
  for (std::string_view rest = list; !rest.empty();) {
    std::string_view line = take_line(rest);
    const std::optional<uint64_t> start = take_hex_field(line);
    const std::optional<uint64_t> size = take_hex_field(line);
    if (start && size) members.push_back({std::string(line), FileOffset(*start), *size});
  }
  return members;
}

}  // namespace perfsift::symbols
