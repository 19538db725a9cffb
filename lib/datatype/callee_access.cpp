#include "datatype/callee_access.h"

#include <algorithm>
#include <bit>

#include "datatype/values.h"

namespace perfsift::datatype {
namespace {

// The one argument that the address counts from; null if that is not settled.
const Value* pointer_among(std::span<const Value> arguments, Origin origin, const Values& values) {
  const Value* pointer = nullptr;
  for (size_t place = 0; place < arguments.size(); ++place) {
    const AbstractValue& facts = values[arguments[place]];
    const bool is_used = ((origin.added | origin.subtracted | origin.mixed) >> place & 1) != 0;
    if (!is_used || (!facts.is_address() && facts.kind != AbstractValue::Kind::Difference)) continue;
    if (pointer != nullptr || (origin.added >> place & 1) == 0) return nullptr;
    pointer = &arguments[place];
  }
  return pointer;
}

// Some element of the array or buffer that the address lies in.
FieldRef locate_element(Value address, Values& values) {
  const ValueNumber unused{UINT32_MAX};
  return values.locate(values.sum(address, values.number(unused), unused), {.size = 1});
}

// `first` is the element at `start`. The last byte of an array's elements lies past it by less than their
// width.
bool ends_in_same_array(const FieldRef& first, Value start, int64_t length, Values& values) {
  const FieldRef last = locate_element(start.plus(length).plus(-1), values);
  if (last.type != first.type || last.offset < first.offset || last.offset - first.offset >= 8) return false;
  const auto width = static_cast<uint16_t>(last.offset - first.offset + 1);
  return width == 1 || values.locate(start, {.size = width}).fit == FieldRef::Fit::Exact;
}

// The instruction does not tell which field of a struct a copy has reached, unless all of it is in one array.
FieldRef locate_span(Value start, Value length, Values& values) {
  const FieldRef element = locate_element(start, values);
  FieldRef whole = values.locate(start, {});
  if (!whole || !whole.type->is_record()) return element ? element : whole;
  const AbstractValue& facts = values[length];
  const bool counts_records = facts.kind == AbstractValue::Kind::Number && facts.multiple > 1 &&
                              whole.type->size != 0 && facts.multiple % whole.type->size == 0;
  const bool leaves_array =
      length.is_constant() ? !ends_in_same_array(element, start, length.distance, values) : counts_records;
  if (element && element.type == whole.type && !leaves_array) return element;
  whole.is_span = true;
  return whole;
}

}  // namespace

Routine routine_named(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  if (name.ends_with("_chk")) name.remove_suffix(4);
  // A static link shows glibc's own names.
  for (const std::string_view prefix : {"libc_", "new_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (is_among({"memcpy", "memmove", "mempcpy", "memset", "memcmp", "memcmpeq", "bcmp", "memchr", "memrchr"}))
    return Routine::Memory;
  if (is_among({"strlen",  "strnlen", "strcmp",  "strncmp", "strcasecmp", "strncasecmp", "strcpy",
                "stpcpy",  "strncpy", "stpncpy", "strcat",  "strncat",    "strchr",      "strchrnul",
                "strrchr", "strstr",  "strspn",  "strcspn", "strpbrk",    "rawmemchr"}))
    return Routine::String;
  const bool is_delete = name.starts_with("ZdlPv") || name.starts_with("ZdaPv");
  return is_delete || is_among({"free", "cfree", "realloc", "kfree", "kvfree", "kmem_cache_free"})
             ? Routine::Release
             : Routine::Other;
}

FieldRef locate_callee_access(const CalleeAccess& access, std::span<const Value> arguments, Values& values) {
  const Origin origin = access.origin;
  const Value* pointer = pointer_among(arguments, origin, values);
  if (pointer == nullptr || access.routine == Routine::Release) return {};
  if (access.routine == Routine::Memory) return locate_span(*pointer, arguments[2], values);
  if (access.routine == Routine::String) return locate_element(*pointer, values);
  const bool is_exact =
      origin.is_exact && std::has_single_bit(origin.added) && (origin.subtracted | origin.mixed) == 0;
  const Value address = pointer->plus(origin.offset);
  const FieldRef field = is_exact ? values.locate(address, access.how) : locate_element(address, values);
  // What lies just before a buffer is some header.
  return is_exact && origin.offset < 0 && field && !field.type->is_record() ? FieldRef() : field;
}

FieldRef locate_repeated(Value start, Value length, FieldRef first, Values& values) {
  if (const FieldRef span = locate_span(start, length, values); span && span.type->is_record()) {
    if (length.is_constant()) return span;
    if (!first) first = span;
  }
  // A compiler that aligns the start computes the length, and the start may then lie in any field.
  first.is_span = first && first.type->is_record();
  return first;
}

}  // namespace perfsift::datatype
