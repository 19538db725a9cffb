#include "annotate/source_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "elf/file.h"

// libiberty has this function, and does not install its header.
extern "C" void* md5_buffer(const char* bytes, size_t size, void* digest);

namespace perfsift::annotate {
namespace {

// Debug information can name any file, and a source file is never this large.
constexpr size_t largest_source = 64 << 20;
// Only the start of every so many lines is indexed: an index of all could be larger than the file.
constexpr uint32_t lines_per_mark = 8;

std::optional<std::pair<int64_t, int64_t>> modification_time(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool has_checksum(Bytes bytes, Bytes md5) {
  std::array<uint32_t, 4> digest{};
  md5_buffer(as_text(bytes).data(), bytes.size(), digest.data());
  return md5.size() == sizeof digest && std::memcmp(digest.data(), md5.data(), sizeof digest) == 0;
}

std::string_view without_folders(std::string_view path, unsigned count) {
  for (; count > 0; --count) {
    const size_t slash = path.find('/', path.find_first_not_of('/'));
    if (slash == std::string_view::npos) break;
    path.remove_prefix(slash + 1);
  }
  return path;
}

}  // namespace

SourceFile::SourceFile(const std::string& path, const symbols::Binary& binary, Bytes md5) : file_(path) {
  const Bytes bytes = file_->bytes();
  if (bytes.size() > largest_source) return;
  std::string_view rest = as_text(bytes);
  for (; !rest.empty(); take_line(rest))
    if (line_count_++ % lines_per_mark == 0)
      marks_.push_back(static_cast<uint32_t>(bytes.size() - rest.size()));
  if (!md5.empty()) {
    state_ = has_checksum(bytes, md5) ? State::Current : State::Different;
  } else {
    const auto built = modification_time(binary.image()->path());
    state_ = built && modification_time(path) > built ? State::Newer : State::Current;
  }
}

std::string_view SourceFile::indented_line(uint32_t number) const {
  if (number == 0 || (number - 1) / lines_per_mark >= marks_.size()) return "";
  std::string_view rest = as_text(file_->bytes()).substr(marks_[(number - 1) / lines_per_mark]);
  for (uint32_t skipped = 0; skipped < (number - 1) % lines_per_mark; ++skipped) take_line(rest);
  return take_line(rest);
}

const SourceFile& SourceFiles::find(const symbols::Binary& binary, std::string_view path, Bytes md5) const {
  std::unique_lock lock(mutex_);
  const Lazy<SourceFile>& file = files_[{&binary, path, as_text(md5)}];
  lock.unlock();
  return file.get([&] { return read(binary, path, md5); });
}

SourceFile SourceFiles::read(const symbols::Binary& binary, std::string_view path, Bytes md5) const {
  std::vector<std::string> candidates;
  const std::string_view stripped = without_folders(path, search_.prefix_strip);
  if (!search_.prefix.empty()) candidates.push_back(fmt::format("{}/{}", search_.prefix, stripped));
  if (search_.prefix.empty() && search_.prefix_strip > 0) candidates.emplace_back(stripped);
  if (!search_.symfs.empty()) candidates.push_back(fmt::format("{}/{}", search_.symfs, path));
  candidates.emplace_back(path);
  const auto found = std::ranges::find_if(candidates, is_regular_file);
  try {
    return found != candidates.end() ? SourceFile(*found, binary, md5) : SourceFile();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace perfsift::annotate
