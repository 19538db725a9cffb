#include "advice/shape.h"

namespace perfsift::advice {

// A bit-field takes the next free bits, unless it would then leave an aligned unit of its type.
Extent Piece::place(uint64_t cursor, std::vector<uint64_t>* first_bits) const {
  uint64_t bit = 8 * cursor;
  uint64_t start = 0;
  for (const Part& part : parts) {
    const uint64_t unit = 8 * part.alignment;
    if (part.bit_count == 0 || bit % unit + part.bit_count > 8 * part.size)
      bit = typeinfo::aligned_up(bit, unit);
    if (&part == parts.data()) start = bit / 8;
    if (first_bits != nullptr) first_bits->push_back(bit);
    bit += part.bit_count != 0 ? part.bit_count : 8 * part.size;
  }
  return {start, (bit + 7) / 8};
}

size_t Shape::piece_at(uint64_t offset) const {
  size_t found = 0;
  for (size_t index = 0; index < pieces.size() && pieces[index].now.start <= offset; ++index)
    if (pieces[index].now.size() != 0 || index >= end_movable) found = index;
  return found;
}

uint64_t Shape::size_for(uint64_t end) const {
  return typeinfo::aligned_up(end, alignment) + size_of_virtual_bases;
}

Arrangement Shape::current_layout() const {
  Arrangement layout{.size = size};
  for (size_t index = 0; index < pieces.size(); ++index) {
    layout.items.push_back({index, pieces[index].now});
    layout.extents.push_back(pieces[index].now);
  }
  return layout;
}

}  // namespace perfsift::advice
