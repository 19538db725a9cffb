#include "advice/library_calls.h"

#include "datatype/callees.h"

namespace perfsift::advice {
namespace {

bool is_imported(const isa::Instruction& call, const symbols::Binary& binary) {
  const symbols::Symbol* callee = datatype::target_symbol(call, binary);
  return callee == nullptr || callee->kind != symbols::SymbolKind::Function;
}

}  // namespace

std::vector<datatype::CalleeAccess> accesses_of_library_calls(const disasm::Function& code) {
  std::vector<datatype::CalleeAccess> accesses;
  for (size_t index = 0; index < code.size(); ++index) {
    const isa::Instruction& call = code[index];
    if (call.flow != isa::Flow::Call && (!call.is_direct_jump() || code.jump_target(index))) continue;
    const std::string_view name = datatype::callee_name(call, code.binary());
    const datatype::Routine routine = datatype::routine_named(name);
    const auto add = [&](uint8_t argument, bool writes) {
      accesses.push_back({index,
                          routine,
                          {.added = argument, .is_exact = true},
                          {.size = 4, .reads = true, .writes = writes}});
    };
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (routine == datatype::Routine::String || routine == datatype::Routine::Memory) {
      const bool copies = has("cpy") || has("move") || has("cat");
      add(1, copies || has("set"));
      if (copies || has("cmp")) add(2, false);
    } else if (name.starts_with("pthread_") && has("lock")) {
      add(1, true);
    } else if (name.starts_with("_ZN") && is_imported(call, code.binary())) {
      add(1, false);  // a member function, as of a string
    }
  }
  return accesses;
}

bool calls_comparison(const disasm::Function& code, size_t index) {
  if (code[index].flow != isa::Flow::Call) return false;
  const std::string_view name = datatype::callee_name(code[index], code.binary());
  return datatype::routine_named(name) != datatype::Routine::Other &&
         name.find("cmp") != std::string_view::npos;
}

}  // namespace perfsift::advice
