#include "symbols/symbol_index.h"

#include <elf.h>

#include <tuple>

#include "base/radix_sort.h"
#include "symbols/names.h"

namespace perfsift::symbols {
namespace {

// Assemblers and linkers leave labels that name nothing a reader would know: hidden ones, ".L1", and the
// "$x" and "$d" that tell code from data.
bool is_meaningful_label(const elf::Symbol& label) {
  return label.visibility != STV_HIDDEN && label.visibility != STV_INTERNAL && !label.name.empty() &&
         !label.name.starts_with('$') && !label.name.starts_with(".L");
}

// Of two names for one address, perf shows the one that ranks higher here, and then the longer one.
auto alias_rank(const elf::Symbol& symbol) {
  const auto underscores =
      static_cast<int64_t>(std::min(symbol.name.find_first_not_of('_'), symbol.name.size()));
  return std::tuple(!symbol.name.empty(), symbol.type != STT_NOTYPE, symbol.binding != STB_WEAK,
                    symbol.binding == STB_GLOBAL, -underscores);
}

// Most C++ aliases are the two forms of a constructor (C1, C2) or destructor (D1, D2), which read the same.
bool are_forms_of_one_function(std::string_view one, std::string_view other) {
  const auto at = static_cast<size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  return one.size() == other.size() && at > 0 && at < one.size() &&
         (one[at - 1] == 'C' || one[at - 1] == 'D') && one.substr(at + 1) == other.substr(at + 1);
}

bool is_better_alias(elf::Symbol candidate, elf::Symbol best) {
  if (are_forms_of_one_function(candidate.name, best.name)) return alias_rank(candidate) > alias_rank(best);
  const std::string candidate_name = demangle(candidate.name);
  const std::string best_name = demangle(best.name);
  candidate.name = candidate_name;
  best.name = best_name;
  return std::pair(alias_rank(candidate), candidate_name.size()) >
         std::pair(alias_rank(best), best_name.size());
}

}  // namespace

SymbolIndex::SymbolIndex(std::span<const elf::SymbolTable> tables, Content content)
    : tables_(tables), content_(content) {
  size_t total = 0;
  for (const elf::SymbolTable& table : tables) total += table.size();
  entries_.reserve(total);
  uint32_t number = 0;
  for (const elf::SymbolTable& table : tables) {
    for (size_t index = 0; index < table.size(); ++index, ++number) {
      const elf::Symbol symbol = table.without_name(index);
      const elf::Section* section = symbol.section;
      if (!section || !section->holds(symbol.address) || !section->is_loaded()) continue;
      if (section->is_code() != (content == Content::Code)) continue;
      if (symbol.type == STT_FUNC || symbol.type == STT_OBJECT || symbol.type == STT_GNU_IFUNC ||
          (symbol.type == STT_NOTYPE && is_meaningful_label(table[index])))
        entries_.push_back(
            {symbol.address, static_cast<uint32_t>(std::min<uint64_t>(symbol.size, none)), number});
    }
  }
  radix_sort(entries_, [](const Entry& entry) { return entry.start.value; });
  make_groups();
}

void SymbolIndex::make_groups() {
  groups_.reserve(entries_.size());
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    if (groups_.empty() || groups_.back().start != entry.start) {
      uint32_t enclosing = static_cast<uint32_t>(groups_.size()) - 1;
      while (enclosing != none && entry.start - groups_[enclosing].start >= groups_[enclosing].size)
        enclosing = groups_[enclosing].enclosing;
      groups_.push_back({entry.start, 0, index, enclosing});
    }
    groups_.back().size = std::max(groups_.back().size, entry.size);
  }
  best_entry_ = std::vector<std::atomic<uint32_t>>(groups_.size());
}

std::span<const SymbolIndex::Entry> SymbolIndex::entries_of(size_t group) const {
  const size_t end = group + 1 < groups_.size() ? groups_[group + 1].first_entry : entries_.size();
  return std::span(entries_).first(end).subspan(groups_[group].first_entry);
}

elf::Symbol SymbolIndex::read(const Entry& entry) const {
  size_t index = entry.number;
  const elf::SymbolTable* table = tables_.data();
  for (; index >= table->size(); ++table) index -= table->size();
  return (*table)[index];
}

