#include <fmt/core.h>

#include "base/text.h"
#include "sort/key.h"

namespace perfsift::sort {
namespace {

// The owner keeps a return address apart from the start of the next function, and a cut mark from address 0.
Identity identify_address(const profile::Location& location, const profile::Place& place) {
  if (place.symbol != nullptr) return {place.symbol, place.symbol_offset};
  if (location.role == profile::Location::Role::CutMark) return {&location};
  return {location.binary, location.offset.value};
}

Value function(const Subject& s) {
  if (!s.frame->is_inlined) return describe_function(s, s.frame->location);
  return {.text = std::string(s.speller.spell(s.frame->source.function)),
          .mode = s.location().mode,
          .is_inlined = true};
}

Identity function_identity(const Subject& s) {
  if (!s.frame->is_inlined) return identify_function(s, s.frame->location);
  return {s.location().binary, UINT64_MAX, s.frame->source.function};
}

Value instruction(const Subject& s) {
  return {s.speller.function_and_offset(s.location(), s.place()), s.location().offset.value,
          s.location().mode};
}

Identity instruction_identity(const Subject& s) { return identify_address(s.location(), s.place()); }

Value line(const Subject& s) {
  return {s.speller.source_label(s.location(), s.place(), line_of(*s.frame, s.profile))};
}

Identity line_identity(const Subject& s) {
  const dwarf::SourceLine position = line_of(*s.frame, s.profile);
  return position.file.empty() ? instruction_identity(s) : Identity{nullptr, position.line, position.file};
}

Value file(const Subject& s) {
  const std::string_view path = line_of(*s.frame, s.profile).file;
  return {std::string(path.empty() ? "[unknown]" : base_name(path))};
}

Value symbol_size(const Subject& s) {
  const symbols::Symbol* symbol = s.place().symbol;
  return symbol != nullptr ? Value{std::to_string(symbol->size), ~symbol->size}
                           : Value{"unknown", UINT64_MAX};
}

Value parent(const Subject& s) { return {s.frame != nullptr ? function(s).text : "[other]"}; }

constexpr profile::Dimensions with_symbols{.symbols = true};
constexpr profile::Dimensions with_lines{.symbols = true, .debug_info = true};

constexpr Key code_table[] = {
    {"dso",
     "Shared Object",
     "The binary.",
     Part::Code,
     {},
     [](const Subject& s) { return Value{std::string(binary_name(s.location()))}; },
     [](const Subject& s) { return Identity{.name = binary_name(s.location())}; }},
    {"sym", "Symbol", "The function. One without a name is called by its start address.", Part::Code,
     with_symbols, function, function_identity, "symbol"},
    {"symoff", "Symbol Offset", "The instruction, as function+offset.", Part::Code, with_symbols, instruction,
     instruction_identity},
    {"symoffexcerpt", "Symbol Offset", "The same, with the source and assembly around it under each row.",
     Part::Code, with_lines, instruction, instruction_identity},
    {"srcline", "Source:Line", "The source line, of the innermost inlined function.", Part::Code, with_lines,
     line, line_identity},
    {"srcfile", "Source File", "That line's file.", Part::Code, with_lines, file,
     [](const Subject& s) { return Identity{.name = line_of(*s.frame, s.profile).file}; }},
    {"symbol_size", "Symbol size", "The function's size in bytes.", Part::Code, with_symbols, symbol_size},
    {.name = "parent",
     .heading = "Parent symbol",
     .help = "The innermost function of the stack that matches --parent.",
     .part = Part::Parent,
     .needs = {.symbols = true, .stacks = true},
     .describe = parent,
     .sample_fields = perfdata::field::callchain,
     .record_option = "-g"},
};

}  // namespace

std::span<const Key> code_keys() { return code_table; }

Value describe_function(const Subject& subject, profile::LocationId location) {
  const profile::Location& where = subject.profile[location];
  const profile::Place& place = subject.profile.place(location);
  // Addresses sort far quicker as numbers.
  return {subject.speller.function(where, place), place.symbol == nullptr ? nameless_address(where) + 1 : 0,
          where.mode};
}

// Two static functions with one name are two rows.
Identity identify_function(const Subject& subject, profile::LocationId location) {
  const profile::Place& place = subject.profile.place(location);
  return place.symbol != nullptr ? Identity{place.symbol}
                                 : identify_address(subject.profile[location], place);
}

}  // namespace perfsift::sort
