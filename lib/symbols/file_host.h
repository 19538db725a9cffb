#pragma once

// All that finding files learns from outside the recording comes through a FileHost. That is how packs work:
// `perfsift pack` notes the answers and keeps the files, and a pack gives them back. The same search then
// runs on any machine, comes to the same files and the same warnings, and sees nothing of that machine.

#include <optional>
#include <string>

#include "base/file.h"
#include "base/function_ref.h"

namespace perfsift::symbols {

struct FileStatus;

// Packs store these names, with the subjects and answers that docs/pack.md lists. To change either, add a
// topic.
namespace topic {
constexpr std::string_view is_file = "is_file";
constexpr std::string_view exists = "exists";
constexpr std::string_view status = "status";
constexpr std::string_view is_mapped_file = "is_mapped_file";
constexpr std::string_view is_before_in_boot = "is_before_in_boot";
constexpr std::string_view is_changed_in_boot = "is_changed_in_boot";
constexpr std::string_view build_id = "build_id";
constexpr std::string_view checksum = "checksum";
constexpr std::string_view zip_members = "zip_members";
constexpr std::string_view refusal = "refusal";
constexpr std::string_view boot_image_misfit = "boot_image_misfit";
constexpr std::string_view same_host = "same_host";
constexpr std::string_view loaded_build_id = "loaded_build_id";
constexpr std::string_view is_running_kallsyms = "is_running_kallsyms";
constexpr std::string_view innermost_pid = "innermost_pid";
constexpr std::string_view process_maps = "process_maps";
constexpr std::string_view map_link = "map_link";
constexpr std::string_view debuginfod = "debuginfod";
constexpr std::string_view source = "source";
}  // namespace topic

enum class FileRole : uint8_t { Binary, DebugFile, JitMap, JitDump, Kernel, KernelSymbols, Btf, Source };

// This machine. Safe to share between threads.
class FileHost {
 public:
  virtual ~FileHost() = default;

  // What `find_out` returns or throws on the machine that has the files. A pack does not call it, and answers
  // a question that was never asked with nothing: so that must mean "no".
  virtual std::string ask(std::string_view, std::string_view /*subject*/,
                          FunctionRef<std::string()> find_out) const {
    return find_out();
  }
  // Empty if a pack lacks the file. Otherwise it throws Error as MappedFile does.
  virtual std::optional<MappedFile> map(const std::string& path) const { return MappedFile(path); }
  // For contents that cannot be mapped, or that grow. `produce` gets them. Empty if a pack lacks them.
  virtual std::string read(const std::string&, FunctionRef<std::string()> produce) const { return produce(); }
  // For those that are read a little at a time. Throws Error as FileDescriptor::open() does.
  virtual FileDescriptor open(const std::string& path) const { return FileDescriptor::open(path); }
  // Says that a file from one of those three has proved to be what was sought. No other goes into a pack.
  virtual void keep(const std::string&, FileRole) const {}
  virtual bool is_pack() const { return false; }

  bool ask_whether(std::string_view topic, std::string_view subject, FunctionRef<bool()> find_out) const {
    return !ask(topic, subject, [&] { return std::string(find_out() ? "yes" : ""); }).empty();
  }
  bool exists(const std::string& path) const;
  bool is_file(const std::string& path) const;
  std::optional<FileStatus> status(const std::string& path) const;
  // map() for a file that must be there.
  MappedFile map_or_fail(const std::string& path) const;

  // What `parse` makes of the file at `path`, which is then kept. If it throws Error, a pack has that in
  // place of the file.
  template <class Parse>
  auto accept(const std::string& path, FileRole role, const Parse& parse) const {
    std::optional<decltype(parse())> parsed;
    ask(topic::refusal, path, [&] {
      parsed.emplace(parse());
      return std::string();
    });
    keep(path, role);
    return parsed ? std::move(*parsed) : parse();
  }
};

}  // namespace perfsift::symbols
