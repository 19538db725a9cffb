// The built-in keys, and what their tables have in common.
#pragma once

#include "sort/key.h"

namespace perfsift::sort {

std::span<const Key> task_keys();
std::span<const Key> code_keys();
std::span<const Key> branch_keys();
std::span<const Key> access_keys();
std::span<const Key> type_keys();
std::span<const Key> wait_keys();

// For any subject with a location.
Value describe_binary(const Subject& s);
Value describe_function(const Subject& s);
Value describe_line(const Subject& s);
Value describe_address(const Subject& s);
Identity identify_binary(const Subject& s);
Identity identify_function(const Subject& s);
Identity identify_address(const Subject& s);

inline Value largest_first(const Subject& s) { return {std::to_string(s.number), ~s.number}; }
inline Identity identify_number(const Subject& s) { return {.number = s.number}; }
inline Value describe_text(const Subject& s) { return {std::string(s.text)}; }
inline Identity identify_text(const Subject& s) { return {.name = s.text}; }

constexpr Key attribute_key(std::string_view name, std::string_view heading, std::string_view help, Kind kind,
                            const profile::Attribute& attribute, Value (*describe)(const Subject&),
                            Identity (*identify)(const Subject&) = nullptr, std::string_view alias = {}) {
  // A key of addresses needs symbols. This goes by the kind, since under UBSan a test of attribute.address
  // for null is no constant expression.
  const bool is_address = kind == Kind::Binary || kind == Kind::Function || kind == Kind::Instruction ||
                          kind == Kind::SourceLine || kind == Kind::CacheLine;
  return {name,      heading, help, kind, describe, identify, {.symbols = is_address}, Part::Attribute,
          attribute, alias};
}

// A key that shows one number of each sample, with `describe`.
constexpr Key number_key(std::string_view name, std::string_view heading, std::string_view help,
                         uint64_t (*read)(const profile::SampleView&), profile::Requirement requirement,
                         Value (*describe)(const Subject&) = largest_first, std::string_view alias = {}) {
  return attribute_key(name, heading, help, Kind::Number, {name, read, requirement}, describe,
                       identify_number, alias);
}

}  // namespace perfsift::sort
