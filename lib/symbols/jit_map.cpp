#include "symbols/jit_map.h"

#include <queue>

#include "base/error.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "symbols/line_fields.h"

namespace perfsift::symbols {
namespace {

class JitMap final : public NameSource {
 public:
  JitMap(std::string text, const std::string& path) : text_(std::move(text)) {
    std::string_view rest = without_byte_order_mark(text_);
    if (trim(rest).empty())
      fail("{}: it is empty; the runtime may have been killed before it wrote its names", path);
    refuse_bare_carriage_returns(rest, path);
    lines_.reserve(rest.size() / 32);
    while (!rest.empty()) {
      std::string_view line = take_line(rest);
      const std::optional<uint64_t> start = take_hex_field(line);
      const std::optional<uint64_t> size = take_hex_field(line);
      const std::string_view name = trim(line);
      if (start && size && *start + *size > *start && !name.empty())
        lines_.push_back({ElfAddress(*start), *size, name});
    }
    if (lines_.empty()) fail("{}: not a JIT map, whose lines are \"START SIZE name\" in hex", path);
    cut_into_pieces();
  }

  std::optional<Symbol> find(ElfAddress address) const override {
    const auto above = std::ranges::upper_bound(pieces_, address, {}, &Piece::start);
    if (above == pieces_.begin() || !lines_[above[-1].line].holds(address)) return std::nullopt;
    return lines_[above[-1].line];
  }

  std::vector<Symbol> functions() const override {
    std::vector<bool> is_listed(lines_.size());
    std::vector<Symbol> symbols;
    for (const Piece& piece : pieces_) {
      if (!is_listed[piece.line]) symbols.push_back(lines_[piece.line]);
      is_listed[piece.line] = true;
    }
    std::ranges::stable_sort(symbols, {}, &Symbol::start);
    return symbols;
  }

 private:
  // From `start`, up to the next piece or its own end, `line` is the latest that holds an address.
  struct Piece {
    ElfAddress start;
    size_t line;
  };

  void cut_into_pieces() {
    std::vector<Piece> starts;
    starts.reserve(lines_.size());
    for (size_t line = 0; line < lines_.size(); ++line) starts.push_back({lines_[line].start, line});
    radix_sort(starts, [](const Piece& piece) { return piece.start.value; });

    pieces_.reserve(starts.size());
    std::priority_queue<size_t> open_lines;
    for (auto next = starts.begin(); next != starts.end() || !open_lines.empty();) {
      ElfAddress here = next != starts.end() ? next->start : ElfAddress(UINT64_MAX);
      if (!open_lines.empty()) here = std::min(here, lines_[open_lines.top()].end());
      for (; next != starts.end() && next->start == here; ++next) open_lines.push(next->line);
      while (!open_lines.empty() && lines_[open_lines.top()].end() <= here) open_lines.pop();
      if (!open_lines.empty()) pieces_.push_back({here, open_lines.top()});
    }
  }

  std::string text_;
  std::vector<Symbol> lines_;
  std::vector<Piece> pieces_;
};

}  // namespace

std::unique_ptr<NameSource> parse_jit_map(std::string text, const std::string& path) {
  return std::make_unique<JitMap>(std::move(text), path);
}

}  // namespace perfsift::symbols
