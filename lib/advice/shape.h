#pragma once

// What of a struct can move, and where a compiler puts it.

#include "typeinfo/declaration.h"

namespace perfsift::advice {

// Bytes of a struct.
struct Extent {
  uint64_t start = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - start; }
  bool operator==(const Extent&) const = default;
};

// What moves as one: a member, a run of bit-fields, or the members that share an anonymous type.
struct Piece {
  // Where it lies if what comes before ends at `cursor`. `first_bits` gets the place of each member.
  Extent place(uint64_t cursor, std::vector<uint64_t>* first_bits = nullptr) const;

  struct Part {
    std::string name;   // empty for a base class and the pointer to a virtual table
    uint64_t size = 0;  // of its type
    uint64_t alignment = 1;
    uint16_t bit_count = 0;
    std::string text;
    typeinfo::Visibility visibility = typeinfo::Visibility::Public;
  };

  std::string label;  // for people
  std::vector<Part> parts;
  Extent now;
  uint64_t alignment = 1;
  bool is_array = false;
};

// An order of the pieces, with the place of each.
struct Arrangement {
  static constexpr size_t padding = SIZE_MAX;
  struct Item {
    size_t piece = padding;
    Extent extent;
  };

  std::vector<Item> items;
  std::vector<Extent> extents;  // by piece
  uint64_t size = 0;
};

struct Shape {
  bool can_move(size_t piece) const { return piece >= first_movable && piece < end_movable; }
  // The piece that holds `offset`, or else the one before.
  size_t piece_at(uint64_t offset) const;
  // Of the struct, if its members end at `end`.
  uint64_t size_for(uint64_t end) const;
  Arrangement current_layout() const;

  typeinfo::Declaration declaration;  // without its members, which the pieces have
  std::vector<Piece> pieces;          // in their present order
  size_t first_movable = 0;
  size_t end_movable = 0;
  uint64_t start = 0;  // of the room for the movable pieces
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint64_t size_of_virtual_bases = 0;
  std::vector<std::string> notes;  // why some pieces stay, and what had to be estimated
};

}  // namespace perfsift::advice
