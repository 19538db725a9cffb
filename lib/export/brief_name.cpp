#include "export/brief_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "symbols/qualified_name.h"

namespace perfsift::exports {

BriefName brief_name(std::string_view demangled) {
  const symbols::QualifiedName name(demangled);
  const std::vector<symbols::NamePart>& parts = name.parts;
  const auto closure =
      std::find_if(parts.begin() + 1, parts.end(), std::mem_fn(&symbols::NamePart::is_closure));
  const auto function = closure - 1;
  // What follows a blank is no name, but a label such as "[a.c]" or "[clone ._omp_fn.0]".
  if (function->identifier.starts_with(' ') && function != parts.begin()) {
    BriefName brief =
        brief_name(demangled.substr(0, static_cast<size_t>(function->identifier.data() - demangled.data())));
    brief.own += function->identifier;
    return brief;
  }
  if (function->identifier.empty()) return {.own = std::string(demangled)};

  BriefName brief{.own = std::string(function->identifier)};
  if (closure != parts.end()) brief.own.append(closure->separator).append(closure->identifier);
  if (name.is_plt_stub) brief.own += "@plt";
  if (function == parts.begin()) return brief;
  const symbols::NamePart& scope = *(function - 1);
  if (scope.identifier == "(anonymous namespace)") return brief;
  brief.scope = fmt::format("{}{}",
                            scope.self_type().empty()
                                ? scope.identifier
                                : symbols::QualifiedName(scope.self_type()).parts.back().identifier,
                            function->separator);
  return brief;
}

}  // namespace perfsift::exports
