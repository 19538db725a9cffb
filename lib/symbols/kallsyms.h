#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "base/file.h"
#include "base/function_ref.h"
#include "symbols/line_pages.h"
#include "symbols/name_source.h"

namespace perfsift::symbols {

// A list of kernel symbols, "ADDRESS TYPE name [module]" a line. Safe to share between threads.
class Kallsyms {
 public:
  enum class Origin : uint8_t {
    Copy,    // in any order, maybe compressed; read at once
    Kernel,  // the core in address order, then the modules; slow to produce, so read only as far as needed
  };

  // Throws Error if a copy cannot be read or has no symbols.
  Kallsyms(FileDescriptor file, Origin origin, bool is_of_running_kernel = false);
  // A copy that is in memory already.
  Kallsyms(std::string path, std::string text);

  const std::string& path() const { return file_.name(); }
  // It is /proc/kallsyms itself, and no copy.
  bool is_of_running_kernel() const { return is_of_running_kernel_; }
  // The kernel shows zeros to a reader who lacks the right to see addresses.
  bool hides_addresses() const;
  std::optional<RuntimeAddress> address_of(std::string_view name) const;

  // The core kernel's names, at their addresses plus `shift`. This list must outlive the result.
  std::unique_ptr<NameSource> core_names(uint64_t shift) const;
  // A module's names, by distance from `start`. Null if the list has it elsewhere or not at all: it is then
  // from another boot, and nothing says that it describes the same code.
  std::unique_ptr<NameSource> module_names(std::string_view module, RuntimeAddress start,
                                           uint64_t size) const;
  bool has_module(std::string_view module) const;
  // The module of a copy's last line, if any.
  std::string_view last_module() const { return last_module_; }

 private:
  class Names;
  struct Entry {
    RuntimeAddress address;
    std::string_view name;
    bool is_code;
  };
  using Entries = std::vector<Entry>;
  // A part of the core, or one module. Few of the core's are ever looked at, so they are parsed on demand.
  struct Page {
    Entry first;
    std::string_view unparsed;
    Entries entries;
  };
  using Pages = std::deque<Page>;

  void add_copy(std::string_view text);
  // These need the lock. read_more() is false at the end.
  bool read_more(std::unique_lock<std::mutex>& lock) const;
  void read_all(std::unique_lock<std::mutex>& lock) const;
  void add_core_page(std::string_view text) const;
  void add_mixed_page(std::string_view text) const;
  static void put_in_order(Page& page);
  static const Entries& entries_of(Page& page);
  // Takes lines off `text` up to one with a symbol of code or data, and sets `module` to its module's name.
  static std::optional<Entry> take_entry(std::string_view& text, std::string_view& module);
  std::optional<RuntimeAddress> find_in_core(FunctionRef<bool(const Entry&)> matches) const;

  FileDescriptor file_;
  bool is_of_running_kernel_ = false;
  std::string copy_;
  std::string_view last_module_;
  mutable LinePages text_{file_};  // for the thread that has set is_being_read_
  mutable std::mutex mutex_;
  mutable std::condition_variable has_grown_;
  mutable bool is_being_read_ = false;
  mutable bool is_complete_ = false;
  mutable bool is_past_code_ = false;
  mutable Pages core_;
  mutable std::map<std::string_view, Pages> modules_;
};

// A function from a name to its address in `list`, plus `shift`.
inline auto addresses_in(const Kallsyms& list, uint64_t shift) {
  return [&list, shift](std::string_view name) -> std::optional<uint64_t> {
    const std::optional<RuntimeAddress> address = list.address_of(name);
    return address ? std::optional(address->value + shift) : std::nullopt;
  };
}

}  // namespace perfsift::symbols
