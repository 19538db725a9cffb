#pragma once

#include <string>
#include <string_view>

namespace perfsift::typeinfo {

// rustc names a type by where it is defined, which is often a private module, and with all default
// arguments. This gives a name that the declaration of the struct `owner` can use:
// "alloc::vec::Vec<shop::Item, alloc::alloc::Global>" becomes "Vec<crate::Item>".
std::string rust_source_name(std::string_view name, std::string_view owner);

bool is_standard_crate(std::string_view crate);

// "r#type" for "type".
std::string rust_identifier(std::string_view name);

}  // namespace perfsift::typeinfo
