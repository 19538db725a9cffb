#include "dwarf/function_names.h"

#include <dwarf.h>
#include <fmt/format.h>

#include "dwarf/entries.h"

namespace perfsift::dwarf {
namespace {

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  const auto type = inherited_attribute(entry, DW_AT_type);
  return type ? follow(*type) : std::nullopt;
}

bool is_const(std::optional<Dwarf_Die> type) { return type && dwarf_tag(&*type) == DW_TAG_const_type; }

// A parameter's own const is no part of the function's type.
std::optional<Dwarf_Die> without_const(std::optional<Dwarf_Die> type) {
  return is_const(type) ? type_of(*type) : type;
}

// gcc's "long unsigned int" is the demangler's "unsigned long".
std::string usual_integer_name(std::string_view name) {
  constexpr std::string_view sign = " unsigned";
  if (name != "unsigned int" && name.ends_with(" int")) name.remove_suffix(4);
  if (!name.ends_with(sign)) return std::string(name);
  return fmt::format("unsigned {}", name.substr(0, name.size() - sign.size()));
}

bool is_lambda(Dwarf_Die type) {
  bool has_call_operator = false;
  walk_below(type, [&](Dwarf_Die& member, size_t) {
    has_call_operator = text_of(member, DW_AT_name).starts_with("operator()");
    return has_call_operator ? Walk::Stop : Walk::Skip;
  });
  return has_call_operator;
}

class NameWriter {
 public:
  explicit NameWriter(ScopeNames& scopes) : scopes_(scopes) {}

  std::string function(Dwarf_Die entry) {
    append_qualified(entry);
    const size_t end_of_name = text_.size();
    // With -g1 there are no parameters to be found, so an empty list is certain only for a method.
    if (!append_parameters(declaring_entry(entry))) text_.resize(end_of_name);
    return std::move(text_);
  }

 private:
  void append_name(Dwarf_Die entry) {
    if (const std::string_view name = ScopeNames::name_of(entry); !name.empty()) {
      text_ += name;
      return;
    }
    text_ += fmt::format("({} at {}:{})", is_lambda(entry) ? "lambda" : "unnamed",
                         number_of(entry, DW_AT_decl_line).value_or(0),
                         number_of(entry, DW_AT_decl_column).value_or(0));
  }

  void append_qualified(Dwarf_Die entry) {
    for (const Dwarf_Die& scope : scopes_.scopes_of(entry)) {
      append_name(scope);
      text_ += "::";
    }
    append_name(entry);
  }

  // False if it has none, not even `this`.
  bool append_parameters(Dwarf_Die function) {
    bool has_any = false;
    bool is_const_method = false;
    text_ += '(';
    const size_t start = text_.size();
    walk_below(function, [&](Dwarf_Die& entry, size_t) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_GNU_formal_parameter_pack) return Walk::Enter;
      if (tag != DW_TAG_formal_parameter) return Walk::Skip;
      const std::optional<Dwarf_Die> type = without_const(type_of(entry));
      if (!inherited_attribute(entry, DW_AT_artificial)) {
        if (text_.size() > start) text_ += ", ";
        append_type(type);
      } else if (!has_any) {
        is_const_method = type && is_const(type_of(*type));
      }
      has_any = true;
      return types_left_ > 0 ? Walk::Skip : Walk::Stop;
    });
    text_ += is_const_method ? ") const" : ")";
    return has_any;
  }

  void append_type(std::optional<Dwarf_Die> type) {
    if (!type || --types_left_ < 0) {
      text_ += type ? "..." : "void";
      return;
    }
    std::optional<Dwarf_Die> inner = type_of(*type);
    const auto append_inner = [&](std::string_view suffix) {
      append_type(inner);
      text_ += suffix;
    };
    switch (dwarf_tag(&*type)) {
      case DW_TAG_base_type: text_ += usual_integer_name(text_of(*type, DW_AT_name)); break;
      case DW_TAG_pointer_type: append_inner("*"); break;
      case DW_TAG_reference_type: append_inner("&"); break;
      case DW_TAG_rvalue_reference_type: append_inner("&&"); break;
      case DW_TAG_const_type: append_inner(" const"); break;
      case DW_TAG_volatile_type: append_inner(" volatile"); break;
      case DW_TAG_restrict_type: append_inner(""); break;
      case DW_TAG_array_type: append_inner("[]"); break;
      case DW_TAG_ptr_to_member_type: append_inner("::*"); break;
      case DW_TAG_subroutine_type:
        append_inner(" ");
        append_parameters(*type);
        break;
      case DW_TAG_typedef:
        // Only a type that has no name of its own goes by that of its typedef.
        if (inner && !type_of(*inner) && ScopeNames::name_of(*inner).empty()) {
          append_qualified(*type);
          return;
        }
        append_inner("");
        break;
      default: append_qualified(*type);
    }
  }

  ScopeNames& scopes_;
  std::string text_;
  int types_left_ = 256;  // damaged types may refer to each other
};

}  // namespace

bool needs_qualified_name(Dwarf_Die function, Dwarf_Die using_unit) {
  // Under LTO the function is in a unit of its own language, and dwz's shared units name none.
  Dwarf_Die own_unit;
  const int own_language =
      dwarf_diecu(&function, &own_unit, nullptr, nullptr) ? dwarf_srclang(&own_unit) : -1;
  const int language = own_language > 0 ? own_language : dwarf_srclang(&using_unit);
  if (!is_cxx_language(language)) return false;
  // What is external and has no linkage name is main, or extern "C".
  return linkage_name_of(function) == text_of(function, DW_AT_name) &&
         !text_of(function, DW_AT_name).empty() && !inherited_attribute(function, DW_AT_external);
}

std::string qualified_name(Dwarf_Die function, ScopeNames& scopes) {
  return NameWriter(scopes).function(function);
}

}  // namespace perfsift::dwarf
