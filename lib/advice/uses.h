#pragma once

#include "advice/hot_code.h"
#include "advice/shape.h"
#include "datatype/costs.h"

namespace perfsift::advice {

// Bytes of a piece that a use reads or writes.
struct Touch {
  size_t piece = 0;
  Extent bytes;  // from the start of the piece
  double chance = 1;
  bool writes = false;
  bool moves_on = false;  // to another object in each round

  bool operator==(const Touch&) const = default;
};

// What one round of a hot loop, or one call of a hot function, does to a type. The first member that it
// touches in a cache line has the cost of the miss, so the others are known from the code alone.
struct Use {
  const CodeRegion* region = nullptr;  // null for samples in code that was not read, such as a library's
  const symbols::Symbol* function = nullptr;
  double share = 0;            // of all uses of the type
  std::vector<Touch> touches;  // its own and its callees', the likeliest first
  // The same with those of the code before and after it, which may well be about the same object.
  std::vector<Touch> wider_touches;
};

// Finds a type's own offset in an access that may be named for a type around it.
class OffsetFinder {
 public:
  OffsetFinder(const datatype::CostedType& type, const datatype::Analyzer& analyzer)
      : type_(type), analyzer_(analyzer) {}

  std::optional<uint64_t> offset_of(const datatype::Access& access);

 private:
  const datatype::CostedType& type_;
  const datatype::Analyzer& analyzer_;
  // By the outer type's name and size, and the access's offset, size and distance to its alternative.
  std::map<std::tuple<std::string_view, uint64_t, uint64_t, uint16_t, uint64_t>, std::optional<uint64_t>>
      known_;
};

// The costliest first.
std::vector<Use> find_uses(const datatype::TypeCosts& costs, const datatype::CostedType& type,
                           const Shape& shape, const HotCode& code, OffsetFinder& offsets);

// Sorts them by chance, and keeps one of those that touch the same bytes.
void tidy(std::vector<Touch>& touches);

}  // namespace perfsift::advice
