#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/candidates.h"
#include "symbols/jit_map.h"
#include "symbols/locate.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

// With a build id any place is safe to try.
std::vector<std::string> places_with_build_id(const BinaryIdentity& binary, const Search& search) {
  const std::string path = without_deleted_mark(binary.path);
  const std::string& symfs = search.options().symfs;
  const std::string link = system_binary_path(binary.build_id);
  std::vector<std::string> places;
  if (!symfs.empty()) places = {symfs + path, fmt::format("{}/{}", symfs, base_name(path)), symfs + link};
  places.push_back(path);
  std::ranges::move(search.cache_paths(binary.build_id, "elf"), std::back_inserter(places));
  places.push_back(link);
  return places;
}

// Without one, only the place where the recorded file should be.
std::vector<std::string> places_without_build_id(const BinaryIdentity& binary, const Search& search) {
  const std::string path = without_deleted_mark(binary.path);
  if (!search.options().symfs.empty() && path.starts_with('/')) return {search.options().symfs + path};
  if (path != binary.path) return {};
  if (binary.pid > 0 && search.is_running_kernel() && process_maps_file(binary.pid, path)) {
    const std::string inside = fmt::format("/proc/{}/root{}", binary.pid, path);
    struct stat own {};
    struct stat theirs {};
    if (stat(inside.c_str(), &theirs) == 0 &&
        (stat(path.c_str(), &own) != 0 || own.st_dev != theirs.st_dev || own.st_ino != theirs.st_ino))
      return {inside};
  }
  return {path};
}

// A live process keeps its container's files, and its own program even when that is deleted.
std::unique_ptr<elf::File> open_through_process(const BinaryIdentity& binary) {
  const std::array places = {fmt::format("/proc/{}/root{}", binary.pid, without_deleted_mark(binary.path)),
                             fmt::format("/proc/{}/exe", binary.pid)};
  return Candidates(binary.build_id).first_with_code(places);
}

std::vector<std::string> jit_map_places(const BinaryIdentity& binary, const Search& search) {
  std::vector<std::string> places;
  const std::string& symfs = search.options().symfs;
  if (!symfs.empty()) places.push_back(symfs + binary.path);
  if (const auto inner = search.is_running_kernel() ? innermost_pid(binary.pid) : std::nullopt) {
    if (!symfs.empty()) places.push_back(fmt::format("{}/tmp/perf-{}.map", symfs, *inner));
    // The pid may belong to another process by now, so a map with the recorded pid goes first.
    places.push_back(binary.path);
    places.push_back(fmt::format("/proc/{}/root/tmp/perf-{}.map", binary.pid, *inner));
  } else {
    places.push_back(binary.path);
  }
  return places;
}

std::unique_ptr<NameSource> read_jit_map(const std::string& path, bool trust_any_owner) {
  const FileDescriptor file = FileDescriptor::open_regular(path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno(path);
  // Anyone can write to /tmp.
  if (!trust_any_owner && status.st_uid != 0 && status.st_uid != geteuid())
    fail("{}: owned by neither you nor root; use -f to read it anyway", path);
  return parse_jit_map(file.read_all(), path);
}

}  // namespace

std::string without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return std::string(path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path);
}

Located locate_file(const BinaryIdentity& binary, const Search& search) {
  const BuildId& id = binary.build_id;
  if (id.empty() && binary.pid > 0 && search.options().symfs.empty() && search.is_from_another_machine())
    return {.problem =
                Problem{Problem::Kind::Missing,
                        fmt::format("{}: recorded on {} without a build id; put that machine's file under a "
                                    "--symfs folder, or use --symfs / if this one's is the same",
                                    binary.path, search.host().hostname)}};
  Candidates candidates(id);
  std::unique_ptr<elf::File> image = candidates.first_with_code(
      id.empty() ? places_without_build_id(binary, search) : places_with_build_id(binary, search));
  if (!image && !id.empty() && binary.pid > 0) image = open_through_process(binary);
  if (!image)
    if (const auto path =
            search.debuginfod().fetch(Debuginfod::Artifact::Executable, id, base_name(binary.path)))
      image = candidates.open(*path);
  if (image) return {.image = std::move(image)};

  const std::string missing =
      fmt::format("{}: not found{}", binary.path, id.empty() ? "" : " (build id " + id.hex() + ")");
  std::string advice = "put the recorded file under a --symfs folder";
  if (!id.empty()) advice += ", or run `perf buildid-cache -a` on it";
  if (!id.empty() && Debuginfod::is_wanted()) advice.insert(0, "debuginfod did not supply it; ");
  return {.problem = candidates.problem(missing, advice)};
}

Located locate_vdso(const BinaryIdentity& binary, const Search& search) {
  const BuildId& id = binary.build_id;
  std::vector<std::string> places = search.cache_paths(id, "vdso");
  if (const std::string& symfs = search.options().symfs; !symfs.empty())
    places.push_back(symfs + "/" + binary.path);
  Candidates candidates(id);
  if (auto image = candidates.first_with_code(places)) return {.image = std::move(image)};

  // A 32-bit process on a 64-bit kernel has another vDSO than this one, and another name for it.
  if (!id.empty() || (binary.path == "[vdso]" && search.is_running_kernel())) {
    try {
      std::unique_ptr<elf::File> image = elf::File::from_memory(binary.path, running_vdso());
      if (candidates.matches(*image)) return {.image = std::move(image)};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): this kernel has no vDSO
    }
  }
  return {.problem = candidates.problem(
              fmt::format("{}: not that of the running kernel", binary.path),
              fmt::format("put a copy from the recorded kernel in a --symfs folder, named {}", binary.path))};
}

Located locate_jit_map(const BinaryIdentity& binary, const Search& search) {
  const std::vector<std::string> places = jit_map_places(binary, search);
  const auto place =
      std::ranges::find_if(places, [](const std::string& path) { return access(path.c_str(), F_OK) == 0; });
  Located located{.origin = ElfAddress()};
  if (place == places.end()) {
    located.problem = {
        Problem::Kind::Missing,
        fmt::format(
            "{}: not found; have the runtime write it (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, "
            "python -X perf), or copy it there from the container",
            binary.path)};
    return located;
  }
  try {
    located.names = read_jit_map(*place, search.options().force);
  } catch (const Error& error) {
    located.problem = {Problem::Kind::Unreadable, error.what()};
  }
  return located;
}

}  // namespace perfsift::symbols
