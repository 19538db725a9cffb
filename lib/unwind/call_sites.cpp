#include "unwind/call_sites.h"

#include <algorithm>

#include "elf/file.h"
#include "isa/arch.h"
#include "symbols/binary.h"
#include "symbols/names.h"

namespace perfsift::unwind {
namespace {

std::vector<CallSites::Exit> find_exits(const symbols::Binary& binary, const symbols::Symbol& function) {
  // A JIT dump stores its functions at other distances than they ran at.
  if (binary.identity().kind == symbols::BinaryKind::JitDump ||
      !has(binary.arch(), isa::Capability::Disassembly))
    return {};
  const isa::Arch& arch = *binary.arch();
  const elf::Section* section = binary.image()->section_at(function.start);
  const bool has_stubs_among_functions =
      section == nullptr || (arch.linkage != nullptr && arch.linkage->longest_stub_among_functions() != 0);
  const Bytes stored = binary.image()->bytes_at(function.start);
  const Bytes code = stored.first(std::min<uint64_t>(stored.size(), function.size));
  std::vector<CallSites::Exit> exits;
  for (const isa::Instruction& instruction :
       arch.disassembly->decode(code, function.start, binary.code_context())) {
    if (instruction.flow != isa::Flow::Call && instruction.flow != isa::Flow::Jump) continue;
    const bool is_direct = instruction.target_kind == isa::TargetKind::Code;
    const bool is_jump = instruction.flow == isa::Flow::Jump;
    if (is_jump && is_direct && function.holds(instruction.target)) continue;
    exits.push_back({instruction.end(), instruction.target, is_direct, is_jump,
                     is_direct && (has_stubs_among_functions || !section->holds(instruction.target))});
  }
  return exits;
}

}  // namespace

const symbols::Symbol* function_at(CodePlace place) {
  const auto address = place.binary != nullptr ? place.binary->elf_address(place.offset) : std::nullopt;
  return address ? place.binary->symbol_at(*address) : nullptr;
}

bool CallSites::enters(const symbols::Binary& binary, const Exit& exit, const symbols::Binary* callees_binary,
                       const symbols::Symbol* callee) {
  if (!exit.is_direct || callee == nullptr) return false;
  if (&binary == callees_binary && callee->holds(exit.target)) return true;
  const symbols::Symbol* stub = exit.may_be_to_stub ? binary.symbol_at(exit.target) : nullptr;
  return stub != nullptr && stub->kind == symbols::SymbolKind::PltStub &&
         symbols::unversioned(stub->raw_name) == symbols::unversioned(callee->raw_name);
}

bool CallSites::leads_to(CodePlace outer, CodePlace inner) {
  const Exit* call = direct_call_at(outer);
  return call != nullptr && enters(*outer.binary, *call, inner.binary, function_at(inner));
}

bool CallSites::leads_elsewhere(CodePlace outer, CodePlace inner) {
  const symbols::Symbol* callee = callee_at(outer);
  const symbols::Symbol* function = function_at(inner);
  // A stub may have another of the function's names.
  if (callee == nullptr || function == nullptr || callee == function ||
      callee->kind == symbols::SymbolKind::PltStub)
    return false;
  return std::ranges::none_of(exits_of(*outer.binary, *callee), [&](const Exit& exit) {
    return exit.is_jump && enters(*outer.binary, exit, inner.binary, function);
  });
}

std::optional<Bridge> CallSites::bridge(CodePlace outer, CodePlace inner) {
  const symbols::Symbol* between = callee_at(outer);
  if (between == nullptr) return std::nullopt;
  const ElfAddress return_address = *outer.binary->elf_address(outer.offset) + 1;
  const symbols::Symbol* function = function_at(inner);
  std::optional<Bridge> found;
  for (const Exit& exit : exits_of(*outer.binary, *between))
    if (!exit.is_jump && enters(*outer.binary, exit, inner.binary, function))
      found =
          found ? Bridge{between->start - return_address, false} : Bridge{exit.end - return_address, true};
  return found;
}

std::span<const CallSites::Exit> CallSites::exits_of(const symbols::Binary& binary,
                                                     const symbols::Symbol& function) {
  std::unique_lock lock(mutex_);
  if (const auto known = exits_.find(&function); known != exits_.end()) return known->second;
  lock.unlock();  // decoding is slow
  std::vector<Exit> exits = find_exits(binary, function);
  lock.lock();
  return exits_.try_emplace(&function, std::move(exits)).first->second;
}

const CallSites::Exit* CallSites::direct_call_at(CodePlace place) {
  const symbols::Symbol* caller = function_at(place);
  if (caller == nullptr) return nullptr;
  const ElfAddress end = *place.binary->elf_address(place.offset) + 1;
  const std::span<const Exit> exits = exits_of(*place.binary, *caller);
  const auto found = std::ranges::lower_bound(exits, end, {}, &Exit::end);
  return found != exits.end() && found->end == end && found->is_direct ? &*found : nullptr;
}

const symbols::Symbol* CallSites::callee_at(CodePlace place) {
  const Exit* call = direct_call_at(place);
  return call != nullptr ? place.binary->symbol_at(call->target) : nullptr;
}

}  // namespace perfsift::unwind
