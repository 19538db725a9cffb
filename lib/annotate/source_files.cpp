#include "annotate/source_files.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "elf/file.h"
#include "symbols/file_host.h"
#include "symbols/file_status.h"

// libiberty has this function, and does not install its header.
extern "C" void* md5_buffer(const char* bytes, size_t size, void* digest);

namespace perfsift::annotate {
namespace {

// Debug information can name any file, and a source file is never this large.
constexpr size_t largest_source = 64 << 20;
// Only the start of every so many lines is indexed: an index of all could be larger than the file.
constexpr uint32_t lines_per_mark = 8;

std::optional<WallTime> modification_time(const symbols::FileHost& host, const std::string& path) {
  const std::optional<symbols::FileStatus> status = host.status(path);
  return status ? std::optional(status->modified) : std::nullopt;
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

SourceFile::SourceFile(const symbols::FileHost& host, const std::string& path, const symbols::Binary& binary,
                       Bytes md5)
    : file_(host.map_or_fail(path)) {
  const Bytes bytes = file_->bytes();
  if (bytes.size() > largest_source) return;
  host.keep(path, symbols::FileRole::Source);
  std::string_view rest = as_text(bytes);
  for (; !rest.empty(); take_line(rest))
    if (line_count_++ % lines_per_mark == 0)
      marks_.push_back(static_cast<uint32_t>(bytes.size() - rest.size()));
  if (!md5.empty()) {
    state_ = has_checksum(bytes, md5) ? State::Current : State::Different;
  } else {
    const auto built = modification_time(binary.file_host(), binary.image()->path());
    state_ = built && modification_time(host, path) > built ? State::Newer : State::Current;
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
  const symbols::FileHost& host = binary.file_host();
  try {
    const std::string found = host.ask(symbols::topic::source, path, [&] { return locate(path); });
    if (!found.empty()) return {host, found, binary, md5};
    // A pack may name any path, so of this machine's files only those in a folder that the user gave count.
    if (!host.is_pack() || search_.prefix.empty()) return {};
    const std::filesystem::path inside =
        std::filesystem::path("/" + std::string(without_folders(path, search_.prefix_strip)))
            .lexically_normal();
    return {symbols::FileHost(), search_.prefix + inside.string(), binary, md5};
  } catch (const Error&) {
    return {};
  }
}

std::string SourceFiles::locate(std::string_view path) const {
  std::vector<std::string> candidates;
  const std::string_view stripped = without_folders(path, search_.prefix_strip);
  if (!search_.prefix.empty()) candidates.push_back(fmt::format("{}/{}", search_.prefix, stripped));
  if (search_.prefix.empty() && search_.prefix_strip > 0) candidates.emplace_back(stripped);
  if (!search_.symfs.empty()) candidates.push_back(fmt::format("{}/{}", search_.symfs, path));
  candidates.emplace_back(path);
  const auto found = std::ranges::find_if(candidates, is_regular_file);
  return found != candidates.end() ? *found : "";
}

}  // namespace perfsift::annotate
