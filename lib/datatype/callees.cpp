#include "datatype/callees.h"

#include <algorithm>

#include "isa/arch.h"
#include "symbols/names.h"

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

const symbols::Symbol* target_symbol(const isa::Instruction& call, const symbols::Binary& binary) {
  return call.target_kind == isa::TargetKind::Code ? binary.symbol_at(call.target) : nullptr;
}

std::string_view callee_name(const isa::Instruction& call, const symbols::Binary& binary) {
  const symbols::Symbol* symbol = target_symbol(call, binary);
  return symbol != nullptr ? symbols::unversioned(symbol->raw_name) : "";
}

bool keeps_registers(std::string_view name) {
  return name == "__fentry__" || name == "mcount" || name == "_mcount";
}

Callee find_callee(const isa::Instruction& call, const symbols::Binary& binary,
                   const typeinfo::Function& caller, typeinfo::Source& source) {
  const symbols::Symbol* symbol = target_symbol(call, binary);
  const std::string_view name = callee_name(call, binary);
  Callee callee{.is_clone = name.find('.') != std::string_view::npos,
                .returns = !never_returns(name),
                .keeps_registers = keeps_registers(name),
                .finds_thread_local = name.ends_with("__tls_get_addr")};
  const isa::CallingConvention& convention = binary.arch()->calling_convention();
  // Compilers pass arguments as they like to a function that no other file can call.
  callee.may_take_registers = convention.arguments.empty() && symbol != nullptr &&
                              symbol->kind == symbols::SymbolKind::Function &&
                              !binary.unit_of(symbol->start).empty();
  if (!convention.thunk_prefix.empty() && name.starts_with(convention.thunk_prefix)) {
    const auto found =
        std::ranges::find(convention.thunk_suffixes, name.substr(convention.thunk_prefix.size()));
    if (found != convention.thunk_suffixes.end())
      callee.target_holder = static_cast<isa::Register>(found - convention.thunk_suffixes.begin());
    return callee;
  }

  const Type* function = nullptr;
  const bool imports_look_like_data = binary.identity().kind == symbols::BinaryKind::Module;
  const auto site =
      std::ranges::lower_bound(caller.calls, call.end(), {}, &typeinfo::CallSite::return_address);
  if (site != caller.calls.end() && site->return_address == call.end())
    function = source.types().find(site->callee);
  else if (caller.calls.empty() && symbol != nullptr && symbol->start == call.callee() &&
           (symbol->kind == symbols::SymbolKind::Function || imports_look_like_data))
    function = source.prototype_of(*symbol);
  if (function == nullptr || function->kind != Type::Kind::Function) return callee;
  callee.prototype = function;
  if (function->never_returns) callee.returns = false;
  return callee;
}

}  // namespace perfsift::datatype
