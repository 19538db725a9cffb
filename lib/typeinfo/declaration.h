#pragma once

// A struct as its source declares it. Unlike a Type, it keeps typedefs and qualifiers, so that it can be
// written out again for a compiler.

#include <string>
#include <vector>

#include "typeinfo/types.h"

namespace perfsift::typeinfo {

enum class Language : uint8_t { C, Cxx, Rust };
enum class Visibility : uint8_t { Public, Protected, Private };

struct DeclaredMember : Member {
  // "const char *name;", or in Rust "pub name: String,".
  std::string text;
  // It has the same anonymous type as the member before, whose text declares both.
  bool is_declared_with_previous = false;
  bool is_artificial = false;  // the pointer to a virtual table
  Visibility visibility = Visibility::Public;
  uint64_t alignment = 1;
  uint64_t first_bit = 0;  // from the start of the struct
};

struct Declaration {
  Language language = Language::C;
  std::string file;  // empty if it is not known
  uint32_t line = 0;

  // In C, the named types that it defines between its braces. They must come before their first use.
  std::vector<std::string> inner_types;
  std::vector<std::string> opening;     // the lines up to the opening brace
  std::vector<DeclaredMember> members;  // in order of offset
  std::string closing;
  Visibility first_visibility = Visibility::Public;

  uint64_t alignment = 1;
  bool has_more_than_data = false;  // functions, nested types or static members
  bool is_generic = false;          // it is an instance of a template
  bool has_virtual_bases = false;
  bool has_byte_order = false;   // gcc's scalar_storage_order
  bool may_lack_atomic = false;  // DWARF has _Atomic only since version 5
};

}  // namespace perfsift::typeinfo
