#pragma once

#include <mutex>
#include <set>

#include "symbols/name_source.h"

namespace perfsift::symbols {

// The text of a perf-PID.map, whose lines are "START SIZE name" in hex. A runtime appends a line for each
// piece of code that it makes, so lines overlap where it has reused memory.
class JitMap final : public NameSource {
 public:
  // Throws Error, naming `path`, if `text` has no such line.
  JitMap(std::string text, const std::string& path);

  // The last line that holds `address`.
  std::optional<Symbol> find(ElfAddress address) const override;
  // The same, as it is stored here; null if there is none.
  const Symbol* last_line_at(ElfAddress address) const;
  // Lines of several functions give one symbol with all their names.
  std::optional<Symbol> find(ElfAddress address, JitLines which) const;
  std::vector<Symbol> functions() const override;

  const Symbol& line(size_t number) const { return lines_[number]; }
  // The numbers of the lines that overlap a range, in order.
  std::vector<size_t> lines_in(ElfAddress start, ElfAddress end) const;
  std::vector<size_t> holders_of(ElfAddress address) const;
  bool overlaps(size_t number) const { return overlaps_[number]; }
  // Those that overlap another line.
  const std::vector<size_t>& overlapping_lines() const { return overlapping_lines_; }
  // Whether some of those are of different methods, and not only of different compilations.
  bool has_replaced_methods() const { return has_replaced_methods_; }

 private:
  // From `start`, up to the next piece or its own end, `line` is the last that holds an address.
  struct Piece {
    ElfAddress start;
    size_t line;
  };

  void find_overlaps();
  void cut_into_pieces();
  const std::vector<Piece>& pieces() const { return pieces_.empty() ? by_start_ : pieces_; }

  std::string text_;
  std::vector<Symbol> lines_;
  std::vector<Piece> by_start_;         // one for each line
  std::vector<ElfAddress> block_ends_;  // the highest end in each block of those
  std::vector<ElfAddress> reaches_;     // likewise, in it and all before it
  std::vector<bool> overlaps_;
  std::vector<size_t> overlapping_lines_;
  bool has_replaced_methods_ = false;
  std::vector<Piece> pieces_;             // empty where no lines overlap
  std::vector<ElfAddress> block_starts_;  // of each block of pieces(): few enough to stay in the cache
  mutable std::mutex mutex_;
  mutable std::set<std::string> joint_names_;
};

}  // namespace perfsift::symbols
