#pragma once

#include <mutex>

#include "symbols/binary_set.h"

namespace perfsift::symbols {

// Fetches files by build id from the servers in DEBUGINFOD_URLS. Without that variable it does nothing, and
// libdebuginfod, which is slow to load, is left alone. Safe to share between threads.
class Debuginfod {
 public:
  enum class Artifact : uint8_t { Executable, DebugInfo };

  Debuginfod(const FileHost& file_host, std::function<void(const DownloadProgress&)> on_progress);
  ~Debuginfod();

  // Whether the user named any server.
  bool is_wanted() const;
  // The path of the file in the client's cache. `name` is for the progress report.
  std::optional<std::string> fetch(Artifact artifact, const BuildId& id, std::string_view name) const;

 private:
  class Client;

  std::string download(Artifact artifact, const BuildId& id, std::string_view name) const;

  const FileHost& file_host_;
  std::function<void(const DownloadProgress&)> on_progress_;
  mutable std::mutex mutex_;
  mutable bool is_enabled_;
  mutable std::unique_ptr<Client> client_;
};

}  // namespace perfsift::symbols
