#include "datatype/libraries.h"

namespace perfsift::datatype {

const dwarf::Type* payload_of(dwarf::Types& types, const dwarf::Type& type) {
  const bool is_storage =
      type.name.starts_with("__aligned_membuf<") || type.name.starts_with("__aligned_buffer<");
  const dwarf::Type* payload = is_storage ? types.first_argument(type) : nullptr;
  return payload != nullptr && (payload->is_record() || payload->is_scalar()) ? payload : nullptr;
}

const dwarf::Type* erased_element_of(dwarf::Types& types, const dwarf::Type& type) {
  return type.name.starts_with("RawVec<") ? types.first_argument(type) : nullptr;
}

}  // namespace perfsift::datatype
