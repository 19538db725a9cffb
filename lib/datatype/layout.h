#pragma once

#include "datatype/analyzer.h"
#include "datatype/costs.h"

namespace perfsift::datatype {

struct LayoutLine {
  enum class Kind : uint8_t { Field, Base, Hole, Span };

  Kind kind = Kind::Field;
  uint32_t depth = 0;  // 0 for the type's own members
  uint64_t offset = 0;
  uint64_t size = 0;
  uint16_t bit_count = 0;  // of a bit-field
  std::string name;
  std::string type;
  std::vector<AccessCost> costs;        // for each event; empty if it has none
  std::vector<const Access*> accesses;  // that make up the costs
  uint64_t division_samples = 0;        // among them, over all events
};

// The members of a type in order, and the holes between them. A member with a cost is followed by its own
// members; an array by those of its first element, with the costs of all. Where an access fits several
// members of a union or several bit-fields, each shows its cost. Copies that run over several members share a
// last line, of kind Span.
std::vector<LayoutLine> lay_out(const CostedType& type, const Analyzer& analyzer);

// As a base, such a class takes no room.
bool is_empty_class(typeinfo::Types& types, const typeinfo::Type& type);
// Where a class's members end, without its padding and its virtual bases.
uint64_t end_of_members(typeinfo::Types& types, const typeinfo::Type& record);

// Empty if the debug information does not tell.
std::optional<uint64_t> alignment_of(const CostedType& type, const Analyzer& analyzer);

}  // namespace perfsift::datatype
