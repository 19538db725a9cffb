#include "datatype/callees.h"

#include <algorithm>

namespace perfsift::datatype {
namespace {

// Those that compilers call of their own accord, so that the DWARF may not declare them.
bool never_returns(std::string_view name) {
  constexpr std::string_view names[] = {
      "abort",       "exit",          "_exit",         "__assert_fail", "__stack_chk_fail",
      "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume"};
  return std::ranges::count(names, name) != 0 ||
         (name.starts_with("_ZSt") && name.find("__throw_") != std::string_view::npos);
}

}  // namespace

Pointee pointee_of_result(const Type& result, Fields& fields) {
  if (result.kind == Type::Kind::Pointer) return fields.pointee(result, 0);
  return {nullptr, Verdict::CallResult};
}

Callee find_callee(const isa::Instruction& call, const symbols::Binary& binary,
                   const typeinfo::Function& caller, typeinfo::Source& source, Fields& fields) {
  Callee callee;
  const symbols::Symbol* symbol =
      call.target_kind == isa::TargetKind::Code ? binary.symbol_at(call.target) : nullptr;
  const std::string_view name =
      symbol != nullptr ? symbol->raw_name.substr(0, symbol->raw_name.find('@')) : "";
  callee.finds_thread_local = name == "__tls_get_addr";
  callee.returns = !never_returns(name);

  const Type* function = nullptr;
  const auto site =
      std::ranges::lower_bound(caller.calls, call.end(), {}, &typeinfo::CallSite::return_address);
  if (site != caller.calls.end() && site->return_address == call.end())
    function = fields.types().find(site->callee);
  else if (caller.calls.empty() && symbol != nullptr && symbol->kind == symbols::SymbolKind::Function &&
           symbol->start == call.target)
    function = source.prototype_of(*symbol);
  if (function == nullptr || function->kind != Type::Kind::Function) return callee;
  callee.result = pointee_of_result(fields.types().target(*function), fields);
  if (function->never_returns) callee.returns = false;
  return callee;
}

}  // namespace perfsift::datatype
