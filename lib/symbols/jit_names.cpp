#include "symbols/jit_names.h"

#include "base/text.h"

namespace perfsift::symbols {

std::string jit_method_name(std::string_view name) {
  // Older versions of V8 have a tag for each way in which a function came to be compiled.
  for (const std::string_view tag :
       {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"}) {
    if (!name.starts_with(tag) || name.substr(tag.size()).starts_with(':')) continue;
    name.remove_prefix(std::min(name.find_first_not_of("*~^+'", tag.size()), name.size()));
    return std::string(tag == "Script:" || tag == "Eval:" ? tag : "JS:").append(name);
  }
  if (const size_t open = name.rfind(")["); open != std::string_view::npos && name.ends_with(']'))
    for (const std::string_view tier :
         {"Tier", "Optimized", "QuickJitted", "MinOptJitted", "PreJIT", "Instrumented"})
      if (name.substr(open + 2).starts_with(tier)) return std::string(name.substr(0, open + 1));
  return std::string(name);
}

bool is_jitted_file(std::string_view path) {
  return path.ends_with(".so") && base_name(path).starts_with("jitted-");
}

}  // namespace perfsift::symbols
