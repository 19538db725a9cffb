#pragma once

#include <map>
#include <mutex>

#include "packfile/manifest.h"
#include "symbols/file_host.h"

namespace perfsift::pack {

// A file that the search settled on, as it was then.
struct KeptFile {
  Bytes bytes() const { return mapped ? mapped->bytes() : bytes_of(text); }

  symbols::FileRole role{};
  std::optional<Inode> id;  // of a mapped one
  std::optional<MappedFile> mapped;
  std::string text;
};

// This machine, with a note of all that it is asked.
class NotingHost final : public symbols::FileHost {
 public:
  std::string ask(std::string_view topic, std::string_view subject,
                  FunctionRef<std::string()> find_out) const override;
  std::string read(const std::string& path, FunctionRef<std::string()> produce) const override;
  FileDescriptor open(const std::string& path) const override;
  void keep(const std::string& path, symbols::FileRole role) const override;

  // For when the search is over. files() throws Error if one went away between being found and being kept.
  const std::map<packfile::Question, packfile::Answer>& answers() const { return answers_; }
  const std::map<std::string, KeptFile>& files() const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<packfile::Question, packfile::Answer> answers_;
  mutable std::map<std::string, std::string> texts_;  // that were read, and perhaps not kept
  mutable std::map<std::string, KeptFile> files_;
  mutable std::exception_ptr failure_;
};

}  // namespace perfsift::pack
