#include "datatype/virtual_bases.h"

namespace perfsift::datatype {

void VirtualBases::note_load(Value address, const FieldRef& field, ValueNumber result) {
  std::optional<Distance> distance;
  if (const auto table = tables_.find(address.base); table != tables_.end() && address.distance < 0)
    distance = {table->second.object, fields_.virtual_base(table->second.pointer, address.distance)};
  // An earlier round over a loop may have known more.
  tables_.erase(result);
  distances_.erase(result);
  if (distance)
    distances_.emplace(result, *distance);
  else if (field && fields_.pointee(*field.type, field.offset).why_not == Verdict::VirtualTable)
    tables_.emplace(result, Table{address, field});
}

std::optional<Value> VirtualBases::sum(Value a, Value b, ValueNumber result) {
  if (distances_.contains(a.base)) std::swap(a, b);
  const auto found = distances_.find(b.base);
  if (found == distances_.end() || a.is_constant()) return std::nullopt;
  const auto& [object, base] = found->second;
  if (base == nullptr || a.base != object.base) return values_.opaque(result, Verdict::FromNumber);
  return values_.pointer(result, {Verdict::NoVariable, 1, {View{base, 0, 0, true}}})
      .plus(gap(object.distance, a.distance))
      .plus(b.distance);
}

}  // namespace perfsift::datatype
