#pragma once

// The manglings besides those of C++ and Rust. Each gives nothing for a name that is not in its form.

#include <optional>
#include <string>
#include <string_view>

namespace perfsift::symbols {

// "_D3app4Tree3putMFiZv" is "app.Tree.put(int)".
std::optional<std::string> demangle_d(std::string_view name);
// "camlTree__put_123" is "Tree.put_123", whose number tells functions of one name apart.
std::optional<std::string> demangle_ocaml(std::string_view name);
// "ada__text_io__put" is "ada.text_io.put". GNAT's names look like C's, so only those of its own library
// and of a main program are recognised.
std::optional<std::string> demangle_ada(std::string_view name);
// "Lapp/Tree;put(I[J)V" is "app.Tree.put(int, long[])".
std::optional<std::string> demangle_jvm(std::string_view name);

}  // namespace perfsift::symbols
