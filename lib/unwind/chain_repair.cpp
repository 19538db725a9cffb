// Where a call leaves its return address in a register, the kernel cannot tell whether the sampled function
// has saved that yet, or has made a frame. So it records the register beside or in place of the first return
// address on the stack. The function's unwind rules say which of the two is its caller. Without rules, there
// is one sure sign: once a function has made a call of its own, the register points into that function.
//
// Where the true caller was never recorded, the next entry still follows the call of it. If that call is
// direct, and its callee has a call of the inner function, then the callee is put back.

#include "unwind/chain_repair.h"

#include "isa/arch.h"
#include "symbols/binary.h"

namespace perfsift::unwind {
namespace {

bool is_in_kernel(CodePlace place) {
  using enum symbols::BinaryKind;
  const symbols::BinaryKind kind = place.binary != nullptr ? place.binary->identity().kind : Memory;
  return kind == Kernel || kind == Module || kind == Bpf;
}

bool are_in_one_function(CodePlace one, CodePlace other) {
  return one.binary == other.binary && function_at(one) != nullptr && function_at(one) == function_at(other);
}

}  // namespace

ChainRepair::ChainRepair(const isa::Arch& arch, RuleCache& rules)
    : convention_(*arch.unwinding), rules_(rules) {}

RepairedChain ChainRepair::repair(std::span<const RuntimeAddress> chain, PlaceFinder find) {
  Key key;
  for (size_t index = 0; index < chain.size(); ++index)
    key.places[index] = find(chain[index] - (index > 0 ? 1 : 0));
  const auto [known, is_new] = plans_.try_emplace(key);
  if (is_new)
    known->second = convention_.recorded_chain == isa::RecordedChain::LinkThenFrames
                        ? plan_link_then_frames(key.places)
                        : plan_link_for_first_frame(key.places);
  const Plan& plan = known->second;

  using Kind = RepairedChain::Kind;
  RepairedChain repaired{.is_cut = plan.is_cut};
  const auto add = [&](RuntimeAddress address, Kind kind) {
    repaired.callers[repaired.size++] = {address, kind};
  };
  for (size_t index = 1; index < chain.size(); ++index) {
    if (index == plan.gap_before && plan.bridge)
      add(chain[index] + plan.bridge->distance,
          plan.bridge->is_return_address ? Kind::ReturnAddress : Kind::FunctionStart);
    else if (index == plan.gap_before)
      add({}, Kind::Lost);
    if (!plan.drops[index]) add(chain[index], Kind::ReturnAddress);
  }
  return repaired;
}

ChainRepair::FrameState ChainRepair::state_at(CodePlace place) {
  // The kernel has no rules, and its code is slow to find.
  if (is_in_kernel(place)) return {};
  const Rule& rule = rules_.rule_at(place);
  if (rule.kind != Rule::Kind::Described) return {.is_known = rule.kind == Rule::Kind::AtEntry};
  const bool has_frame =
      convention_.chain == isa::FrameChain::BackChain
          ? rule.cfa != rules_.entry_rule().cfa
          : rule.cfa.kind == RegisterRule::Kind::RegisterPlus && rule.cfa.base == convention_.frame_pointer;
  return {true, has_frame, rule.return_address.kind != RegisterRule::Kind::RegisterPlus};
}

bool ChainRepair::follows_call(CodePlace place) {
  if (is_in_kernel(place)) return true;
  const Rule& rule = rules_.rule_at(place);
  return rule.kind != Rule::Kind::NotCode && (rule.may_end_call || rule.kind == Rule::Kind::SignalFrame);
}

ChainRepair::Plan ChainRepair::plan_link_then_frames(const Places& places) {
  const auto& [sampled, link, slot, outer] = places;
  const FrameState state = state_at(sampled);
  const bool is_link_own = are_in_one_function(sampled, link);
  Plan plan;
  if (!state.is_known) {
    plan.drops[1] = is_link_own || link == slot || !follows_call(link);
    // The slot may hold what an earlier callee left there.
    const bool is_stale =
        are_in_one_function(link, slot) || (calls_.leads_to(outer, link) && !calls_.leads_to(slot, link));
    plan.drops[2] = !follows_call(slot) || (!plan.drops[1] && is_stale);
  } else if (state.has_frame && state.has_saved_link) {
    plan.drops[1] = true;
  } else {
    // Unless the rules say that the register is untouched, the function may have made a call.
    plan.drops[1] =
        is_link_own && rules_.rule_at(sampled).return_address != rules_.entry_rule().return_address;
    // The C library calls the vDSO without a frame, and keeps its own return address in the slot.
    const FrameState caller = plan.drops[1] ? FrameState() : state_at(link);
    const bool is_caller_frameless = caller.has_saved_link && !caller.has_frame;
    plan.drops[2] = state.has_frame && !(is_caller_frameless && calls_.leads_to(slot, link));
    if (plan.drops[1]) close_gap(plan, places, 0, plan.drops[2] ? 3 : 2, true);
    if (is_caller_frameless && !state.has_frame) close_gap(plan, places, 1, 2, true);
  }
  return plan;
}

ChainRepair::Plan ChainRepair::plan_link_for_first_frame(const Places& places) {
  const auto& [sampled, link, next, outer] = places;
  Plan plan;
  if (is_in_kernel(sampled) || link.binary == nullptr) return plan;
  const FrameState state = state_at(sampled);
  if (state.has_frame && !state.has_saved_link) {
    // Its record lacks the return address, so the kernel took a stale word for the caller's frame pointer.
    plan.is_cut = plan.drops[2] = plan.drops[3] = !calls_.leads_to(next, link);
  } else if ((state.has_saved_link || !state.is_known) && are_in_one_function(sampled, link)) {
    plan.drops[1] = true;
    close_gap(plan, places, 0, 2, true);
  } else if (!state.has_frame) {
    close_gap(plan, places, 1, 2, state.is_known);
  }
  return plan;
}

void ChainRepair::close_gap(Plan& plan, const Places& places, size_t inner, size_t outer, bool is_certain) {
  if (!follows_call(places[outer])) return;
  if (!is_certain && !calls_.leads_elsewhere(places[outer], places[inner])) return;
  plan.bridge = calls_.bridge(places[outer], places[inner]);
  if (plan.bridge || !calls_.leads_to(places[outer], places[inner])) plan.gap_before = outer;
}

}  // namespace perfsift::unwind
