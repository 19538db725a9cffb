#include "unwind/call_sites.h"

#include <algorithm>

#include "elf/file.h"
#include "isa/arch.h"
#include "symbols/binary.h"

namespace perfsift::unwind {
namespace {

// A call from another binary leads to a stub with the same name.
bool is_way_into(const symbols::Symbol* callee, const symbols::Symbol* function) {
  const auto name_of = [](const symbols::Symbol* symbol) {
    return symbol->raw_name.substr(0, symbol->raw_name.find('@'));
  };
  return callee != nullptr && function != nullptr &&
         (callee == function ||
          (callee->kind == symbols::SymbolKind::PltStub && name_of(callee) == name_of(function)));
}

}  // namespace

const symbols::Symbol* function_at(CodePlace place) {
  const auto address = place.binary != nullptr ? place.binary->elf_address(place.offset) : std::nullopt;
  return address ? place.binary->symbol_at(*address) : nullptr;
}

bool CallSites::leads_to(CodePlace outer, CodePlace inner) {
  return is_way_into(callee_at(outer), function_at(inner));
}

bool CallSites::leads_elsewhere(CodePlace outer, CodePlace inner) {
  const symbols::Symbol* callee = callee_at(outer);
  const symbols::Symbol* function = function_at(inner);
  // A stub may have another of the function's names.
  if (callee == nullptr || function == nullptr || callee == function ||
      callee->kind == symbols::SymbolKind::PltStub)
    return false;
  return std::ranges::none_of(calls_in(*outer.binary, *callee), [&](const Call& call) {
    return call.is_tail_call && is_way_into(call.callee, function);
  });
}

std::optional<Bridge> CallSites::bridge(CodePlace outer, CodePlace inner) {
  const symbols::Symbol* between = callee_at(outer);
  if (between == nullptr) return std::nullopt;
  const ElfAddress return_address = *outer.binary->elf_address(outer.offset) + 1;
  const symbols::Symbol* function = function_at(inner);
  std::optional<Bridge> found;
  for (const Call& call : calls_in(*outer.binary, *between))
    if (!call.is_tail_call && is_way_into(call.callee, function))
      found =
          found ? Bridge{between->start - return_address, false} : Bridge{call.end - return_address, true};
  return found;
}

std::span<const CallSites::Call> CallSites::calls_in(const symbols::Binary& binary,
                                                     const symbols::Symbol& function) {
  const auto [known, is_new] = calls_.try_emplace(&function);
  if (!is_new || !has(binary.arch(), isa::Capability::Disassembly)) return known->second;
  const Bytes stored = binary.image()->bytes_at(function.start);
  const Bytes code = stored.first(std::min<uint64_t>(stored.size(), function.size));
  for (const isa::Instruction& instruction :
       binary.arch()->disassembly->decode(code, function.start, binary.code_context()))
    if (const bool is_tail_call = instruction.is_direct_jump() && !function.holds(instruction.target);
        is_tail_call ||
        (instruction.flow == isa::Flow::Call && instruction.target_kind == isa::TargetKind::Code))
      known->second.push_back({instruction.end(), binary.symbol_at(instruction.target), is_tail_call});
  return known->second;
}

const symbols::Symbol* CallSites::callee_at(CodePlace place) {
  const symbols::Symbol* caller = function_at(place);
  if (caller == nullptr) return nullptr;
  const ElfAddress end = *place.binary->elf_address(place.offset) + 1;
  const std::span<const Call> calls = calls_in(*place.binary, *caller);
  const auto found = std::ranges::lower_bound(calls, end, {}, &Call::end);
  return found != calls.end() && found->end == end ? found->callee : nullptr;
}

}  // namespace perfsift::unwind
