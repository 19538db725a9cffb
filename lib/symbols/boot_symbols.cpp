// A kernel keeps its symbols in arrays that no header points to:
//
//   count    32 bits (64 before Linux 4.20)
//   names    for each symbol, a length and that many bytes, each of which stands for a token
//   markers  the offset in `names` of every 256th symbol, as wide as the count
//   tokens   256 strings. The bytes that occur in names stand for themselves
//   index    the 16-bit offset of each token
//   offsets  32 bits for each symbol, in the order of addresses
//
// Each is aligned to 4 or 8 bytes. The offsets come before the count, with the address that they count from,
// or since Linux 6.4 after the index. The ten digits among the tokens are what can be searched for, and the
// index confirms them. The count is then the nearest word before the tokens whose names the markers confirm.

#include "symbols/boot_symbols.h"

#include <algorithm>
#include <array>

namespace perfsift::symbols {

class BootSymbols::Finder {
 public:
  Finder(Bytes memory, std::endian order) : memory_(memory), order_(order) {}

  std::optional<BootSymbols> find() && {
    constexpr std::array<char, 20> digits = {'0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
                                             '5', 0, '6', 0, '7', 0, '8', 0, '9', 0};
    for (size_t from = 0; steps_left_ > 0;) {
      const auto* found = static_cast<const uint8_t*>(
          from < memory_.size() ? memmem(&memory_[from], memory_.size() - from, digits.data(), digits.size())
                                : nullptr);
      if (found == nullptr) break;
      from = static_cast<size_t>(found - memory_.data());
      if (read_tokens(from) && find_names() && find_offsets()) return std::move(found_);
      from += digits.size();
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t token_count = 256;
  static constexpr size_t symbols_per_marker = 256;

  static size_t aligned(size_t offset, size_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
  }

  // Zero outside the memory.
  template <class T>
  T at(size_t offset) const {
    return offset < memory_.size() && sizeof(T) <= memory_.size() - offset ? load<T>(&memory_[offset], order_)
                                                                           : 0;
  }

  std::string_view token_at(size_t offset) const {
    constexpr size_t longest = 512;
    return offset < memory_.size()
               ? before_nul(memory_.subspan(offset, std::min(longest, memory_.size() - offset)))
               : "";
  }

  bool read_tokens(size_t digits) {
    size_t end = digits;
    for (size_t token = '0'; token < token_count; ++token) end += token_at(end).size() + 1;
    steps_left_ -= static_cast<int64_t>(end - digits);
    for (const size_t index : {aligned(end, 4), aligned(end, 8)}) {
      tokens_start_ = digits - at<uint16_t>(index + size_t{2} * '0');
      index_end_ = index + 2 * token_count;
      found_.tokens_.clear();
      size_t next = tokens_start_;
      while (found_.tokens_.size() < token_count &&
             next - tokens_start_ == at<uint16_t>(index + 2 * found_.tokens_.size()))
        next += found_.tokens_.emplace_back(token_at(next)).size() + 1;
      if (found_.tokens_.size() == token_count && tokens_start_ < digits && next == end) return true;
    }
    return false;
  }

  bool find_names() {
    constexpr size_t farthest = 64 << 20;
    for (size_t back = 8; back <= std::min(tokens_start_, farthest) && --steps_left_ > 0; back += 4) {
      count_start_ = tokens_start_ - back;
      const auto count = at<uint32_t>(count_start_);
      if (count <= symbols_per_marker || count > back / 2) continue;
      // No name is empty, so a zero is padding, or the other half of the count.
      const size_t start = count_start_ + (at<uint32_t>(count_start_ + 4) == 0 ? 8 : 4);
      if (const std::optional<size_t> end = read_names(start, count); end && has_markers(start, *end))
        return true;
    }
    return false;
  }

  // Gives their end.
  std::optional<size_t> read_names(size_t next, uint32_t count) {
    found_.entries_.clear();
    for (; count > 0; --count, --steps_left_) {
      size_t length = at<uint8_t>(next++);
      if (length >= 0x80) length = (length & 0x7f) | size_t{at<uint8_t>(next++)} << 7;
      if (length == 0 || next + length > tokens_start_) return std::nullopt;
      const std::string_view first = found_.tokens_[memory_[next]];
      const char type = first.empty() ? '\0' : static_cast<char>(first[0] | 0x20);
      if ((type < 'a' || type > 'z') && type != '?') return std::nullopt;
      found_.entries_.push_back({0, memory_.subspan(next, length)});
      next += length;
    }
    return next;
  }

  bool has_markers(size_t names_start, size_t names_end) const {
    const auto match = [&](size_t start, size_t width) {
      for (size_t index = symbols_per_marker; index < found_.size(); index += symbols_per_marker) {
        const size_t place = start + index / symbols_per_marker * width;
        const Bytes before = found_.entries_[index - 1].tokens;
        if ((width == 4 ? at<uint32_t>(place) : at<uint64_t>(place)) !=
            static_cast<size_t>(before.data() - memory_.data()) + before.size() - names_start)
          return false;
      }
      return true;
    };
    return match(aligned(names_end, 4), 4) || match(aligned(names_end, 8), 4) ||
           match(aligned(names_end, 8), 8);
  }

  bool find_offsets() {
    const size_t base_start = count_start_ / 8 * 8 - 8;
    return read_offsets(index_end_) || read_offsets(base_start - aligned(4 * found_.size(), 8));
  }

  bool read_offsets(size_t start) {
    const size_t count = found_.size();
    if (start > memory_.size() || 4 * count > memory_.size() - start) return false;
    const auto word = [&](size_t index) -> int64_t { return at<int32_t>(start + 4 * index); };
    // Where per-CPU variables have absolute addresses, they come first, and the others' offsets are negated.
    size_t absolute = 0;
    while (absolute < count && word(absolute) >= 0) ++absolute;
    const bool is_negated = absolute < count / 2 && word(count - 1) < word(absolute);
    if (is_negated && take_offsets(absolute, [&](size_t index) { return -1 - word(index); })) return true;
    if (word(0) >= 0) return take_offsets(0, [&](size_t index) { return word(index) & UINT32_MAX; });
    // Since Linux 7.0, each counts from its own place.
    return take_offsets(0, [&](size_t index) { return word(index) + 4 * static_cast<int64_t>(index); });
  }

  template <class Decode>
  bool take_offsets(size_t first, const Decode& decode) {
    auto& entries = found_.entries_;
    for (size_t index = first; index < entries.size(); ++index) {
      entries[index].offset = decode(index);
      if (index > first && entries[index].offset < entries[index - 1].offset) return false;
    }
    if (entries.back().offset == entries[first].offset) return false;
    entries.erase(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(first));
    return true;
  }

  Bytes memory_;
  std::endian order_;
  int64_t steps_left_ = 50'000'000;  // damaged input can look like many tables
  size_t count_start_ = 0;
  size_t tokens_start_ = 0;
  size_t index_end_ = 0;
  BootSymbols found_;
};

std::optional<BootSymbols> BootSymbols::find(Bytes memory, std::endian order) {
  return Finder(memory, order).find();
}

void BootSymbols::append_text(size_t index, std::string& out) const {
  constexpr size_t longest_name = 512;  // the kernel's own limit
  const size_t end = out.size() + longest_name;
  for (const uint8_t token : entries_[index].tokens)
    if (out.size() < end) out += tokens_[token];
}

std::optional<int64_t> BootSymbols::offset_of(std::string_view name) const {
  std::string text;
  for (size_t index = 0; index < size(); ++index) {
    if (!name.ends_with(tokens_[entries_[index].tokens.back()]) && entries_[index].tokens.size() > 1)
      continue;
    text.clear();
    append_text(index, text);
    if (std::string_view(text).substr(1) == name) return offset(index);
  }
  return std::nullopt;
}

}  // namespace perfsift::symbols
