#include "sharing/access_types.h"

#include "datatype/attribution.h"

namespace perfsift::sharing {
namespace {

const datatype::Access* if_typed(const datatype::Access& access) {
  return access.verdict == datatype::Verdict::Typed ? &access : nullptr;
}

}  // namespace

const datatype::Access* AccessTypes::of_sample(size_t entry) const {
  return if_typed(datatype::accesses_of(*profile_)[profile_->entries[entry].location]);
}

const datatype::Access* AccessTypes::of_code(const profile::Location& code) const {
  return remember({code, 0}, [&]() -> datatype::Access {
    const profile::Place place = find_place(code);
    if (place.symbol == nullptr || !can_be_annotated(code, place)) return {};
    const disasm::Function function(*code.binary, disasm::extent_of(*place.symbol));
    const std::optional<size_t> index = function.index_at(*place.address);
    if (!index) return {};
    return analyzer_.analyze(datatype::FlowGraph(function), std::span(&*index, 1))[0];
  });
}

const datatype::Access* AccessTypes::of_variable(const profile::Location& byte, const profile::Place& place,
                                                 uint16_t size) const {
  return remember({byte, size}, [&] {
    return analyzer_.analyze_variable(*byte.binary, *place.symbol, place.symbol_offset,
                                      {.size = size, .reads = true});
  });
}

const datatype::Access* AccessTypes::remember(const Key& key, FunctionRef<datatype::Access()> find) const {
  const std::scoped_lock lock(mutex_);
  auto known = known_.find(key);
  if (known == known_.end()) known = known_.emplace(key, find()).first;
  return if_typed(known->second);
}

}  // namespace perfsift::sharing
