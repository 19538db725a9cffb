#include "datatype/arguments.h"

namespace perfsift::datatype {

std::vector<RegisterParameter> register_parameters(const typeinfo::Type& function, typeinfo::Types& types,
                                                   const isa::CallingConvention& convention) {
  using Kind = typeinfo::Type::Kind;
  const auto is_word = [](const typeinfo::Type& type) { return type.is_scalar() && type.size <= 8; };
  std::vector<RegisterParameter> found;
  if (const typeinfo::Type& result = types.target(function); result.kind != Kind::Void && !is_word(result))
    return found;
  size_t used = 0;
  for (const typeinfo::Type* type : types.parameters(function)) {
    if (convention.arguments.empty()) {
      if (!type->is_scalar() || type->size > types.pointer_size()) break;
      found.push_back({isa::no_register, type});
      continue;
    }
    if (!is_word(*type) || used == convention.arguments.size()) break;
    if (type->kind != Kind::Float) found.push_back({convention.arguments[used], type});
    if (type->kind != Kind::Float || convention.floats_skip_a_register) ++used;
  }
  return found;
}

}  // namespace perfsift::datatype
