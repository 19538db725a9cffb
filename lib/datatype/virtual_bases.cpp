#include "datatype/virtual_bases.h"

namespace perfsift::datatype {

void VirtualBases::note_load(Value address, const Spot& spot, Origin result) {
  std::optional<Distance> distance;
  if (const auto table = tables_.find(address.origin); table != tables_.end() && address.distance < 0)
    distance = {table->second.object, fields_.virtual_base(table->second.pointer, address.distance)};
  // An earlier round over a loop may have known more.
  tables_.erase(result);
  distances_.erase(result);
  if (distance)
    distances_.emplace(result, *distance);
  else if (spot && fields_.pointee(*spot.type, spot.offset).why_not == Verdict::VirtualTable)
    tables_.emplace(result, Table{address, spot});
}

std::optional<Value> VirtualBases::sum(Value a, Value b, Origin result) {
  if (distances_.contains(a.origin)) std::swap(a, b);
  const auto found = distances_.find(b.origin);
  if (found == distances_.end() || a.is_constant()) return std::nullopt;
  const auto& [object, base] = found->second;
  if (base == nullptr || a.origin != object.origin) return values_.opaque(result, Verdict::FromNumber);
  return values_.pointer(result, {.type = base, .is_whole = true})
      .plus(gap(object.distance, a.distance))
      .plus(b.distance);
}

}  // namespace perfsift::datatype
