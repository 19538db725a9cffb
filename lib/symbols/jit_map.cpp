#include "symbols/jit_map.h"

#include <fmt/ranges.h>

#include <queue>

#include "base/error.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "symbols/jit_names.h"
#include "symbols/line_fields.h"

namespace perfsift::symbols {
namespace {

constexpr size_t lines_in_block = 16;
constexpr size_t pieces_in_block = 16;
constexpr size_t most_joint_names = 8;

}  // namespace

JitMap::JitMap(std::string text, const std::string& path) : text_(std::move(text)) {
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

  by_start_.reserve(lines_.size());
  for (size_t line = 0; line < lines_.size(); ++line) by_start_.push_back({lines_[line].start, line});
  radix_sort(by_start_, [](const Piece& piece) { return piece.start.value; });
  find_overlaps();
  if (!overlapping_lines_.empty()) cut_into_pieces();
  for (size_t index = 0; index < pieces().size(); index += pieces_in_block)
    block_starts_.push_back(pieces()[index].start);
}

void JitMap::find_overlaps() {
  overlaps_.resize(lines_.size());
  size_t furthest = by_start_[0].line;
  for (size_t index = 0; index < by_start_.size(); ++index) {
    const size_t number = by_start_[index].line;
    const Symbol& line = lines_[number];
    const Symbol& earlier = lines_[furthest];
    if (number != furthest && line.start < earlier.end()) {
      overlaps_[number] = overlaps_[furthest] = true;
      has_replaced_methods_ |= jit_method_of(line.raw_name) != jit_method_of(earlier.raw_name);
    }
    if (line.end() >= earlier.end()) furthest = number;
    if (index % lines_in_block == 0) {
      block_ends_.emplace_back();
      reaches_.emplace_back();
    }
    block_ends_.back() = std::max(block_ends_.back(), line.end());
    reaches_.back() = lines_[furthest].end();
  }
  for (size_t number = 0; number < lines_.size(); ++number)
    if (overlaps_[number]) overlapping_lines_.push_back(number);
}

void JitMap::cut_into_pieces() {
  pieces_.reserve(by_start_.size());
  std::priority_queue<size_t> open_lines;
  for (auto next = by_start_.begin(); next != by_start_.end() || !open_lines.empty();) {
    ElfAddress here = next != by_start_.end() ? next->start : ElfAddress(UINT64_MAX);
    if (!open_lines.empty()) here = std::min(here, lines_[open_lines.top()].end());
    for (; next != by_start_.end() && next->start == here; ++next) open_lines.push(next->line);
    while (!open_lines.empty() && lines_[open_lines.top()].end() <= here) open_lines.pop();
    if (!open_lines.empty()) pieces_.push_back({here, open_lines.top()});
  }
}

const Symbol* JitMap::last_line_at(ElfAddress address) const {
  if (address < block_starts_[0]) return nullptr;
  // Without branches, since addresses come in no order.
  size_t block = 0;
  for (size_t count = block_starts_.size(); count > 1; count -= count / 2)
    block += block_starts_[block + count / 2] <= address ? count / 2 : 0;
  const auto rest = std::span(pieces()).subspan(block * pieces_in_block);
  size_t below = 0;
  for (const Piece& piece : rest.first(std::min(rest.size(), pieces_in_block)))
    below += piece.start <= address ? 1 : 0;
  const Symbol& line = lines_[rest[below - 1].line];
  return line.holds(address) ? &line : nullptr;
}

std::optional<Symbol> JitMap::find(ElfAddress address) const {
  const Symbol* line = last_line_at(address);
  return line != nullptr ? std::optional(*line) : std::nullopt;
}

std::optional<Symbol> JitMap::find(ElfAddress address, JitLines which) const {
  const std::vector<size_t> holders = holders_of(address);
  if (holders.empty()) return std::nullopt;
  const auto index_of = [&](uint16_t from_last) {
    return holders.size() - 1 - std::min<size_t>(from_last, holders.size() - 1);
  };
  Symbol symbol = lines_[holders[index_of(which.newest)]];
  std::vector<std::string> names;
  bool is_certain = true;
  for (size_t index = index_of(which.oldest);
       index <= index_of(which.newest) && names.size() <= most_joint_names; ++index) {
    const std::string_view raw_name = lines_[holders[index]].raw_name;
    is_certain = is_certain && raw_name == symbol.raw_name;
    if (std::string name = jit_method_name(raw_name); std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  }
  if (is_certain) return symbol;
  if (names.size() > most_joint_names) names.back() = "...";
  const std::scoped_lock lock(mutex_);
  symbol.raw_name = *joint_names_.insert(fmt::format("{}", fmt::join(names, " | "))).first;
  return symbol;
}

std::vector<size_t> JitMap::holders_of(ElfAddress address) const {
  const Symbol* last = last_line_at(address);
  if (last == nullptr) return {};
  const auto number = static_cast<size_t>(last - lines_.data());
  return overlaps(number) ? lines_in(address, address + 1) : std::vector{number};
}

std::vector<size_t> JitMap::lines_in(ElfAddress start, ElfAddress end) const {
  std::vector<size_t> found;
  auto index =
      static_cast<size_t>(std::ranges::lower_bound(by_start_, end, {}, &Piece::start) - by_start_.begin());
  while (index > 0 && reaches_[(index - 1) / lines_in_block] > start) {
    const size_t block = --index / lines_in_block;
    if (block_ends_[block] <= start) {
      index = block * lines_in_block;
    } else if (lines_[by_start_[index].line].end() > start) {
      found.push_back(by_start_[index].line);
    }
  }
  std::ranges::sort(found);
  return found;
}

std::vector<Symbol> JitMap::functions() const {
  std::vector<bool> is_listed(lines_.size());
  std::vector<Symbol> symbols;
  for (const Piece& piece : pieces()) {
    if (!is_listed[piece.line]) symbols.push_back(lines_[piece.line]);
    is_listed[piece.line] = true;
  }
  std::ranges::stable_sort(symbols, {}, &Symbol::start);
  return symbols;
}

}  // namespace perfsift::symbols
