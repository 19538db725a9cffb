// The code that ran.
#include "base/text.h"
#include "profile/homonyms.h"
#include "sort/key_tables.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"

namespace perfsift::sort {
namespace {

Value instruction(const Subject& s) {
  return {s.speller.function_and_offset(s.location(), s.place), s.location().offset.value, s.location().mode};
}

// The owner keeps a return address apart from the start of the next function, and a cut mark from address 0.
Identity identify_instruction(const Subject& s) {
  if (s.place.symbol != nullptr) return {s.place.symbol, s.place.symbol_offset};
  if (!mark_label(s.location()).empty()) return {s.where};
  return {s.location().binary, s.location().offset.value};
}

Identity identify_line(const Subject& s) {
  const dwarf::SourceLine position = s.line();
  return position.file.empty() ? identify_instruction(s) : Identity{nullptr, position.line, position.file};
}

Value source_file(const Subject& s) {
  const std::string_view path = s.line().file;
  return {std::string(path.empty() ? "[unknown]" : s.speller.file(path))};
}

std::string_view folder_of_line(const Subject& s) {
  const std::string_view path = s.line().file;
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return path.empty() ? "[unknown]" : ".";
  return path.substr(0, std::max<size_t>(slash, 1));
}

Value scope(const Subject& s) {
  if (!s.frame.is_inlined && !has_name(s.place)) return {"[unknown]"};
  std::string name(symbols::scope_of(symbols::demangle(s.frame.raw_name(s.place)),
                                     parse_integer<unsigned>(s.argument).value_or(0)));
  return {name.empty() ? "[global]" : std::move(name)};
}

Value symbol_size(const Subject& s) {
  const symbols::Symbol* symbol = s.place.symbol;
  return symbol != nullptr ? Value{std::to_string(symbol->size), ~symbol->size}
                           : Value{"unknown", UINT64_MAX};
}

Value parent(const Subject& s) { return {s.where != nullptr ? describe_function(s).text : "[other]"}; }

constexpr Needs with_symbols{.symbols = true};
constexpr Needs with_lines{.symbols = true, .debug_info = true};

constexpr Key code_table[] = {
    {"dso", "Shared Object", "The binary.", Kind::Binary, describe_binary, identify_binary},
    {.name = "sym",
     .heading = "Symbol",
     .help = "The function. One without a name is called by its start address.",
     .kind = Kind::Function,
     .describe = describe_function,
     .identify = identify_function,
     .needs = with_symbols,
     .alias = "symbol"},
    {"symoff", "Symbol Offset", "The instruction, as function+offset.", Kind::Instruction, instruction,
     identify_instruction, with_symbols},
    {"symoffexcerpt", "Symbol Offset", "The same, with the source and assembly around it under each row.",
     Kind::Instruction, instruction, identify_instruction, with_lines},
    {"namespace", "Namespace",
     "The function's scope in C++ or Rust, or its package in Go or Java. namespace:N has the first N parts.",
     Kind::Type, scope, nullptr, with_symbols},
    {"srcline", "Source:Line", "The source line, of the innermost inlined function.", Kind::SourceLine,
     describe_line, identify_line, with_lines},
    {"srcfile", "Source File", "That line's file.", Kind::Path, source_file,
     [](const Subject& s) { return Identity{.name = s.line().file}; }, with_lines},
    {"srcdir", "Source Directory", "That file's folder.", Kind::Path,
     [](const Subject& s) { return Value{std::string(folder_of_line(s))}; },
     [](const Subject& s) { return Identity{.name = folder_of_line(s)}; }, with_lines},
    {"symbol_size", "Symbol size", "The function's size in bytes.", Kind::Number, symbol_size, nullptr,
     with_symbols},
    {.name = "parent",
     .heading = "Parent symbol",
     .help = "The innermost function of the stack that matches --parent.",
     .kind = Kind::Function,
     .describe = parent,
     .needs = {.symbols = true, .stacks = true, .parents = true},
     .part = Part::Parent,
     .attribute = {.requirement = {perfdata::field::callchain | perfdata::field::stack_user, "-g"}}},
};

}  // namespace

std::span<const Key> code_keys() { return code_table; }

Value describe_binary(const Subject& s) { return {std::string(binary_name(s.location()))}; }

Identity identify_binary(const Subject& s) { return {.name = binary_name(s.location())}; }

Value describe_function(const Subject& s) {
  const profile::CpuMode mode = s.location().mode;
  if (s.frame.is_inlined) return {.text = s.speller.function(s.function()), .mode = mode, .is_inlined = true};
  // Addresses sort far quicker as numbers.
  return {s.speller.function(s.location(), s.place),
          s.place.symbol == nullptr ? nameless_address(s.location()) + 1 : 0, mode};
}

// Two static functions with one name are two rows, and all of a JIT's compilations of a method are one.
Identity identify_function(const Subject& s) {
  if (s.frame.is_inlined)
    return {s.location().binary, namesake_number(s.function()), s.frame.source.function};
  if (s.place.symbol == nullptr) return identify_instruction(s);
  if (!has_name(s.place) || !is_jit_code(s.location())) return {s.place.symbol};
  const symbols::JitMethod method = symbols::jit_method_of(s.place.symbol->raw_name);
  return {.number = method.tag.size(), .name = method.rest};
}

Value describe_line(const Subject& s) { return {s.speller.source_label(s.location(), s.place, s.line())}; }

Value describe_address(const Subject& s) {
  return {.text = s.speller.function_and_offset(s.location(), s.place), .mode = s.location().mode};
}

// Equal texts are one value, even in two processes. The address of the mode's name stands for the mode.
Identity identify_address(const Subject& s) {
  const void* mode = profile::name_of(s.location().mode).data();
  if (s.place.symbol == nullptr) return {mode, nameless_address(s.location())};
  return {mode, s.place.symbol_offset, s.place.symbol->raw_name};
}

}  // namespace perfsift::sort
