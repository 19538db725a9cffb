#include "profile/map_tree.h"

#include <bit>

namespace perfsift::profile {

// A leaf has no children, and any other node two. The starts below a node differ first in the bit that parts
// its children.
struct MapTree::Node {
  using Link = std::shared_ptr<const Node>;

  struct Leaf;

  static Link leaf(const Mapping& mapping);
  const Mapping* mapping() const;  // of a leaf

  // Either may be null. All of `lower` comes before all of `upper`.
  static Link pair(Link lower, Link upper) {
    if (!lower || !upper) return lower ? lower : upper;
    return std::make_shared<const Node>(Node{lower->first, upper->last, std::move(lower), std::move(upper)});
  }

  static Link with(const Link& node, const Mapping& mapping) {
    if (!node || (!node->lower && node->first == mapping.start)) return leaf(mapping);
    const uint64_t parting_bit = std::bit_floor(node->first.value ^ node->last.value);
    if (std::bit_floor(node->first.value ^ mapping.start.value) > parting_bit)
      return mapping.start < node->first ? pair(leaf(mapping), node) : pair(node, leaf(mapping));
    return (mapping.start.value & parting_bit) == 0 ? pair(with(node->lower, mapping), node->upper)
                                                    : pair(node->lower, with(node->upper, mapping));
  }

  // Less the mappings that start in that range.
  static Link without(const Link& node, RuntimeAddress start, RuntimeAddress end) {
    if (!node || node->last < start || node->first >= end) return node;
    if (node->first >= start && node->last < end) return nullptr;
    Link lower = without(node->lower, start, end);
    Link upper = without(node->upper, start, end);
    return lower == node->lower && upper == node->upper ? node : pair(std::move(lower), std::move(upper));
  }

  RuntimeAddress first;  // the lowest and the highest start
  RuntimeAddress last;
  Link lower;
  Link upper;
};

struct MapTree::Node::Leaf : Node {
  Mapping own;
};

MapTree::Node::Link MapTree::Node::leaf(const Mapping& mapping) {
  return std::make_shared<const Leaf>(Leaf{{mapping.start, mapping.start}, mapping});
}

const Mapping* MapTree::Node::mapping() const { return &static_cast<const Leaf*>(this)->own; }

const Mapping* MapTree::last_starting_by(RuntimeAddress address) const {
  const Node* node = root_.get();
  if (node == nullptr || address < node->first) return nullptr;
  while (node->lower) node = (address < node->upper->first ? node->lower : node->upper).get();
  return node->mapping();
}

const Mapping* MapTree::find(RuntimeAddress address) const {
  const Mapping* mapping = last_starting_by(address);
  return mapping != nullptr && address < mapping->end ? mapping : nullptr;
}

const Mapping* MapTree::first_ending_after(RuntimeAddress address) const {
  if (const Mapping* holder = find(address)) return holder;
  const Node* node = root_.get();
  if (node == nullptr || address >= node->last) return nullptr;
  while (node->lower) node = (address < node->lower->last ? node->lower : node->upper).get();
  return node->mapping();
}

void MapTree::replace(const Mapping& mapping) {
  Node::Link root = Node::without(root_, mapping.start, mapping.end);
  if (const Mapping* cut = find(mapping.start); cut != nullptr && cut->start < mapping.start)
    root = Node::with(root, cut->part(cut->start, mapping.start));
  if (const Mapping* cut = find(mapping.end); cut != nullptr && cut->start < mapping.end)
    root = Node::with(root, cut->part(mapping.end, cut->end));
  root_ = mapping.binary != nullptr ? Node::with(root, mapping) : root;
}

}  // namespace perfsift::profile
