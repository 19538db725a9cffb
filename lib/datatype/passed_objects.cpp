#include "datatype/passed_objects.h"

#include <algorithm>

#include "datatype/arguments.h"
#include "isa/arch.h"

namespace perfsift::datatype {

bool PassedObjects::collect(const FlowGraph& graph, const Evidence& evidence, const Values& values,
                            Fields& fields) {
  std::vector<Object> passed;
  for (size_t index = 0; index < graph.code().size(); ++index) {
    const Evidence::Call* call =
        graph.code()[index].flow == isa::Flow::Call ? evidence.call_at(index) : nullptr;
    if (call == nullptr || call->prototype == nullptr) continue;
    const std::vector<RegisterParameter> parameters =
        register_parameters(*call->prototype, fields.types(), graph.arch().calling_convention());
    for (size_t place = 0; place < std::min(parameters.size(), call->arguments.size()); ++place) {
      const Type& parameter = *parameters[place].type;
      if (parameter.kind == Type::Kind::Pointer && fields.types().target(parameter).is_record() &&
          values[call->arguments[place]].kind == AbstractValue::Kind::Stack)
        passed.push_back({call->arguments[place], &fields.types().target(parameter)});
    }
  }
  std::ranges::stable_sort(passed, std::greater(), [](const Object& object) { return object.type->size; });
  for (const Object& object : passed) add(object, fields);
  return !objects_.empty();
}

void PassedObjects::add(const Object& object, Fields& fields) {
  bool is_shared = false;
  for (Object& larger : objects_) {
    const int64_t offset = gap(larger.start.distance, object.start.distance);
    if (larger.start.base != object.start.base || offset >= static_cast<int64_t>(larger.type->size) ||
        offset <= -static_cast<int64_t>(object.type->size))
      continue;
    if (fields.contains(*larger.type, offset, *object.type)) return;
    larger.is_shared = is_shared = true;
  }
  objects_.push_back({object.start, object.type, is_shared});
}

std::optional<View> PassedObjects::at(Value address) const {
  for (const Object& object : objects_) {
    const int64_t offset = gap(object.start.distance, address.distance);
    if (!object.is_shared && object.start.base == address.base &&
        static_cast<uint64_t>(offset) < object.type->size)
      return View{object.type, offset, 0, true};
  }
  return std::nullopt;
}

}  // namespace perfsift::datatype
