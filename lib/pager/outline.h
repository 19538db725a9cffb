#pragma once

#include <map>
#include <set>

#include "pager/viewport.h"
#include "report/excerpts.h"
#include "report/text.h"

namespace perfsift::pager {

// One table of a report as rows that fold. A block is a row with the lines of its call graph.
class Outline final : public Document {
 public:
  // The top level is shown, folded.
  Outline(const report::Report& report, const report::Table& table, const report::TextOptions& options);

  size_t block_count() const override { return blocks_.size(); }
  size_t line_count(size_t block) override;
  const Row& line(Position position) override;
  bool is_hidden(size_t block) const override;
  void reveal(size_t block) override;

  const report::Table& table() const { return table_; }
  std::vector<Row> heading() const;
  report::RowId row_of(size_t block) const { return blocks_[block].row; }
  // Where the call-chain entry on that line is: at its call, for a caller. None for any other line.
  profile::LocationId location_of(Position position);
  // A frame of that entry's function. None for any other line.
  profile::FrameId frame_of(Position position);

  enum class Fold : uint8_t { None, Closed, Open };
  Fold fold_at(Position position);
  // Both return where that line is afterwards.
  Position toggle(Position position);
  Position set_all_beneath(Position position, bool is_open);
  // The last of the lines that are unfolded beneath that one.
  Position last_beneath(Position position);
  void set_all(bool is_open);
  void set_verbose(bool verbose);

 private:
  static constexpr size_t none = SIZE_MAX;

  struct Block {
    report::RowId row;
    size_t parent = none;
    bool is_open = false;
  };
  struct ChainLine {
    Row row;
    size_t node = none;
  };
  struct Chains {
    report::Graph graph;
    std::set<size_t> closed;                      // nodes
    std::optional<std::vector<ChainLine>> lines;  // made when needed

    size_t end_of(size_t node) const;
  };

  bool may_have_chains(size_t block) const;  // or an excerpt, which folds with them

  Chains& chains_of(size_t block);
  const std::vector<ChainLine>& chain_lines(size_t block);
  size_t node_at(Position position);
  Position refolded(size_t block, size_t node);
  size_t end_of_block(size_t block) const;  // the first that is not beneath it
  void set_blocks(size_t first, size_t end, bool is_open);

  const report::Report& report_;
  const report::Table& table_;
  report::TableText text_;
  report::RowExcerpts excerpts_{report_};
  bool is_verbose_;
  report::GraphMaker graph_maker_;
  std::vector<Block> blocks_;
  std::map<size_t, Chains> chains_;  // by block
  Row row_;
};

}  // namespace perfsift::pager
