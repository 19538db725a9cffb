#include "symbols/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "base/environment.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace perfsift::symbols {
namespace {

// The library's own default is 90 seconds, for each file.
std::chrono::seconds longest_silence() {
  const int seconds = parse_integer<int>(trim(environment("DEBUGINFOD_TIMEOUT"))).value_or(10);
  return std::chrono::seconds(seconds > 0 ? seconds : INT32_MAX);
}

const SharedLibrary& debuginfod_library() {
  static const SharedLibrary library("libdebuginfod.so.1", "a download");
  return library;
}

#define PERFSIFT_FROM_LIBRARY(function) PERFSIFT_FUNCTION_IN(debuginfod_library(), function)

}  // namespace

class Debuginfod::Client {
 public:
  explicit Client(const std::function<void(const DownloadProgress&)>& on_progress)
      : on_progress_(on_progress),
        handle_(PERFSIFT_FROM_LIBRARY(debuginfod_begin)(), PERFSIFT_FROM_LIBRARY(debuginfod_end)) {
    if (!handle_) throw std::bad_alloc();
    PERFSIFT_FROM_LIBRARY(debuginfod_set_user_data)(handle_.get(), this);
    PERFSIFT_FROM_LIBRARY(debuginfod_set_progressfn)
    (handle_.get(), [](debuginfod_client* handle, long received, long total) -> int {
      return !static_cast<Client*>(PERFSIFT_FROM_LIBRARY(debuginfod_get_user_data)(handle))
                  ->keep_waiting(received, total);
    });
  }

  std::optional<std::string> fetch(Artifact artifact, const BuildId& id, std::string_view name) {
    const auto find = artifact == Artifact::Executable ? PERFSIFT_FROM_LIBRARY(debuginfod_find_executable)
                                                       : PERFSIFT_FROM_LIBRARY(debuginfod_find_debuginfo);
    progress_ = {.name = name};
    last_news_ = Clock::now();
    // Newer versions of the library report nothing while a server is silent.
    if (on_progress_) on_progress_(progress_);
    char* path = nullptr;
    const int descriptor = find(handle_.get(), id.bytes().data(), static_cast<int>(id.bytes().size()), &path);
    const std::unique_ptr<char, decltype(&std::free)> owner(path, std::free);
    progress_.finished = true;
    if (on_progress_) on_progress_(progress_);
    if (descriptor < 0) return std::nullopt;
    close(descriptor);
    return path;
  }

  bool has_stalled() const { return Clock::now() - last_news_ >= longest_silence(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool keep_waiting(long received, long total) {
    // Without a URL, the library is only cleaning its cache.
    if (!PERFSIFT_FROM_LIBRARY(debuginfod_get_url)(handle_.get())) received = total = 0;
    if (static_cast<uint64_t>(received) != progress_.received) last_news_ = Clock::now();
    progress_.received = received;
    progress_.total = std::max(total, 0L);
    if (on_progress_) on_progress_(progress_);
    return !has_stalled();
  }

  const std::function<void(const DownloadProgress&)>& on_progress_;
  std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> handle_;
  DownloadProgress progress_;
  Clock::time_point last_news_;
};

Debuginfod::Debuginfod(const FileHost& file_host, std::function<void(const DownloadProgress&)> on_progress)
    : file_host_(file_host), on_progress_(std::move(on_progress)), is_enabled_(is_wanted()) {}

bool Debuginfod::is_wanted() const {
  return file_host_.ask_whether(topic::debuginfod, "",
                                [] { return !trim(environment("DEBUGINFOD_URLS")).empty(); });
}

Debuginfod::~Debuginfod() = default;

std::optional<std::string> Debuginfod::fetch(Artifact artifact, const BuildId& id,
                                             std::string_view name) const {
  const std::string subject = (artifact == Artifact::Executable ? "executable " : "debuginfo ") + id.hex();
  std::string path = file_host_.ask(topic::debuginfod, subject, [&] { return download(artifact, id, name); });
  return path.empty() ? std::nullopt : std::optional(std::move(path));
}

std::string Debuginfod::download(Artifact artifact, const BuildId& id, std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  if (!is_enabled_ || id.empty() || !debuginfod_library().is_loaded()) return {};
  if (!client_) client_ = std::make_unique<Client>(on_progress_);
  const std::optional<std::string> path = client_->fetch(artifact, id, name);
  // One wait for a dead server is enough, however many binaries there are.
  if (!path && client_->has_stalled()) is_enabled_ = false;
  return path.value_or("");
}

}  // namespace perfsift::symbols
