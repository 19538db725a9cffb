#include "symbols/kallsyms.h"

#include "base/error.h"
#include "base/text.h"
#include "elf/compression.h"
#include "symbols/line_fields.h"

namespace perfsift::symbols {
namespace {

constexpr uint64_t smallest_page = 4096;

}  // namespace

// The core or one module. A symbol reaches to the next address in the list, and of several at one address
// the last is shown, as in perf.
class Kallsyms::Names final : public NameSource {
 public:
  // `end` is that of a module, which is wholly read by now.
  Names(const Kallsyms& list, const Entries& entries, uint64_t shift, std::optional<RuntimeAddress> end)
      : list_(list), entries_(entries), shift_(shift), end_(end) {}

  std::optional<Symbol> find(ElfAddress address) const override {
    const RuntimeAddress listed(address.value - shift_);
    const auto lock = list_.lock_in_turn();
    while ((entries_.empty() || entries_.back().address <= listed) && list_.read_more()) {
    }
    const auto above = std::ranges::upper_bound(entries_, listed, {}, &Entry::address);
    if (above == entries_.begin()) return std::nullopt;
    const Symbol symbol = symbol_of(above - 1);
    return symbol.holds(address) ? std::optional(symbol) : std::nullopt;
  }

  std::vector<Symbol> functions() const override {
    const auto lock = list_.lock_in_turn();
    while (list_.read_more()) {
    }
    std::vector<Symbol> symbols;
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry)
      if (const Symbol symbol = symbol_of(entry); entry->is_code && symbol.size != 0)
        symbols.push_back(symbol);
    return symbols;
  }

  void preload(const std::stop_token& stop) const override {
    while (!stop.stop_requested()) {
      const auto lock = list_.lock_in_turn();
      if (list_.is_past_code_ || !list_.read_more()) return;
    }
  }

 private:
  Symbol symbol_of(const Entries::const_iterator& entry) const {
    RuntimeAddress end = end_.value_or(entry->address + smallest_page);
    if (const auto next = entry + 1; next != entries_.end())
      end = end_ ? std::min(end, next->address) : next->address;
    return {ElfAddress(entry->address.value + shift_), std::max(end, entry->address) - entry->address,
            entry->name, entry->is_code ? SymbolKind::Function : SymbolKind::Data};
  }

  const Kallsyms& list_;
  const Entries& entries_;
  uint64_t shift_;
  std::optional<RuntimeAddress> end_;
};

Kallsyms::Kallsyms(FileDescriptor file, Origin origin) : file_(std::move(file)) {
  if (origin == Origin::Kernel) return;
  std::string& text = text_.emplace_back(file_.read_all());
  if (elf::is_packed_file(bytes_of(text))) text = as_text(elf::unpack_file(bytes_of(text), path()));
  parse(without_byte_order_mark(text));
  is_complete_ = true;
  if (core_.empty()) fail("{}: not a copy of /proc/kallsyms, whose lines are \"ADDRESS TYPE name\"", path());
  if (!std::ranges::is_sorted(core_, {}, &Entry::address))
    std::ranges::stable_sort(core_, {}, &Entry::address);
}

// A plain mutex would let the preloading thread take it again and again while a lookup waits.
std::unique_lock<std::mutex> Kallsyms::lock_in_turn() const {
  const std::scoped_lock queue(queue_mutex_);
  return std::unique_lock(mutex_);
}

bool Kallsyms::read_more() const {
  if (is_complete_) return false;
  std::array<uint8_t, 16 << 10> buffer;
  size_t size = 0;
  try {
    size = file_.read_some(buffer);
  } catch (const Error&) {
    unfinished_line_.clear();
  }
  is_complete_ = size == 0;
  const std::string_view text =
      text_.emplace_back(std::move(unfinished_line_.append(as_text(Bytes(buffer).first(size)))));
  const size_t whole = is_complete_ ? text.size() : text.rfind('\n') + 1;
  unfinished_line_ = text.substr(whole);
  parse(text.substr(0, whole));
  return true;
}

void Kallsyms::parse(std::string_view text) const {
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const std::optional<uint64_t> address = take_hex_field(line);
    if (!address || line.size() < 3 || !is_field_separator(line[1])) continue;
    const char type = static_cast<char>(line[0] | 0x20);  // lower case
    const bool is_code = type == 't' || type == 'w';
    if (!is_code && type != 'd' && type != 'b' && type != 'r') continue;

    std::string_view name = trim(line.substr(2));
    Entries* entries = &core_;
    if (const size_t bracket = name.ends_with(']') ? name.rfind('[') : std::string_view::npos;
        bracket != std::string_view::npos) {
      entries = &modules_[name.substr(bracket + 1, name.size() - bracket - 2)];
      name = trim(name.substr(0, bracket));
    }
    if (name.empty() || name.starts_with('$')) continue;
    entries->push_back({RuntimeAddress(*address), name, is_code});
    if (name == "_etext") is_past_code_ = true;
  }
}

bool Kallsyms::hides_addresses() const {
  const auto lock = lock_in_turn();
  // Per-CPU data may come first, from address 0, but no code is there.
  for (size_t index = 0;; ++index) {
    while (index == core_.size())
      if (!read_more()) return true;
    if (core_[index].is_code) return core_[index].address == RuntimeAddress();
  }
}

std::optional<RuntimeAddress> Kallsyms::address_of(std::string_view name) const {
  const auto lock = lock_in_turn();
  for (size_t index = 0;; ++index) {
    while (index == core_.size())
      if (!read_more()) return std::nullopt;
    if (core_[index].name == name) return core_[index].address;
  }
}

std::unique_ptr<NameSource> Kallsyms::core_names(uint64_t shift) const {
  return std::make_unique<Names>(*this, core_, shift, std::nullopt);
}

std::unique_ptr<NameSource> Kallsyms::module_names(std::string_view module, RuntimeAddress start,
                                                   uint64_t size) const {
  const auto lock = lock_in_turn();
  while (read_more()) {
  }
  const auto found = modules_.find(module);
  if (found == modules_.end()) return nullptr;
  Entries& entries = found->second;
  std::ranges::stable_sort(entries, {}, &Entry::address);
  const auto first_code = std::ranges::find_if(entries, &Entry::is_code);
  if (first_code == entries.end() || first_code->address - start >= smallest_page) return nullptr;
  return std::make_unique<Names>(*this, entries, -start.value, start + size);
}

}  // namespace perfsift::symbols
