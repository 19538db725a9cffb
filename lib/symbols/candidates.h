#pragma once

#include "base/function_ref.h"
#include "elf/file.h"
#include "symbols/search.h"

namespace perfsift::symbols {

// A separate debug file has the program's build id and sections, but not their bytes.
bool has_code(const elf::File& file);

// Tries files that may be the one with a build id, and remembers why the first to be refused was.
class Candidates {
 public:
  // Any file matches an empty id.
  Candidates(const BuildId& id, const Search& search, FileRole role = FileRole::Binary)
      : id_(id), host_(search.file_host()), role_(role) {}

  // Null if the file is absent, unreadable or another build.
  std::unique_ptr<elf::File> open(const std::string& path);
  // The same for a file that is stored in a zip file.
  std::unique_ptr<elf::File> open_member(const std::string& archive, std::string_view name);
  // The first that open() gives and `is_suitable` accepts.
  std::unique_ptr<elf::File> first_of(std::span<const std::string> paths,
                                      FunctionRef<bool(const elf::File&)> is_suitable);
  std::unique_ptr<elf::File> first_with_code(std::span<const std::string> paths);
  bool matches(const elf::File& file);

  // Why the first refused file was, else `missing`; followed by `advice`.
  Problem problem(std::string_view missing, std::string_view advice) const;

 private:
  // `name` is `path`, or that of a member of it.
  std::unique_ptr<elf::File> check(const std::string& path, const std::string& name,
                                   FunctionRef<std::unique_ptr<elf::File>(MappedFile)> parse);
  bool matches(const std::string& name, const BuildId& id);
  void refuse(Problem::Kind kind, std::string message);

  BuildId id_;
  const FileHost& host_;
  FileRole role_;
  std::optional<Problem> refusal_;
};

}  // namespace perfsift::symbols
