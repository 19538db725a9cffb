#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "isa/arch.h"
#include "symbols/file_status.h"
#include "symbols/jit_dump.h"
#include "symbols/live_processes.h"
#include "symbols/locate.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

struct JitFilePlace {
  std::string path;
  bool is_given = false;  // the user vouches for it
};

// 0 if the process is gone.
int32_t pid_in_container(int32_t pid, const FileHost& host) {
  const std::string answer = host.ask(topic::innermost_pid, std::to_string(pid), [&] {
    const std::optional<int32_t> inner = innermost_pid(pid);
    return inner ? std::to_string(*inner) : "";
  });
  return parse_integer<int32_t>(answer).value_or(0);
}

std::vector<JitFilePlace> jit_map_places(const BinaryIdentity& binary, const Search& search) {
  std::vector<JitFilePlace> places;
  const std::string& symfs = search.options().symfs;
  const int32_t inner = search.is_running_kernel() ? pid_in_container(binary.pid, search.file_host()) : 0;
  if (!symfs.empty()) places.push_back({symfs + binary.path, true});
  if (!symfs.empty() && inner != 0) places.push_back({fmt::format("{}/tmp/perf-{}.map", symfs, inner), true});
  // The pid may belong to another process by now, so a map with the recorded pid goes first.
  places.push_back({binary.path});
  if (inner != 0) places.push_back({fmt::format("/proc/{}/root/tmp/perf-{}.map", binary.pid, inner)});
  return places;
}

// Maps and dumps outlast their processes, and pids come round again. Empty if it may be this process's.
std::string_view why_of_another_process(const JitFilePlace& place, const BinaryIdentity& binary,
                                        const Search& search) {
  const Evidence& evidence = search.evidence();
  if (search.trusts_local_files()) return "";
  if (evidence.is_pid_reused(binary)) return "a later process with the same pid has written over it";
  const std::optional<FileStatus> status = search.file_host().status(place.path);
  if (place.is_given || !status) return "";
  if (binary.time != 0 && evidence.is_before(status->modified, binary.time))
    return "it is older than the process, so an earlier one with that pid left it";
  const std::optional<WallTime>& finished = evidence.dates().finished;
  if (finished && status->modified > *finished + std::chrono::seconds(1) && evidence.survey()) {
    const auto process = evidence.survey()->jit_processes.find(binary.pid);
    if (process != evidence.survey()->jit_processes.end() && process->second.has_exited)
      return "it was written after the process had ended";
  }
  return "";
}

std::string read_if_trusted(const std::string& path, bool trust_any_owner) {
  const FileDescriptor file = FileDescriptor::open_regular(path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno(path);
  // Anyone can write to /tmp.
  if (!trust_any_owner && status.st_uid != 0 && status.st_uid != geteuid())
    fail("{}: owned by neither you nor root; use -f to read it anyway", path);
  return file.read_all();
}

std::unique_ptr<JitMap> read_jit_map(const std::string& path, const Search& search) {
  const FileHost& host = search.file_host();
  return host.accept(path, FileRole::JitMap, [&] {
    return std::make_unique<JitMap>(
        host.read(path, [&] { return read_if_trusted(path, search.options().force); }), path);
  });
}

// Null if no address was reused, or all of that was over when the recording began.
std::unique_ptr<JitHistory> trace_history(const JitMap& map, const std::string& path,
                                          const BinaryIdentity& binary, const Search& search) {
  const Evidence& evidence = search.evidence();
  if (map.overlapping_lines().empty()) return nullptr;
  // Which tier of one method ran is not worth a second reading of the recording.
  const Survey* survey = map.has_replaced_methods() ? evidence.survey() : nullptr;
  if (!survey || survey->last_time == 0) return std::make_unique<JitHistory>(map, nullptr);
  if (const auto status = search.file_host().status(path);
      binary.time == 0 && status && evidence.is_before(status->modified, survey->first_time))
    return nullptr;
  const auto process = survey->jit_processes.find(binary.pid);
  const bool is_known = process != survey->jit_processes.end() && process->second.start <= binary.time;
  return std::make_unique<JitHistory>(map, is_known ? &process->second : nullptr);
}

}  // namespace

Located locate_jit_map(const BinaryIdentity& binary, const Search& search) {
  Located located{.origin = ElfAddress()};
  for (const JitFilePlace& place : jit_map_places(binary, search)) {
    if (!search.file_host().exists(place.path)) continue;
    if (const std::string_view why = why_of_another_process(place, binary, search); !why.empty()) {
      if (!located.problem)
        located.problem = {
            Problem::Kind::Stale,
            fmt::format("{}: {}; use --symfs / if it is this process's map all the same, or record "
                        "again and have the runtime write one",
                        place.path, why)};
      continue;
    }
    try {
      std::unique_ptr<JitMap> map = read_jit_map(place.path, search);
      located.jit_history = trace_history(*map, place.path, binary, search);
      located.jit_map = map.get();
      located.names = std::move(map);
      located.problem.reset();
    } catch (const Error& error) {
      located.problem = {Problem::Kind::Unreadable, error.what()};
    }
    return located;
  }
  if (!located.problem)
    located.problem = {
        Problem::Kind::Missing,
        fmt::format(
            "{}: not found; have the runtime write it (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, "
            "python -X perf), or copy it there from the container and use --symfs /",
            binary.path)};
  return located;
}

Located locate_jit_dump(const BinaryIdentity& binary, const Search& search) {
  const std::variant<std::string, Problem> found = locate_path(binary, search);
  if (const auto* problem = std::get_if<Problem>(&found)) return {.problem = *problem};
  const JitFilePlace place{std::get<std::string>(found), !search.options().symfs.empty()};
  // A later process with the same pid truncates the dump, and so keeps its inode.
  if (const std::string_view why = why_of_another_process(place, binary, search); !why.empty())
    return {.problem = Problem{Problem::Kind::Stale,
                               fmt::format("{}: {}; use --symfs / if it is this process's dump all the same",
                                           place.path, why)}};
  try {
    // Samples from a pipe may be of code that is made after the dump has been read.
    const RecordingDates& dates = search.evidence().dates();
    const FileHost& host = search.file_host();
    const isa::Arch* arch = isa::find_arch(search.host().arch);
    const JitDump::Circumstances circumstances{
        dates.is_clock_monotonic,
        !dates.finished && !host.is_pack() && path_through_maps(binary.pid, binary.file),
        arch != nullptr ? arch->elf_machine : uint16_t{0}};
    std::unique_ptr<JitDump> dump = host.accept(place.path, FileRole::JitDump, [&] {
      return std::make_unique<JitDump>(place.path, host.map_or_fail(place.path), circumstances);
    });
    Located located{.origin = ElfAddress(),
                    .find_code = [read = dump.get()] { return Code{read->make_image()}; },
                    .jit_dump = dump.get()};
    located.names = std::move(dump);
    return located;
  } catch (const Error& error) {
    return {.problem = Problem{Problem::Kind::Unreadable, error.what()}};
  }
}

}  // namespace perfsift::symbols
