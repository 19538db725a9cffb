#include "symbols/jit_names.h"

#include "base/text.h"

namespace perfsift::symbols {

JitMethod jit_method_of(std::string_view name) {
  // Older versions of V8 have a tag for each way in which a function came to be compiled.
  for (const std::string_view tag :
       {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"}) {
    if (!name.starts_with(tag) || name.substr(tag.size()).starts_with(':')) continue;
    name.remove_prefix(std::min(name.find_first_not_of("*~^+'", tag.size()), name.size()));
    return {tag == "Script:" || tag == "Eval:" ? tag : "JS:", name};
  }
  if (const size_t open = name.ends_with(']') ? name.rfind(")[") : std::string_view::npos;
      open != std::string_view::npos)
    for (const std::string_view tier :
         {"Tier", "Optimized", "QuickJitted", "MinOptJitted", "PreJIT", "Instrumented"})
      if (name.substr(open + 2).starts_with(tier)) return {"", name.substr(0, open + 1)};
  return {"", name};
}

std::string jit_method_name(std::string_view name) {
  const JitMethod method = jit_method_of(name);
  return std::string(method.tag).append(method.rest);
}

bool is_jitted_file(std::string_view path) {
  return path.ends_with(".so") && base_name(path).starts_with("jitted-");
}

bool is_jit_dump(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("jit-") && name.ends_with(".dump") && name[4] >= '0' && name[4] <= '9';
}

}  // namespace perfsift::symbols