elf::Symbol SymbolIndex::best_alias(size_t group) const {
  const std::span<const Entry> aliases = entries_of(group);
  uint32_t best = best_entry_[group].load(std::memory_order_relaxed);
  if (best == 0) {
    for (uint32_t index = 0; index < aliases.size(); ++index) {
      // A shorter alias names only a part. Of those without a size, perf considers the last.
      const uint32_t size = aliases[index].size;
      if (size == 0 ? index + 1 != aliases.size() : size != groups_[group].size) continue;
      if (best == 0 || is_better_alias(read(aliases[index]), read(aliases[best - 1]))) best = index + 1;
    }
    best_entry_[group].store(best, std::memory_order_relaxed);
  }
  return read(aliases[best - 1]);
}

std::optional<Symbol> SymbolIndex::symbol_of(size_t group, EndOfUnsized end_of_unsized) const {
  const Group& own = groups_[group];
  const elf::Symbol best = best_alias(group);
  if (best.name.empty()) return std::nullopt;
  const bool is_data = content_ == Content::Data || best.type == STT_OBJECT;
  Symbol symbol{own.start, own.size, best.name, is_data ? SymbolKind::Data : SymbolKind::Function};
  if (own.size != 0) return symbol;

  ElfAddress limit = std::min(next_start(own.start), best.section->address + best.section->size);
  if (own.enclosing != none) {
    // A global label in a function is a second way in; a local one is only a place in it.
    if (best.binding == STB_LOCAL || is_data) return std::nullopt;
    limit = std::min(limit, groups_[own.enclosing].start + groups_[own.enclosing].size);
  }
  symbol.size = end_of_unsized(own.start, limit) - own.start;
  return symbol;
}

std::optional<Symbol> SymbolIndex::find(ElfAddress address, EndOfUnsized end_of_unsized) const {
  const auto above = std::ranges::upper_bound(groups_, address, {}, &Group::start);
  for (uint32_t group = static_cast<uint32_t>(above - groups_.begin()) - 1; group != none;
       group = groups_[group].enclosing)
    if (const auto symbol = symbol_of(group, end_of_unsized); symbol && symbol->holds(address)) return symbol;
  return std::nullopt;
}

std::vector<Symbol> SymbolIndex::all(EndOfUnsized end_of_unsized) const {
  std::vector<Symbol> symbols;
  for (size_t group = 0; group < groups_.size(); ++group)
    if (const auto symbol = symbol_of(group, end_of_unsized)) symbols.push_back(*symbol);
  return symbols;
}

std::string_view SymbolIndex::ifunc_resolved_by(ElfAddress resolver) const {
  const auto group = std::ranges::lower_bound(groups_, resolver, {}, &Group::start);
  if (group == groups_.end() || group->start != resolver) return {};
  std::optional<elf::Symbol> best;
  for (const Entry& entry : entries_of(group - groups_.begin()))
    if (const elf::Symbol alias = read(entry);
        alias.type == STT_GNU_IFUNC && (!best || is_better_alias(alias, *best)))
      best = alias;
  // Some linkers keep only the resolver's own name.
  return best ? best->name : best_alias(group - groups_.begin()).name;
}

// Each object's local symbols follow an entry with the name of its source.
std::string_view SymbolIndex::unit_of(ElfAddress start) const {
  const auto group = std::ranges::lower_bound(groups_, start, {}, &Group::start);
  if (group == groups_.end() || group->start != start) return {};
  const elf::SymbolTable& table = tables_.front();
  const size_t number = entries_[group->first_entry].number;
  // A linker may make a hidden symbol local, and put it after any object's.
  if (number >= std::min(table.first_global(), table.size()) ||
      table.without_name(number).visibility != STV_DEFAULT)
    return {};
  for (size_t index = number; index-- > 0;)
    if (table.without_name(index).type == STT_FILE) return table[index].name;
  return {};
}

ElfAddress SymbolIndex::next_start(ElfAddress address) const {
  const auto above = std::ranges::upper_bound(groups_, address, {}, &Group::start);
  return above == groups_.end() ? ElfAddress(UINT64_MAX) : above->start;
}

}  // namespace perfsift::symbols
