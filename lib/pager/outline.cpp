#include "pager/outline.h"

#include "report/graph_text.h"

namespace perfsift::pager {

using report::GraphOptions;

Outline::Outline(const report::Report& report, const report::Table& table, const report::TextOptions& options)
    : report_(report),
      table_(table),
      text_(report, table, options),
      is_verbose_(options.verbose),
      graph_maker_(report.classifier()) {
  std::vector<size_t> path;
  for (const report::RowId row : table.rows()) {
    path.resize(report.schema().options.hierarchy ? table.level_of(row) : 0);
    blocks_.push_back({row, path.empty() ? none : path.back()});
    path.push_back(blocks_.size() - 1);
  }
  if (report.schema().options.focus != report::Focus::None) set_all(true);
}

// The report's heading without its rules and empty lines, which would waste the screen.
std::vector<Row> Outline::heading() const {
  std::vector<Row> rows;
  text_.write_heading([&](const Row& row) {
    if (row.text().find_first_not_of("#. ") != std::string_view::npos) rows.push_back(row);
  });
  return rows;
}

size_t Outline::line_count(size_t block) {
  return blocks_[block].is_open && may_have_chains(block) ? 1 + chain_lines(block).size() : 1;
}

const Row& Outline::line(Position position) {
  if (position.line > 0) return chain_lines(position.block)[position.line - 1].row;
  text_.format_row(row_of(position.block), row_);
  return row_;
}

bool Outline::is_hidden(size_t block) const {
  while ((block = blocks_[block].parent) != none)
    if (!blocks_[block].is_open) return true;
  return false;
}

void Outline::reveal(size_t block) {
  while ((block = blocks_[block].parent) != none) blocks_[block].is_open = true;
}

bool Outline::may_have_chains(size_t block) const {
  return excerpts_.applies_to(table_, row_of(block)) || table_.may_have_graph(row_of(block));
}

Outline::Chains& Outline::chains_of(size_t block) {
  const auto [entry, is_new] = chains_.try_emplace(block);
  if (is_new && table_.may_have_graph(row_of(block)))
    entry->second.graph = table_.graph_of(row_of(block), graph_maker_);
  return entry->second;
}

// The first node after this one's subtree.
size_t Outline::Chains::end_of(size_t node) const {
  size_t end = node + 1;
  while (end < graph.nodes.size() && graph.nodes[end].depth > graph.nodes[node].depth) ++end;
  return end;
}

const std::vector<Outline::ChainLine>& Outline::chain_lines(size_t block) {
  Chains& chains = chains_of(block);
  if (chains.lines) return *chains.lines;
  report::Graph shown{.cost = chains.graph.cost};
  std::vector<size_t> originals;
  for (size_t node = 0; node < chains.graph.nodes.size();
       node = chains.closed.contains(node) ? chains.end_of(node) : node + 1) {
    shown.nodes.push_back(chains.graph.nodes[node]);
    originals.push_back(node);
  }
  std::vector<ChainLine>& lines = chains.lines.emplace();
  excerpts_.write_under(table_, row_of(block), [&](const Row& row) { lines.push_back({row}); });
  write_graph(report_, table_, shown, is_verbose_, [&](const Row& row, const report::GraphNode* node) {
    lines.push_back(
        {row, node != nullptr ? originals[static_cast<size_t>(node - shown.nodes.data())] : none});
  });
  return lines;
}

size_t Outline::node_at(Position position) {
  return position.line > 0 ? chain_lines(position.block)[position.line - 1].node : none;
}

profile::LocationId Outline::location_of(Position position) {
  const size_t node = node_at(position);
  if (node == none) return {};
  const Chains& chains = chains_of(position.block);
  // Going down from callers, only the costliest callee knows which of the function's calls led to it.
  const bool has_callee =
      report_.schema().graph_order == GraphOptions::Order::CallerFirst && chains.end_of(node) > node + 1;
  const profile::FrameId frame =
      has_callee ? chains.graph.nodes[node + 1].call_site : chains.graph.nodes[node].frame;
  return report_.profile().frames[frame].location;
}

profile::FrameId Outline::frame_of(Position position) {
  const size_t node = node_at(position);
  return node == none ? profile::FrameId() : chains_of(position.block).graph.nodes[node].frame;
}

Outline::Fold Outline::fold_at(Position position) {
  if (position.line == 0) {
    const bool has_rows =
        position.block + 1 < blocks_.size() && blocks_[position.block + 1].parent == position.block;
    if (!has_rows && !may_have_chains(position.block)) return Fold::None;
    return blocks_[position.block].is_open ? Fold::Open : Fold::Closed;
  }
  // In the other modes, a line is a whole chain or a part of one.
  const GraphOptions::Mode mode = report_.schema().options.graph.mode;
  const size_t node = node_at(position);
  if (node == none || (mode != GraphOptions::Mode::Graph && mode != GraphOptions::Mode::Fractal))
    return Fold::None;
  const Chains& chains = chains_of(position.block);
  if (chains.end_of(node) == node + 1) return Fold::None;
  return chains.closed.contains(node) ? Fold::Closed : Fold::Open;
}

Position Outline::refolded(size_t block, size_t node) {
  chains_of(block).lines.reset();
  const std::vector<ChainLine>& lines = chain_lines(block);
  return {block, 1 + static_cast<size_t>(std::ranges::find(lines, node, &ChainLine::node) - lines.begin())};
}

Position Outline::toggle(Position position) {
  if (fold_at(position) == Fold::None) return position;
  if (position.line == 0) {
    blocks_[position.block].is_open ^= true;
    return position;
  }
  const size_t node = node_at(position);
  std::set<size_t>& closed = chains_of(position.block).closed;
  if (closed.erase(node) == 0) closed.insert(node);
  return refolded(position.block, node);
}

Position Outline::set_all_beneath(Position position, bool is_open) {
  if (position.line == 0 || fold_at(position) == Fold::None) {
    set_blocks(position.block, end_of_block(position.block), is_open);
    return {position.block};
  }
  const size_t node = node_at(position);
  Chains& chains = chains_of(position.block);
  chains.closed.erase(chains.closed.lower_bound(node), chains.closed.lower_bound(chains.end_of(node)));
  if (!is_open) chains.closed.insert(node);
  return refolded(position.block, node);
}

size_t Outline::end_of_block(size_t block) const {
  size_t end = block + 1;
  while (end < blocks_.size() && blocks_[end].parent != none && blocks_[end].parent >= block) ++end;
  return end;
}

Position Outline::last_beneath(Position position) {
  if (fold_at(position) != Fold::Open) return position;
  if (position.line == 0) {
    const size_t last = end_of_block(position.block) - 1;
    return {last, line_count(last) - 1};
  }
  const size_t end = chains_of(position.block).end_of(node_at(position));
  const std::vector<ChainLine>& lines = chain_lines(position.block);
  for (size_t index = position.line; index < lines.size(); ++index)
    if (lines[index].node < end) position.line = index + 1;
  return position;
}

void Outline::set_all(bool is_open) { set_blocks(0, blocks_.size(), is_open); }

void Outline::set_blocks(size_t first, size_t end, bool is_open) {
  for (size_t block = first; block < end; ++block) blocks_[block].is_open = is_open;
  for (auto& [block, chains] : std::ranges::subrange(chains_.lower_bound(first), chains_.lower_bound(end))) {
    if (!chains.closed.empty()) chains.lines.reset();
    chains.closed.clear();
  }
}

void Outline::set_verbose(bool verbose) {
  is_verbose_ = verbose;
  for (auto& [block, chains] : chains_) chains.lines.reset();
}

}  // namespace perfsift::pager
