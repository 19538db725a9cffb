#include <algorithm>
#include <exception>
#include <optional>

#include "base/text.h"
#include "symbols/demangle_others.h"
#include "symbols/libiberty.h"
#include "symbols/names.h"
#include "symbols/qualified_name.h"

namespace perfsift::symbols {
namespace {

// The demanglers' stack use grows with the first, and back references let a short name reach any length.
constexpr size_t longest_mangled_name = 8 << 10;
constexpr size_t longest_demangled_name = 256 << 10;

struct DemangledTooLong : std::exception {};

using Demangler = int (*)(const char* name, int options, demangle_callbackref append, void* target);

std::optional<std::string> run_demangler(Demangler demangler, std::string_view name, int options,
                                         bool* is_too_long = nullptr) {
  const auto append = [](const char* piece, size_t size, void* target) {
    if (static_cast<std::string*>(target)->append(piece, size).size() > longest_demangled_name)
      throw DemangledTooLong();
  };
  std::string text;
  try {
    if (!demangler(std::string(name).c_str(), options, append, &text)) return std::nullopt;
  } catch (const DemangledTooLong&) {
    if (is_too_long) *is_too_long = true;
    return std::nullopt;
  }
  return text;
}

// The length of a Rust name without suffixes such as ".cold"; 0 if it is not Rust's. The legacy form is a
// C++ name whose last part is "h" and 16 hex digits.
size_t rust_name_length(std::string_view name) {
  if (name.starts_with("_R")) return std::min(name.find('.'), name.size());
  const size_t hash = name.rfind("17h");
  if (!name.starts_with("_ZN") || hash == std::string_view::npos) return 0;
  const std::string_view rest = name.substr(hash + 3);
  return rest.find('E') == 16 && parse_integer<uint64_t>(rest.substr(0, 16), 16) ? hash + 20 : 0;
}

// Where it prints nothing, libiberty still counts through the lifetimes of a binder (FG or DG, a number in
// base 62 and an underscore), however many. Spelt with g, a long one is an error, and an identifier is not.
bool has_endless_binder(std::string_view name) {
  std::string harmless;
  for (size_t at = name.find('G'); at != std::string_view::npos; at = name.find('G', at + 1)) {
    if ((name[at - 1] != 'F' && name[at - 1] != 'D') || name.find('_', at) <= at + 2) continue;
    if (harmless.empty()) harmless = name;
    harmless[at] = 'g';
  }
  return !harmless.empty() && !run_demangler(rust_demangle_callback, harmless, 0);
}

// Before it prints a pack expansion, libiberty searches all that its back references lead to, which can
// double with each. With qualifiers and signs in place of the expansions, the limit on length ends that walk.
bool has_endless_pack(std::string_view name, int options) {
  constexpr int harmless_references = 40;
  if (name.size() < 3 * harmless_references || std::ranges::count(name, '_') < harmless_references)
    return false;
  std::string harmless(name);
  for (const auto& [expansion, other] : {std::pair{"Dp", "rK"}, {"sp", "ng"}, {"sZ", "ng"}})
    for (size_t at = harmless.find(expansion); at != std::string::npos; at = harmless.find(expansion, at))
      harmless.replace(at, 2, other);
  bool is_too_long = false;
  if (harmless != name) run_demangler(cplus_demangle_v3_callback, harmless, options, &is_too_long);
  return is_too_long;
}

std::optional<std::string> demangle_rust(std::string_view name) {
  const size_t length = rust_name_length(name);
  if (length == 0 || (name.starts_with("_R") && has_endless_binder(name.substr(0, length))))
    return std::nullopt;
  std::optional<std::string> text = run_demangler(rust_demangle_callback, name.substr(0, length), 0);
  // What link-time optimisation appends differs from build to build.
  if (text) *text += name.substr(length, name.find(".llvm.", length) - length);
  return text;
}

// "app.put" for "app.put(int)".
std::string without_parameter_list(std::string name) {
  const std::string_view list = QualifiedName(name).parts.back().parameters;
  if (!list.empty()) name.resize(static_cast<size_t>(list.data() - name.data()));
  return name;
}

// The debug information names some inlined functions as the C++ demangler would.
bool is_demangled_cxx(std::string_view name) {
  if (!name.ends_with(')') && !name.ends_with(") const")) return false;
  const QualifiedName parsed(name);
  return parsed.prefix.empty() && std::ranges::all_of(parsed.parts, [](const NamePart& part) {
           return part.separator.empty() || part.separator == "::";
         });
}

std::optional<std::string> demangle_other_language(std::string_view name, bool with_parameters) {
  if (std::optional<std::string> text = demangle_ocaml(name)) return text;
  if (std::optional<std::string> text = demangle_ada(name)) return text;
  std::optional<std::string> text = demangle_d(name);
  if (!text) text = demangle_jvm(name);
  if (with_parameters) return text;
  if (!text && is_demangled_cxx(name)) text = name;
  return text ? without_parameter_list(*std::move(text)) : text;
}

std::string demangle_with(std::string_view name, int cxx_options) {
  const std::string_view mangled = unversioned(name);
  if (mangled.size() > longest_mangled_name) return std::string(name);
  std::optional<std::string> text = demangle_other_language(mangled, (cxx_options & DMGL_PARAMS) != 0);
  if (!text && !name.starts_with('_')) return std::string(name);
  if (!text) text = demangle_rust(mangled);
  cxx_options |= DMGL_NO_RECURSE_LIMIT;
  if (!text && !has_endless_pack(mangled, cxx_options))
    text = run_demangler(cplus_demangle_v3_callback, mangled, cxx_options);
  return text ? text->append(name.substr(mangled.size())) : std::string(name);
}

}  // namespace

bool may_be_mangled(std::string_view name) {
  return name.starts_with('_') || name.starts_with('L') || name.starts_with("caml") ||
         name.find("__") != std::string_view::npos;
}

std::string demangle(std::string_view name) {
  return may_be_mangled(name) ? demangle_with(name, DMGL_PARAMS) : std::string(name);
}

std::string demangle_without_parameters(std::string_view name) { return demangle_with(name, DMGL_NO_OPTS); }

}  // namespace perfsift::symbols
