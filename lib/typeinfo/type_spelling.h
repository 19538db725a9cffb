#pragma once

#include <string>
#include <string_view>

namespace perfsift::typeinfo {

// gcc and clang spell the types of C and C++ differently, and one type must have one name:
// "pair<long int const, array<char const *, 16UL> >" becomes "pair<const long, array<const char*, 16>>".
std::string usual_spelling(std::string_view name);

// From the usual spelling to the one that a program has for the standard library's types:
// "std::vector<int, std::allocator<int>>" becomes "std::vector<int>".
std::string without_default_arguments(std::string_view name);

// "node" for "struct node".
std::string_view without_keyword(std::string_view name);

}  // namespace perfsift::typeinfo
