#include "perfdata/open.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "packfile/pack.h"
#include "perfdata/file_header.h"
#include "perfdata/open_pack.h"

namespace perfsift::perfdata {
namespace {

FileDescriptor open_input(const std::string& path) {
  if (path != "-") return FileDescriptor::open(path);
  if (isatty(STDIN_FILENO) == 1) fail("standard input: a terminal is not a perf recording");
  return {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), display_name(path)};
}

// The file format keeps its names and build ids at the end, so one that comes through a pipe is spooled.
FileDescriptor spool(Source& pipe) {
  FileDescriptor copy = FileDescriptor::temporary();
  while (!pipe.unread().empty() || pipe.extend()) {
    if (!write_all(copy.get(), as_text(pipe.unread()))) fail_with_errno(copy.name());
    pipe.consume(pipe.unread().size());
  }
  return copy;
}

void add_mapped_stream(OpenedRecording& recording, std::shared_ptr<const MappedFile> file, Bytes records) {
  recording.record_bytes += records.size();
  recording.streams.emplace_back(std::make_unique<MappedSource>(std::move(file), records),
                                 recording.header.byte_order);
}

void open_mapped(OpenedRecording& recording, const FileDescriptor& input) {
  const auto file = std::make_shared<const MappedFile>(input);
  const Signature signature = read_signature(file->bytes());
  recording.header.byte_order = signature.byte_order;
  recording.has_pipe_format = signature.is_pipe;
  add_mapped_stream(recording, file,
                    signature.is_pipe ? file->bytes().subspan(pipe_header_size)
                                      : read_file_header(file->bytes(), recording.header, recording.damage));
}

RecordingFile describe_file(const FileDescriptor& input, const std::string& path) {
  RecordingFile file{path};
  struct statx status {};
  if (statx(input.get(), "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &status) != 0) return file;
  file.modified = wall_time(status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec);
  if ((status.stx_mask & STATX_BTIME) != 0)
    file.created = wall_time(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
  return file;
}

void open_pipe(OpenedRecording& recording, FileDescriptor input) {
  auto pipe = std::make_unique<PipeSource>(std::move(input));
  while (pipe->unread().size() < pipe_header_size && pipe->extend()) {
  }
  const Signature signature = read_signature(pipe->unread());
  recording.is_live = true;
  if (!signature.is_pipe) {
    open_mapped(recording, spool(*pipe));
    return;
  }
  pipe->consume(pipe_header_size);
  recording.has_pipe_format = true;
  recording.header.byte_order = signature.byte_order;
  recording.streams.emplace_back(std::move(pipe), signature.byte_order);
}

void open_buffer_files(OpenedRecording& recording, const std::filesystem::path& folder) {
  std::map<unsigned, std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto number = parse_integer<unsigned>(entry.path().extension().string().erase(0, 1));
    if (number && entry.path().stem() == "data") paths[*number] = entry.path().string();
  }
  for (const auto& [number, path] : paths) {
    const auto file = std::make_shared<const MappedFile>(path);
    add_mapped_stream(recording, file, file->bytes());
    recording.buffer_files.push_back(number);
  }
}

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "standard input" : path; }

OpenedRecording open_recording(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (is_folder && !is_regular_file(path + "/data"))
    fail("{}: not a perf recording: it is a folder without the file 'data' of perf record --threads", path);
  FileDescriptor input = open_input(is_folder ? path + "/data" : path);
  if (path != "-" && !is_folder && input.is_regular())
    if (MappedFile file(input); packfile::is_pack(file.bytes())) return open_pack(path, std::move(file));

  OpenedRecording recording;
  try {
    if (input.is_regular()) {
      open_mapped(recording, input);
      recording.header.file = describe_file(input, path);
    } else {
      open_pipe(recording, std::move(input));
    }
  } catch (const Error& error) {
    fail("{}: {}", display_name(path), error.what());
  }
  // A folder can also be named by its file 'data'.
  const std::filesystem::path file(path);
  if (is_folder || (recording.header.has_buffer_files && file.filename() == "data"))
    open_buffer_files(recording, is_folder ? file : file.parent_path() / ".");
  return recording;
}

}  // namespace perfsift::perfdata
