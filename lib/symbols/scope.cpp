#include <algorithm>
#include <span>

#include "symbols/jit_names.h"
#include "symbols/names.h"
#include "symbols/qualified_name.h"

namespace perfsift::symbols {
namespace {

using Parts = std::vector<NamePart>;

bool is_capitalised(const NamePart& part) {
  return !part.identifier.empty() && part.identifier[0] >= 'A' && part.identifier[0] <= 'Z';
}

bool has_separator(const Parts& parts, std::string_view separator) {
  return std::ranges::find(parts, separator, &NamePart::separator) != parts.end();
}

// A type's path, or nothing for one that has none, such as "&T" and "[u8]".
Parts path_of_type(std::string_view type) {
  for (const std::string_view sign : {"&", "*const ", "*", "mut ", "dyn "})
    if (type.starts_with(sign)) type.remove_prefix(sign.size());
  Parts parts = QualifiedName(type).parts;
  return parts.size() > 1 && !parts[0].identifier.starts_with('<') ? parts : Parts();
}

Parts scope_with_colons(Parts parts) {
  if (!parts[0].self_type().empty()) {
    Parts path = path_of_type(parts[0].self_type());
    return path.empty() ? path_of_type(parts[0].trait()) : path;
  }
  // What is inside a function has the scope of that function.
  auto function = std::ranges::find_if(
      parts, [](const NamePart& part) { return !part.parameters.empty() || part.is_closure(); });
  if (function == parts.end() || (function != parts.begin() && function->is_closure())) --function;
  parts.erase(function, parts.end());
  std::erase_if(parts, [](const NamePart& part) {
    return part.identifier.starts_with("<impl ") || part.identifier.starts_with("{impl");
  });
  return parts;
}

// "Ljava/util/Map;get"
Parts package_of_jvm_signature(Parts parts) {
  const auto method =
      std::ranges::find_if(parts, [](const NamePart& part) { return part.separator.starts_with(';'); });
  parts.erase(method - 1, parts.end());
  for (NamePart& part : parts) part.separator = ".";
  if (!parts.empty()) parts[0].identifier.remove_prefix(1);
  return parts;
}

// The import path ends with the first word after its last slash.
Parts package_of_go(Parts parts) {
  const auto slash = std::ranges::find(parts.rbegin(), parts.rend(), "/", &NamePart::separator);
  parts.erase(slash == parts.rend() ? parts.begin() + 1 : slash.base(), parts.end());
  return parts;
}

// Java's packages are in lower case and its classes are not. OCaml's modules are all capitalised.
Parts package_with_dots(Parts parts) {
  parts.pop_back();
  if (!is_capitalised(parts[0]) || parts.size() == 1) {
    const auto first_class = std::find_if(parts.begin() + 1, parts.end(), is_capitalised);
    parts.erase(first_class, parts.end());
  }
  return parts;
}

bool is_go_name(const Parts& parts) {
  if (!parts.back().parameters.empty() || is_capitalised(parts[0])) return false;
  // Without parameters, only "java.util.Map.get" and its like are too deep for a method of Go's.
  return has_separator(parts, "/") || parts.size() < 4 || !is_capitalised(parts[parts.size() - 2]) ||
         !parts[1].self_type().empty() || parts.back().identifier.starts_with("func");
}

Parts scope_parts(const QualifiedName& name) {
  const Parts& parts = name.parts;
  if (parts.size() == 1 || name.prefix == "py::") return {};
  if (parts[0].identifier.starts_with('L') && (has_separator(parts, ";") || has_separator(parts, ";::")))
    return package_of_jvm_signature(parts);
  if (parts[1].separator == "::") return scope_with_colons(parts);
  // Neither C's "f._omp_fn.0" nor the same in C++ has a scope.
  if (parts[1].separator.empty() || parts[1].identifier.starts_with("_omp")) return {};
  return is_go_name(parts) ? package_of_go(parts) : package_with_dots(parts);
}

}  // namespace

std::string scope_of(std::string_view demangled_name, size_t parts) {
  // V8's names end in a path, whose slashes and dots are no scopes.
  if (!jit_method_of(demangled_name).tag.empty()) return "";
  const Parts scope = scope_parts(QualifiedName(demangled_name));
  // In an import path, "github.com" is one part.
  const bool is_path = has_separator(scope, "/");
  std::string text;
  size_t count = 0;
  for (const NamePart& part : scope) {
    if (!text.empty() && (!is_path || part.separator == "/") && ++count == parts) break;
    text.append(text.empty() ? "" : part.separator).append(part.identifier);
  }
  return text;
}

}  // namespace perfsift::symbols
