#include "unwind/rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "elf/offsets.h"
#include "isa/arch.h"
#include "symbols/binary.h"
#include "symbols/go_table.h"
#include "symbols/names.h"

namespace perfsift::unwind {
namespace {

Rule rule_at_entry(const isa::StackConvention& convention) {
  const auto& link = convention.link_register;
  return {.cfa = RegisterRule::in_register(convention.stack_pointer, convention.cfa_above_stack_pointer +
                                                                         (link ? 0 : convention.word_size)),
          .return_address = link ? RegisterRule::in_register(*link)
                                 : RegisterRule{RegisterRule::Kind::SavedAtCfa, 0, -convention.word_size},
          .stack_pointer = {RegisterRule::Kind::CfaPlus, 0, -convention.cfa_above_stack_pointer},
          .frame_pointer = RegisterRule::in_register(convention.frame_pointer),
          .kind = Rule::Kind::AtEntry};
}

Rule rule_of_chain(const isa::StackConvention& convention) {
  const RegisterRule return_address{RegisterRule::Kind::SavedAtCfa, 0, convention.chain_return_address_at};
  const RegisterRule below_cfa{RegisterRule::Kind::CfaPlus, 0, -convention.cfa_above_stack_pointer};
  if (convention.chain == isa::FrameChain::BackChain) {
    const auto stack_pointer = static_cast<uint16_t>(convention.stack_pointer);
    return {{RegisterRule::Kind::SavedAtRegister, stack_pointer}, return_address, below_cfa};
  }
  return {.cfa = RegisterRule::in_register(convention.frame_pointer, convention.frame_pointer_below_end),
          .return_address = return_address,
          .stack_pointer = convention.chain == isa::FrameChain::RecordOnTop ? below_cfa : RegisterRule(),
          .frame_pointer = {RegisterRule::Kind::SavedAtCfa, 0, -2 * convention.word_size}};
}

// The few instructions at an entry point often have no rules, as in glibc's and musl's loaders. The name
// tells them from an old library's entry point, which is merely the start of its code.
bool is_start_up_code(const symbols::Binary& binary, ElfAddress address, const symbols::Symbol* symbol) {
  constexpr size_t entry_field = 24;
  constexpr uint64_t longest = 64;
  const elf::File* image = binary.image();
  if (!image || binary.identity().kind != symbols::BinaryKind::File) return false;
  const ElfAddress entry(
      elf::load_word(&image->bytes()[entry_field], image->address_size(), image->byte_order()));
  if (address - entry >= longest) return false;
  return symbol ? symbol->raw_name.find("start") != std::string_view::npos
                : binary.short_name().starts_with("ld");
}

// Libraries start a thread or a coroutine with a few lines of assembly, which zero the frame pointer and
// call.
bool follows_frame_pointer_reset(const elf::File& image, const elf::Segment& segment, ElfAddress address,
                                 const isa::StackConvention& convention) {
  constexpr uint64_t farthest = 32;
  const size_t size = std::min(address - segment.address, farthest);
  const std::string_view code = as_text(image.bytes_at(address - size)).substr(0, size);
  return std::ranges::any_of(convention.frame_pointer_resets, [&](std::string_view reset) {
    return code.find(reset) != std::string_view::npos;
  });
}

// Some vDSOs mark the frame, and do not say where the registers are.
bool describes_signal_frame(const dwarf::FrameRules& rules) {
  return rules.is_signal_frame && rules.return_address.kind != dwarf::ValueRule::Kind::Unchanged;
}

// Enough for any call whose last byte is at `address`; empty if the file lacks it.
Bytes code_up_to(const elf::File& image, const elf::Segment& segment, ElfAddress address) {
  constexpr uint64_t longest_call = 8;
  const size_t size = std::min(address - segment.address + 1, longest_call);
  const Bytes code = image.bytes_at(address + 1 - size);
  return code.size() >= size ? code.first(size) : Bytes();
}

}  // namespace

RuleCache::RuleCache(const isa::Arch& arch)
    : convention_(arch.stack_convention()),
      machine_(arch.elf_machine),
      entry_rule_(rule_at_entry(convention_)),
      chained_rule_(rule_of_chain(convention_)) {}

const Rule& RuleCache::add_rule(CodePlace place) {
  return rules_.try_emplace(place, make_rule(place)).first->second;
}

Rule RuleCache::make_rule(CodePlace place) {
  Rule not_code = chained_rule_;
  not_code.kind = Rule::Kind::NotCode;
  if (!place.binary || place.binary->identity().kind == symbols::BinaryKind::Memory) return not_code;

  const elf::File* image = place.binary->image();
  const auto address = place.binary->elf_address(place.offset);
  if (!image) return address ? rule_in_code(*place.binary, *address) : chained_rule_;
  const elf::Segment* segment = address ? image->code_segment_at(*address) : nullptr;
  if (!segment || image->machine() != machine_ || image->address_size() != convention_.word_size)
    return not_code;

  Rule rule = rule_in_code(*place.binary, *address);
  if (const Bytes code = code_up_to(*image, *segment, *address);
      rule.kind != Rule::Kind::SignalFrame && !code.empty()) {
    rule.may_end_call = convention_.ends_in_call(code);
    const std::string_view stub_call = convention_.system_call_stub.call;
    rule.ends_system_call = !stub_call.empty() && as_text(code).ends_with(stub_call);
  }
  rule.follows_frame_pointer_reset =
      rule.is_guess() && follows_frame_pointer_reset(*image, *segment, *address, convention_);
  return rule;
}

// makecontext and most of its kind plant the start of a function. Boost.Context and its copies plant a label
// inside the function that makes the context.
bool RuleCache::precedes_fiber_exit(CodePlace place) {
  const auto [entry, added] = fiber_exits_.try_emplace(place);
  if (!added) return entry->second;
  const auto address = place.binary->elf_address(place.offset + 1);
  const symbols::Symbol* symbol = address ? place.binary->symbol_at(*address) : nullptr;
  return entry->second = symbol && (symbol->start == *address || symbol->raw_name.ends_with("make_fcontext"));
}

RuleCache::Call RuleCache::call_at(CodePlace place) {
  if (!place.binary || place.binary->identity().kind != symbols::BinaryKind::File) return {};
  const auto [entry, added] = calls_.try_emplace(place);
  Call& call = entry->second;
  if (!added) return call;
  const elf::File* image = place.binary->image();
  const auto address = image ? place.binary->elf_address(place.offset) : std::nullopt;
  const elf::Segment* segment = address ? image->code_segment_at(*address) : nullptr;
  if (!segment) return call;
  // A call from another binary leads to a stub with the same name.
  const auto name_at = [&](ElfAddress inside) {
    const symbols::Symbol* symbol = place.binary->symbol_at(inside);
    return symbol ? symbols::unversioned(symbol->raw_name) : std::string_view();
  };
  call.caller = name_at(*address);
  if (const auto distance = convention_.direct_call_distance(code_up_to(*image, *segment, *address)))
    call.callee = name_at(*address + 1 + static_cast<uint64_t>(int64_t{*distance}));
  return call;
}

Rule RuleCache::rule_in_code(const symbols::Binary& binary, ElfAddress address) {
  const auto rules =
      read_rules(binary, address, std::array{convention_.stack_pointer, convention_.frame_pointer});
  if (rules && describes_signal_frame(*rules)) return compile(*rules);
  if (const symbols::GoTable* go = binary.go_table()) {
    const symbols::GoTable::StackUse use = go->stack_use_at(address);
    if (use == symbols::GoTable::StackUse::Starts) return {.kind = Rule::Kind::Outermost};
    if (use == symbols::GoTable::StackUse::Switches) return {.kind = Rule::Kind::SwitchesStacks};
  }
  if (const isa::SignalReturn* signal = signal_return_at(binary, address)) return rule_of(*signal);
  if (rules) return compile(*rules);

  const symbols::Symbol* symbol = binary.symbol_at(address);
  if (is_start_up_code(binary, address, symbol)) return {.kind = Rule::Kind::Outermost};
  Rule rule = chained_rule_;
  if (symbol && (symbol->start == address || symbol->kind == symbols::SymbolKind::PltStub))
    rule.kind = Rule::Kind::AtEntry;
  return rule;
}

Rule RuleCache::rule_of(const isa::SignalReturn& signal) const {
  return {.cfa = on_stack(signal.stack_pointer_at),
          .return_address = on_stack(signal.program_counter_at),
          .stack_pointer = on_stack(signal.stack_pointer_at),
          .frame_pointer = on_stack(signal.frame_pointer_at),
          .kind = Rule::Kind::SignalFrame};
}

// A caller is looked up one byte before its return address, and a sample may be at the code itself.
const isa::SignalReturn* RuleCache::signal_return_at(const symbols::Binary& binary,
                                                     ElfAddress address) const {
  const elf::File* image = binary.image();
  const std::string_view code = as_text(image ? image->bytes_at(address) : Bytes());
  if (code.empty()) return nullptr;
  for (const isa::SignalReturn& signal : convention_.signal_returns)
    if (code.starts_with(signal.code) || code.substr(1).starts_with(signal.code)) return &signal;
  return nullptr;
}

RegisterRule RuleCache::on_stack(int32_t offset) const {
  return {RegisterRule::Kind::SavedAtRegister, static_cast<uint16_t>(convention_.stack_pointer), offset};
}

std::optional<dwarf::FrameRules> RuleCache::read_rules(const symbols::Binary& binary, ElfAddress address,
                                                       std::span<const uint32_t> registers) {
  if (!binary.image()) return std::nullopt;
  auto& frames = call_frames_[&binary];
  if (!frames)
    frames = std::make_unique<dwarf::CallFrames>(binary.image(), [&binary] { return binary.debug_file(); });
  return frames->rules_at(address, registers);
}

Rule RuleCache::compile(const dwarf::FrameRules& rules) {
  if (rules.return_address.kind == dwarf::ValueRule::Kind::Undefined) return {.kind = Rule::Kind::Outermost};
  Rule rule{.cfa = compile(rules.cfa, convention_.stack_pointer),
            .return_address = compile(rules.return_address, rules.return_register),
            .stack_pointer = compile(rules.registers[0], convention_.stack_pointer),
            .frame_pointer = compile(rules.registers[1], convention_.frame_pointer),
            .kind = rules.is_signal_frame ? Rule::Kind::SignalFrame : Rule::Kind::Described};
  // Rules leave it unsaid that the CFA gives the stack pointer. It is surer than a copy in a register.
  if (rule.stack_pointer.kind == RegisterRule::Kind::RegisterPlus ||
      rule.stack_pointer.kind == RegisterRule::Kind::CfaPlus)
    rule.stack_pointer = entry_rule_.stack_pointer;
  // Where every frame has a back chain, that is surer than a frame pointer, which an epilogue further in may
  // have left below the stack pointer, outside the copy.
  if (convention_.chain_option.empty() && rule.cfa.kind == RegisterRule::Kind::RegisterPlus &&
      rule.cfa.base == convention_.frame_pointer && rule.kind == Rule::Kind::Described)
    rule.cfa = chained_rule_.cfa;
  return rule;
}

RegisterRule RuleCache::compile(const dwarf::ValueRule& rule, uint32_t number) {
  using Source = dwarf::ValueRule::Kind;
  if (!std::in_range<int32_t>(rule.offset) || std::max(rule.base, number) > UINT16_MAX) return {};
  const auto offset = static_cast<int32_t>(rule.offset);
  switch (rule.kind) {
    // libdw calls some preserved registers undefined when no rule names them.
    case Source::Undefined:
    case Source::Unchanged: return RegisterRule::in_register(number);
    case Source::RegisterPlus: return RegisterRule::in_register(rule.base, offset);
    case Source::CfaPlus: return {RegisterRule::Kind::CfaPlus, 0, offset};
    case Source::SavedAtCfa: return {RegisterRule::Kind::SavedAtCfa, 0, offset};
    case Source::SavedAtExpression:
    case Source::Expression: break;
  }
  expressions_.push_back(rule.expression);
  return {rule.kind == Source::Expression ? RegisterRule::Kind::Expression
                                          : RegisterRule::Kind::SavedAtExpression,
          0, static_cast<int32_t>(expressions_.size() - 1)};
}

RegisterRule RuleCache::register_at(CodePlace place, uint32_t number) {
  if (!place.binary) return {};
  const auto [entry, added] = other_registers_.try_emplace({place, number});
  if (!added) return entry->second;
  const auto address = place.binary->elf_address(place.offset);
  if (!address) return {};
  const auto rules = read_rules(*place.binary, *address, std::array{number});
  const isa::SignalReturn* signal = signal_return_at(*place.binary, *address);
  if (rules && (describes_signal_frame(*rules) || !signal))
    entry->second = compile(rules->registers[0], number);
  else if (signal && number == convention_.link_register)
    entry->second = on_stack(signal->link_register_at);
  else if (rule_at(place).kind == Rule::Kind::AtEntry)
    entry->second = RegisterRule::in_register(number);
  return entry->second;
}

}  // namespace perfsift::unwind
