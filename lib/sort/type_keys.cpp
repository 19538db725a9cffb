#include <fmt/format.h>

#include "datatype/attribution.h"
#include "sort/key_tables.h"

namespace perfsift::sort {
namespace {

const datatype::Access& access_of(const Subject& s) {
  return datatype::accesses_of(*s.profile)[s.frame.location];
}

Value data_type(const Subject& s) {
  return {datatype::spell_type(access_of(s).type_label(), s.speller.naming().shorten)};
}

// One type is one row, whichever unit or binary describes it. Two that only share a name mostly differ in
// size.
Identity data_type_identity(const Subject& s) {
  return {.number = access_of(s).type_size, .name = access_of(s).type_label()};
}

Value data_field(const Subject& s) {
  return {access_of(s).field_label(s.speller.naming().shorten), access_of(s).offset};
}

Value data_cache_line(const Subject& s) {
  const datatype::Access& access = access_of(s);
  if (access.verdict != datatype::Verdict::Typed) return data_type(s);
  const uint64_t line = access.offset / datatype::accesses_of(*s.profile).cache_line_size();
  return {fmt::format("{}: cache-line {}", data_type(s).text, line), line};
}

constexpr Needs with_types{.symbols = true, .data_types = true};

constexpr Key type_table[] = {
    {"type", "Data Type", "The type of the data that the instruction touches.", Kind::Type, data_type,
     data_type_identity, with_types},
    {"typeoff", "Data Type Offset", "That type, with the offset and the path of the field.", Kind::Field,
     data_field, nullptr, with_types},
    {"typecln", "Data Type Cacheline",
     "That type, with the field's cache line, counted from the type's start.", Kind::Type, data_cache_line,
     nullptr, with_types},
};

}  // namespace

std::span<const Key> type_keys() { return type_table; }

}  // namespace perfsift::sort
