#include "symbols/kallsyms.h"

#include "base/error.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "elf/compression.h"
#include "symbols/line_fields.h"

namespace perfsift::symbols {
namespace {

constexpr uint64_t smallest_page = 4096;

// The linker gives these any type.
bool is_end_mark(std::string_view name) { return name == "_etext" || name == "_edata" || name == "_end"; }

// Takes the last line off `text`, with the blank ones after it.
std::string_view take_last_line(std::string_view& text) {
  text = trim(text);
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  text.remove_suffix(line.size());
  return line;
}

}  // namespace

// The core or one module. A symbol reaches to the next address in the list, and of several at one address
// the last is shown, as in perf. Nothing tells how far the core's last symbol reaches.
class Kallsyms::Names final : public NameSource {
 public:
  // `end` is that of a module, which is wholly read by now.
  Names(const Kallsyms& list, Pages& pages, uint64_t shift, std::optional<RuntimeAddress> end)
      : list_(list), pages_(pages), shift_(shift), end_(end) {}

  std::optional<Symbol> find(ElfAddress address) const override {
    const RuntimeAddress listed(address.value - shift_);
    std::unique_lock lock(list_.mutex_);
    while ((pages_.empty() || pages_.back().first.address <= listed) && list_.read_more(lock)) {
    }
    const auto after =
        std::ranges::upper_bound(pages_, listed, {}, [](const Page& page) { return page.first.address; });
    if (after == pages_.begin()) return std::nullopt;
    const Entries& entries = entries_of(after[-1]);
    const Symbol symbol =
        symbol_of(after - 1, std::ranges::upper_bound(entries, listed, {}, &Entry::address) - 1);
    return symbol.holds(address) ? std::optional(symbol) : std::nullopt;
  }

  bool holds_no_other(const Symbol&) const override { return true; }

  std::vector<Symbol> functions() const override {
    std::unique_lock lock(list_.mutex_);
    list_.read_all(lock);
    std::vector<Symbol> symbols;
    for (auto page = pages_.begin(); page != pages_.end(); ++page) {
      const Entries& entries = entries_of(*page);
      for (auto entry = entries.begin(); entry != entries.end(); ++entry)
        if (const Symbol symbol = symbol_of(page, entry); entry->is_code && symbol.size != 0)
          symbols.push_back(symbol);
    }
    return symbols;
  }

  void preload(const std::stop_token& stop) const override {
    std::unique_lock lock(list_.mutex_);
    while (!stop.stop_requested() && !list_.is_past_code_ && list_.read_more(lock)) {
    }
  }

 private:
  Symbol symbol_of(const Pages::iterator& page, Entries::const_iterator entry) const {
    const Entry* next = entry + 1 != page->entries.end() ? &entry[1]
                        : page + 1 != pages_.end()       ? &page[1].first
                                                         : nullptr;
    RuntimeAddress end = end_.value_or(entry->address + 1);
    if (next != nullptr) end = end_ ? std::min(end, next->address) : next->address;
    return {ElfAddress(entry->address.value + shift_), std::max(end, entry->address) - entry->address,
            entry->name, entry->is_code ? SymbolKind::Function : SymbolKind::Data};
  }

