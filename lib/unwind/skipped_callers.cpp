// The kernel starts its walk at the frame pointer. While the sampled function has no frame, that is still its
// caller's, so the first return address in the chain is in the caller's caller. If it follows a direct call,
// that call names the function which owns the frame, unless the callee has since left by a tail call.
//
// So a callee that has no jump out of itself is on the stack, whatever the sampled function is doing. Any
// other callee counts only if the unwind rules say that the sampled function has no frame, and then only if
// it calls that function itself, or if all its jumps are made with its frame in place, as those of a switch
// or to its cold part are.

#include "unwind/skipped_callers.h"

#include <algorithm>

#include "elf/file.h"
#include "isa/arch.h"
#include "symbols/binary.h"
#include "unwind/rules.h"

namespace perfsift::unwind {
namespace {

SkippedCallers::Callee read_callee(CodePlace outer) {
  constexpr uint64_t longest_call = 5;
  const symbols::Binary& binary = *outer.binary;
  if (!has(binary.arch(), isa::Capability::Unwinding)) return {};
  const auto direct_call_distance = binary.arch()->unwinding->direct_call_distance;
  const std::optional<ElfAddress> last = binary.elf_address(outer.offset);
  if (direct_call_distance == nullptr || !last) return {};
  if (binary.image()->code_segment_at(*last) == nullptr) return {};
  const Bytes code = binary.image()->bytes_at(*last + 1 - longest_call);
  const std::optional<int32_t> distance =
      code.size() >= longest_call ? direct_call_distance(code.first(longest_call)) : std::nullopt;
  if (!distance) return {};
  const symbols::Symbol* function = binary.symbol_at(*last + 1 + static_cast<uint64_t>(int64_t{*distance}));
  if (function == nullptr || function->kind == symbols::SymbolKind::PltStub ||
      function->kind == symbols::SymbolKind::Data)
    return {};
  const uint64_t to_start = function->start - (*last + 1);
  // Segments may lie at other distances in the file.
  if (binary.elf_address(outer.offset + 1 + to_start) != function->start) return {};
  return {function, to_start};
}

}  // namespace

SkippedCallers::SkippedCallers(CallSites& calls) : calls_(calls) {}
SkippedCallers::~SkippedCallers() = default;

SkippedCallers::Callee SkippedCallers::callee_at(CodePlace outer) {
  if (outer.binary == nullptr || outer.binary->identity().kind != symbols::BinaryKind::File) return {};
  const auto [known, is_new] = callees_.try_emplace(outer);
  if (is_new) known->second = read_callee(outer);
  return known->second;
}

std::optional<Bridge> SkippedCallers::find(CodePlace sampled, CodePlace outer) {
  const Callee callee = callee_at(outer);
  if (callee.function == nullptr || sampled.binary == nullptr) return std::nullopt;
  const bool is_in_file = sampled.binary->identity().kind == symbols::BinaryKind::File;
  const symbols::Symbol* function = is_in_file ? function_at(sampled) : nullptr;
  if (function == callee.function) return std::nullopt;
  const auto [known, is_new] = verdicts_.try_emplace({callee.function, function});
  if (is_new)
    known->second =
        judge({outer.binary, outer.offset + 1 + callee.distance}, *callee.function, sampled.binary, function);
  const Verdict verdict = known->second;
  if (verdict.kind == Verdict::Kind::Unproven ||
      (verdict.kind == Verdict::Kind::OnStackIfFrameless && has_frame(sampled).value_or(true)))
    return std::nullopt;
  if (!verdict.return_address) return Bridge{callee.distance, false};
  return Bridge{callee.distance + (*verdict.return_address - callee.function->start), true};
}

SkippedCallers::Verdict SkippedCallers::judge(CodePlace start, const symbols::Symbol& callee,
                                              const symbols::Binary* sampled_binary,
                                              const symbols::Symbol* sampled) {
  const symbols::Binary& binary = *start.binary;
  const std::span<const CallSites::Exit> exits = calls_.exits_of(binary, callee);
  size_t calls = 0;
  size_t direct_calls = 0;  // of the sampled function
  bool jumps = false;
  ElfAddress last_call;
  ElfAddress last_direct_call;
  for (const CallSites::Exit& exit : exits) {
    jumps |= exit.is_jump;
    // A retpoline calls only itself, and leaves by a return.
    if (exit.is_jump || (exit.is_direct && callee.holds(exit.target) && exit.target != callee.start))
      continue;
    ++calls;
    last_call = exit.end;
    if (exit.is_direct && sampled_binary == &binary && sampled != nullptr && sampled->holds(exit.target)) {
      ++direct_calls;
      last_direct_call = exit.end;
    }
  }
  if (calls == 0) return {};
  // Libraries have no frames, so any call of one may lead to any of their functions.
  std::optional<ElfAddress> return_address;
  if (calls == 1 || direct_calls == 1) return_address = calls == 1 ? last_call : last_direct_call;
  if (!jumps) return {Verdict::Kind::OnStack, return_address};

  const auto calls_sampled = [&](const CallSites::Exit& exit) {
    return !exit.is_jump && CallSites::enters(binary, exit, sampled_binary, sampled);
  };
  const auto may_be_tail_call = [&](const CallSites::Exit& exit) {
    return exit.is_jump &&
           !has_frame({&binary, start.offset + (exit.end - 1 - callee.start)}).value_or(false);
  };
  if (direct_calls == 0 && std::ranges::any_of(exits, may_be_tail_call) &&
      std::ranges::none_of(exits, calls_sampled))
    return {};
  // A cold part may have calls too.
  return {Verdict::Kind::OnStackIfFrameless, direct_calls == 1 ? return_address : std::nullopt};
}

std::optional<bool> SkippedCallers::has_frame(CodePlace place) {
  const isa::Arch* arch = place.binary->arch();
  if (!has(arch, isa::Capability::Unwinding)) return std::nullopt;
  std::unique_ptr<RuleCache>& rules = rules_[arch];
  if (!rules) rules = std::make_unique<RuleCache>(*arch);
  const Rule& rule = rules->rule_at(place);
  if (rule.kind == Rule::Kind::AtEntry) return false;
  if (rule.kind != Rule::Kind::Described) return std::nullopt;
  if (rule.cfa.kind == RegisterRule::Kind::RegisterPlus)
    return rule.cfa.base == arch->unwinding->frame_pointer;
  // A stub's rule is an expression, and so is that of a frame that was realigned.
  return rule.frame_pointer != rules->entry_rule().frame_pointer;
}

}  // namespace perfsift::unwind