  const Kallsyms& list_;
  Pages& pages_;
  uint64_t shift_;
  std::optional<RuntimeAddress> end_;
};

Kallsyms::Kallsyms(FileDescriptor file, Origin origin, bool is_of_running_kernel)
    : file_(std::move(file)), is_of_running_kernel_(is_of_running_kernel) {
  if (origin == Origin::Kernel) return;
  copy_ = file_.read_all();
  if (elf::is_packed_file(bytes_of(copy_))) copy_ = as_text(elf::unpack_file(bytes_of(copy_), path()));
  refuse_bare_carriage_returns(copy_, path());
  add_copy(without_byte_order_mark(copy_));
  if (core_.empty()) fail("{}: not a copy of /proc/kallsyms, whose lines are \"ADDRESS TYPE name\"", path());
}

Kallsyms::Kallsyms(std::string path, std::string text) : file_(-1, std::move(path)), copy_(std::move(text)) {
  add_copy(copy_);
}

void Kallsyms::add_copy(std::string_view text) {
  const auto take_last_module = [](std::string_view& lines) {
    std::string_view line = take_last_line(lines);
    std::string_view module;
    take_entry(line, module);
    return module;
  };
  std::string_view whole_lines = text;
  last_module_ = take_last_module(whole_lines);
  // A module's line that has lost its end would pass for one of the core.
  std::string_view before = whole_lines;
  const std::string_view cut_module =
      last_module_.empty() && !text.ends_with('\n') ? take_last_module(before) : "";
  add_mixed_page(cut_module.empty() ? text : whole_lines);
  modules_.erase(cut_module);
  is_complete_ = true;
}

void Kallsyms::read_all(std::unique_lock<std::mutex>& lock) const {
  while (read_more(lock)) {
  }
}

bool Kallsyms::read_more(std::unique_lock<std::mutex>& lock) const {
  if (is_complete_) return false;
  if (is_being_read_) {
    has_grown_.wait(lock);
    return true;
  }
  // Lookups go on meanwhile. Several pages at a time keep those that wait from waking often.
  std::array<std::string_view, 16> pages;
  std::exception_ptr failure;
  is_being_read_ = true;
  lock.unlock();
  try {
    for (std::string_view& page : pages) page = text_.next();
  } catch (...) {
    failure = std::current_exception();  // those that wait must still wake
  }
  lock.lock();
  is_being_read_ = false;
  has_grown_.notify_all();
  if (failure) std::rethrow_exception(failure);
  is_complete_ = pages.back().empty();
  for (const std::string_view page : pages) {
    if (page.find('[') == std::string_view::npos) {
      add_core_page(page);
    } else {
      add_mixed_page(page);
      is_past_code_ = true;
    }
  }
  return true;
}

void Kallsyms::add_core_page(std::string_view text) const {
  std::string_view module;
  const std::optional<Entry> first = take_entry(text, module);
  if (!first) return;
  if (!first->is_code && !core_.empty() && core_.back().first.is_code) is_past_code_ = true;
  core_.push_back({*first, text});
}

void Kallsyms::add_mixed_page(std::string_view text) const {
  Page core;
  std::string_view module;
  while (const std::optional<Entry> entry = take_entry(text, module)) {
    if (!module.empty()) modules_[module].resize(1);
    (module.empty() ? core : modules_[module][0]).entries.push_back(*entry);
  }
  if (core.entries.empty()) return;
  put_in_order(core);
  core_.push_back(std::move(core));
}

void Kallsyms::put_in_order(Page& page) {
  radix_sort(page.entries, [](const Entry& entry) { return entry.address.value; });
  page.first = page.entries.front();
}

const Kallsyms::Entries& Kallsyms::entries_of(Page& page) {
  if (!page.entries.empty()) return page.entries;
  page.entries.push_back(page.first);
  std::string_view module;
  while (const std::optional<Entry> entry = take_entry(page.unparsed, module)) page.entries.push_back(*entry);
  return page.entries;
}

std::optional<Kallsyms::Entry> Kallsyms::take_entry(std::string_view& text, std::string_view& module) {
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const std::optional<uint64_t> address = take_hex_field(line);
    if (!address || line.size() < 3 || !is_field_separator(line[1])) continue;
    const char type = static_cast<char>(line[0] | 0x20);  // lower case
    const bool is_code = type == 't' || type == 'w';
    std::string_view name = trim(line.substr(2));
    if (!is_code && type != 'd' && type != 'b' && type != 'r' && !is_end_mark(name)) continue;

    module = {};
    if (const size_t bracket = name.ends_with(']') ? name.rfind('[') : std::string_view::npos;
        bracket != std::string_view::npos) {
      module = name.substr(bracket + 1, name.size() - bracket - 2);
      name = trim(name.substr(0, bracket));
    }
    if (!name.empty() && !name.starts_with('$')) return Entry{RuntimeAddress(*address), name, is_code};
  }
  return std::nullopt;
}

std::optional<RuntimeAddress> Kallsyms::find_in_core(FunctionRef<bool(const Entry&)> matches) const {
  std::unique_lock lock(mutex_);
  for (size_t index = 0;; ++index) {
    while (index == core_.size())
      if (!read_more(lock)) return std::nullopt;
    for (const Entry& entry : entries_of(core_[index]))
      if (matches(entry)) return entry.address;
  }
}

bool Kallsyms::hides_addresses() const {
  // Per-CPU data may come first, from address 0, but no code is there.
  return find_in_core([](const Entry& entry) { return entry.is_code; }).value_or(RuntimeAddress()) ==
         RuntimeAddress();
}

std::optional<RuntimeAddress> Kallsyms::address_of(std::string_view name) const {
  return find_in_core([&](const Entry& entry) { return entry.name == name; });
}

std::unique_ptr<NameSource> Kallsyms::core_names(uint64_t shift) const {
  return std::make_unique<Names>(*this, core_, shift, std::nullopt);
}

std::unique_ptr<NameSource> Kallsyms::module_names(std::string_view module, RuntimeAddress start,
                                                   uint64_t size) const {
  std::unique_lock lock(mutex_);
  read_all(lock);
  const auto found = modules_.find(module);
  if (found == modules_.end()) return nullptr;
  // Only once, because names that were handed out read the entries.
  if (found->second[0].first.name.empty()) put_in_order(found->second[0]);
  const Entries& entries = found->second[0].entries;
  const auto first_code = std::ranges::find_if(entries, &Entry::is_code);
  if (first_code == entries.end() || first_code->address - start >= smallest_page) return nullptr;
  return std::make_unique<Names>(*this, found->second, -start.value, start + size);
}

bool Kallsyms::has_module(std::string_view module) const {
  std::unique_lock lock(mutex_);
  read_all(lock);
  return modules_.contains(module);
}

}  // namespace perfsift::symbols
