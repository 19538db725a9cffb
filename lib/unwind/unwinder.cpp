#include "unwind/unwinder.h"

#include <bit>

#include "base/prefetch.h"
#include "elf/offsets.h"
#include "isa/arch.h"
#include "symbols/binary.h"
#include "unwind/chain_repair.h"
#include "unwind/expression.h"
#include "unwind/rules.h"
#include "unwind/word.h"

namespace perfsift::unwind {
namespace {

// The most frames whose return address is in a register. Every other frame takes a word of the copy, so this
// bounds a walk in which wrong rules give one address for ever.
constexpr size_t max_frames_in_registers = 8;
// An address this far above the copy is taken for garbage, not for more of the stack.
constexpr uint64_t max_stack_size = uint64_t{64} << 20;
// How many rules one frame may consult to recover the registers that a Rule does not track.
constexpr unsigned max_register_rules = 1024;

struct Frame {
  uint64_t program_counter = 0;
  Word stack_pointer;
  Word frame_pointer;
  Word cfa;
  CodePlace place;
  bool is_interrupted = false;  // its address is an instruction to run, and not the end of a call
};

bool is_in_absent_vdso(CodePlace place) {
  return place.binary != nullptr && place.binary->identity().kind == symbols::BinaryKind::Vdso &&
         place.binary->image() == nullptr;
}

bool in_same_function(CodePlace a, CodePlace b) {
  if (a.binary != b.binary) return false;
  return !function_at(a) || !function_at(b) || function_at(a) == function_at(b);
}

}  // namespace

struct Unwinder::State {
  explicit State(const isa::Arch& arch)
      : convention(arch.stack_convention()), rules(arch), chains(arch, rules) {
    for (size_t bit = 0; bit < convention.registers.size(); ++bit) {
      if (const auto number = convention.registers[bit].dwarf_number) {
        mask_bits.resize(std::max<size_t>(mask_bits.size(), *number + 1));
        mask_bits[*number] = uint64_t{1} << bit;
      }
    }
  }

  const isa::StackConvention& convention;
  RuleCache rules;
  ChainRepair chains;
  std::vector<uint64_t> mask_bits;  // by DWARF number
  std::vector<Frame> frames;        // the frames so far, innermost first
};

// The unwinding of one sample. It follows three registers, and finds any other that a rule asks for by
// going back through the frames.
class Unwinder::Walk {
 public:
  Walk(State& state, const Snapshot& snapshot, PlaceFinder find)
      : state_(state),
        convention_(state.convention),
        frames_(state.frames),
        snapshot_(snapshot),
        find_(find),
        word_size_(state.convention.word_size) {}

  Ending run(std::vector<RuntimeAddress>& frames, size_t most_frames) {
    const Word start = sampled(convention_.program_counter);
    if (!start) return Ending::NoRules;
    frames.emplace_back(*start);
    const Word stack_pointer = sampled(convention_.stack_pointer);
    if (!stack_pointer) return Ending::NoRules;
    copy_start_ = *stack_pointer;
    floor_ = copy_start_;
    prefetch();

    frames_.clear();
    frames_.push_back(
        {*start, stack_pointer, sampled(convention_.frame_pointer), {}, find_(RuntimeAddress(*start)), true});
    rule_ = state_.rules.rule_at(frames_.back().place);
    while (frames_.size() < snapshot_.stack.size() / word_size_ + max_frames_in_registers) {
      if (rule_.kind == Rule::Kind::Outermost || frames_.size() >= most_frames) return Ending::Complete;
      if (rule_.kind == Rule::Kind::SwitchesStacks) return Ending::OtherStack;
      if (const auto ending = step()) return *ending;
      const Frame& frame = frames_.back();
      const bool exact = frame.is_interrupted || rule_.kind == Rule::Kind::SignalFrame;
      frames.emplace_back(frame.program_counter - (exact ? 0 : 1));
    }
    return Ending::NoRules;
  }

  std::optional<RuntimeAddress> caller_in_link_register(RuntimeAddress innermost, Word next_in_chain) {
    const Word link = convention_.link_register ? sampled(*convention_.link_register) : Word();
    if (!link) return std::nullopt;
    const CodePlace place = find_(innermost);
    const Rule rule = state_.rules.rule_at(place);
    const bool holds_caller =
        rule.kind == Rule::Kind::AtEntry ||
        (rule.is_guess() ? next_in_chain && is_frameless(place, *link, next_in_chain)
                         : rule.return_address == RegisterRule::in_register(*convention_.link_register));
    if (!holds_caller || *link == 0) return std::nullopt;
    return RuntimeAddress(locate_call(*link).first);
  }

 private:
  // Each read of the copy waits for memory, and tells where the next one is. The outer frames are mostly
  // where they were in the previous sample, so they can all be fetched at once.
  void prefetch() const {
    constexpr size_t innermost_bytes = 512;
    constexpr size_t cache_line = 64;
    for (size_t offset = 0; offset < std::min(innermost_bytes, snapshot_.stack.size()); offset += cache_line)
      prefetch_memory(&snapshot_.stack[offset]);
    for (const Frame& frame : frames_) {
      const uint64_t offset = *frame.cfa + convention_.chain_return_address_at - copy_start_;
      if (offset < snapshot_.stack.size()) prefetch_memory(&snapshot_.stack[offset]);
    }
  }

  // Adds the caller of the last frame to the frames and makes its rule the current one, or ends the walk.
  std::optional<Ending> step() {
    const size_t level = frames_.size() - 1;
    Frame& frame = frames_.back();
    register_rules_left_ = max_register_rules;
    const bool is_guess = rule_.is_guess();
    const bool is_signal = rule_.kind == Rule::Kind::SignalFrame;
    if (is_guess && frame.is_interrupted) refine_guess(level);

    if (rule_.follows_frame_pointer_reset && frame.frame_pointer == Word(0)) return Ending::Complete;

    is_past_copy_ = false;
    frame.cfa = find_cfa(level);
    if (!frame.cfa || (!is_signal && *frame.cfa < floor_)) return failure();
    // After a call, the link register holds this frame's own address.
    if (!frame.is_interrupted && rule_.return_address == state_.rules.entry_rule().return_address &&
        convention_.link_register)
      return Ending::NoRules;
    const Word return_address = value_of(rule_.return_address, level);
    if (!return_address) return failure();
    if (*return_address == 0) return is_guess ? Ending::NoRules : Ending::Complete;

    Frame caller{.program_counter = *return_address,
                 .stack_pointer = value_of(rule_.stack_pointer, level),
                 .frame_pointer = preserved_value(rule_.frame_pointer, convention_.frame_pointer, level),
                 .is_interrupted = is_signal};
    if (is_signal) {
      // A handler may have a stack of its own, but on one stack the walk must go up.
      if (!caller.stack_pointer) return failure();
      if (*caller.stack_pointer >= copy_start_ && *caller.stack_pointer <= *frame.stack_pointer)
        return Ending::NoRules;
      floor_ = *caller.stack_pointer;
      caller.place = find_(RuntimeAddress(caller.program_counter));
    } else {
      floor_ = *frame.cfa + (leaves_slot_to_caller() ? 0 : 1);
      std::tie(caller.program_counter, caller.place) = locate_call(*return_address);
    }
    rule_ = state_.rules.rule_at(caller.place);
    if (rule_.kind == Rule::Kind::NotCode || (is_guess && !rule_.may_end_call)) return Ending::NoRules;
    if (!rule_.may_end_call && !is_signal && state_.rules.precedes_fiber_exit(caller.place)) [[unlikely]] {
      caller.is_interrupted = true;  // so that it is named by its own address
      rule_ = {.kind = Rule::Kind::Outermost};
    }
    if (rule_.is_guess() && !is_signal && caller.place.binary != frame.place.binary &&
        is_in_absent_vdso(caller.place)) [[unlikely]]
      rule_ = guess_signal_frame(caller.stack_pointer);
    frames_.push_back(caller);
    return std::nullopt;
  }

  // The vDSO calls nothing outside it, so only a signal's handler returns to it. Without its code, the kind
  // of frame is the one that holds an address in code, and a stack pointer a little further up.
  Rule guess_signal_frame(Word stack_pointer) {
    for (const isa::SignalReturn& signal : convention_.signal_returns) {
      const Word address = read(stack_pointer.plus(signal.program_counter_at));
      const Word saved = read(stack_pointer.plus(signal.stack_pointer_at));
      if (address && saved && *saved > *stack_pointer && *saved - *stack_pointer < max_stack_size &&
          state_.rules.rule_at(find_(RuntimeAddress(*address))).kind != Rule::Kind::NotCode)
        return state_.rules.rule_of(signal);
    }
    return {.kind = Rule::Kind::Described};  // with nothing known, the walk ends there
  }

  // A vDSO may keep its return address in a frame of its own, so that its caller needs none.
  bool leaves_slot_to_caller() const {
    return convention_.chain_option.empty() &&
           rule_.return_address.offset != convention_.chain_return_address_at;
  }

  Ending failure() const { return is_past_copy_ ? Ending::CopyTooShort : Ending::NoRules; }

  // The return address without its signature, and the place of the call before it.
  std::pair<uint64_t, CodePlace> locate_call(uint64_t return_address) const {
    const RuntimeAddress as_stored(return_address);
    if (convention_.address_widths.empty()) return {return_address, find_(as_stored - 1)};
    for (const unsigned width : convention_.address_widths) {
      const RuntimeAddress address = isa::StackConvention::low_bits(as_stored, width);
      if (const CodePlace place = find_(address - 1); place.binary) return {address.value, place};
    }
    return {convention_.without_signature(as_stored).value, {}};
  }

  // An interrupted function may have made no frame, and then its chain would skip its caller.
  void refine_guess(size_t level) {
    if (rule_.kind == Rule::Kind::AtEntry) {
      rule_ = state_.rules.entry_rule();
    } else if (convention_.link_register) {
      const Word link = register_at(*convention_.link_register, level);
      frames_[level].cfa = find_cfa(level);
      if (!link || !is_frameless(frames_[level].place, *link, value_of(rule_.return_address, level))) return;
      rule_ = state_.rules.entry_rule();
      // It may have moved the stack pointer all the same, unless that is the chain.
      if (convention_.chain != isa::FrameChain::BackChain) rule_.stack_pointer = {};
    } else if (const std::optional<int32_t> size = system_call_frame_size(frames_[level])) {
      rule_ = state_.rules.entry_rule();
      rule_.cfa.offset = *size;
      if (size == convention_.system_call_stub.frame_size)
        rule_.frame_pointer = {RegisterRule::Kind::SavedAtCfa, 0, -*size};
    } else if (const std::optional<int32_t> offset = find_pushed_return_address(level)) {
      rule_ = state_.rules.entry_rule();
      rule_.cfa.offset += *offset;
    }
  }

  // How much of its frame the stub has, if the sample is in it.
  std::optional<int32_t> system_call_frame_size(const Frame& frame) {
    const int32_t whole = is_in_absent_vdso(frame.place) ? convention_.system_call_stub.frame_size : 0;
    for (int32_t size = convention_.word_size; size <= whole; size += convention_.word_size)
      if (const Word word = read(frame.stack_pointer.plus(size - convention_.word_size));
          word && state_.rules.rule_at(locate_call(*word).second).ends_system_call)
        return size;
    return std::nullopt;
  }

  // Where a function without a frame has its return address, above the registers that it has saved. Only
  // the end of a direct call of this very function counts, and only if the frame pointer leads to none.
  std::optional<int32_t> find_pushed_return_address(size_t level) {
    Frame& frame = frames_[level];
    const std::string_view name = state_.rules.call_at(frame.place).caller;
    if (name.empty() || !frame.stack_pointer) return std::nullopt;
    const auto calls_it = [&](Word word) {
      // Each look-up is remembered, so what is plainly data gets none.
      constexpr uint64_t lowest_code = 64 << 10;
      constexpr uint64_t end_of_user_space = uint64_t{1} << 47;
      return word && *word >= lowest_code && *word < end_of_user_space &&
             state_.rules.call_at(locate_call(*word).second).callee == name;
    };
    frame.cfa = find_cfa(level);
    if (calls_it(value_of(rule_.return_address, level))) return std::nullopt;
    constexpr int32_t most_saved_bytes = 128;
    for (int32_t offset = 0; offset < most_saved_bytes; offset += convention_.word_size) {
      const Word slot = frame.stack_pointer.plus(offset);
      if (slot == frame.frame_pointer) break;
      if (calls_it(read(slot))) return offset;
    }
    return std::nullopt;
  }

  // A function with a frame has the link register in that frame, or has since made a call of its own.
  bool is_frameless(CodePlace place, uint64_t link, Word chained_return_address) {
    const auto [address, caller] = locate_call(link);
    if (chained_return_address && locate_call(*chained_return_address).first == address) return false;
    const Rule& rule = state_.rules.rule_at(caller);
    return rule.kind != Rule::Kind::NotCode && rule.may_end_call && !in_same_function(place, caller);
  }

  Word find_cfa(size_t level) {
    const Word cfa = value_of(rule_.cfa, level);
    if (!cfa) [[unlikely]]
      return infer_cfa(level);
    if (!rule_.is_guess()) [[likely]]
      return cfa;
    if (*cfa % word_size_ != 0) return {};
    // A back chain holds the caller's stack pointer.
    return rule_.cfa.kind == RegisterRule::Kind::SavedAtRegister ? *cfa + convention_.cfa_above_stack_pointer
                                                                 : *cfa;
  }

  // When the rule's base register was lost further in, the other one may do.
  Word infer_cfa(size_t level) {
    const Frame& frame = frames_[level];
    if (rule_.is_guess() || rule_.cfa.kind != RegisterRule::Kind::RegisterPlus) return {};
    // A function that has saved a frame record points at it.
    if (rule_.cfa.base == convention_.stack_pointer && frame.frame_pointer &&
        rule_.frame_pointer.kind == RegisterRule::Kind::SavedAtCfa &&
        rule_.return_address.kind == RegisterRule::Kind::SavedAtCfa &&
        rule_.return_address.offset == int64_t{rule_.frame_pointer.offset} + word_size_)
      return *frame.frame_pointer - rule_.frame_pointer.offset;
    // Without alloca the two may be equal, which a saved stack pointer can confirm.
    if (rule_.cfa.base == convention_.frame_pointer && frame.stack_pointer &&
        rule_.stack_pointer.kind == RegisterRule::Kind::SavedAtCfa) {
      const uint64_t cfa = *frame.stack_pointer + rule_.cfa.offset;
      if (read(cfa + rule_.stack_pointer.offset) == Word(cfa - convention_.cfa_above_stack_pointer))
        return cfa;
    }
    return {};
  }

  // gcc leaves a rule in force after an epilogue has popped the register back.
  Word preserved_value(const RegisterRule& register_rule, uint32_t number, size_t level) {
    if (frames_[level].is_interrupted && is_popped(register_rule, number, level))
      return register_at(number, level);
    return value_of(register_rule, level);
  }

  bool is_popped(const RegisterRule& register_rule, uint32_t number, size_t level) {
    const Frame& frame = frames_[level];
    const auto is_below_stack = [&](uint64_t slot) {
      return frame.stack_pointer && slot < *frame.stack_pointer;
    };
    if (register_rule.kind == RegisterRule::Kind::SavedAtCfa)
      return is_below_stack(*frame.cfa + register_rule.offset);
    // In a realigned frame, the frame pointer's rule is relative to itself.
    if (register_rule.kind != RegisterRule::Kind::SavedAtExpression || number != convention_.frame_pointer ||
        rule_.kind == Rule::Kind::SignalFrame)
      return false;
    const Word slot = rare_value_of({RegisterRule::Kind::Expression, 0, register_rule.offset}, level);
    return slot && (is_below_stack(*slot) || *slot >= *frame.cfa);
  }

  [[gnu::always_inline]] Word value_of(const RegisterRule& register_rule, size_t level) {
    const Frame& frame = frames_[level];
    switch (register_rule.kind) {
      case RegisterRule::Kind::RegisterPlus:
        return register_at(register_rule.base, level).plus(register_rule.offset);
      case RegisterRule::Kind::CfaPlus: return frame.cfa.plus(register_rule.offset);
      case RegisterRule::Kind::SavedAtCfa: return read(frame.cfa.plus(register_rule.offset));
      case RegisterRule::Kind::Unknown: return {};
      default: return rare_value_of(register_rule, level);
    }
  }

  [[gnu::noinline]] Word rare_value_of(const RegisterRule& register_rule, size_t level) {
    if (register_rule.kind == RegisterRule::Kind::SavedAtRegister)
      return read(register_at(register_rule.base, level).plus(register_rule.offset));
    const Word value =
        evaluate(state_.rules.expression(register_rule),
                 {frames_[level].cfa, [&](uint32_t number) { return register_at(number, level); },
                  [&](uint64_t address, unsigned size) { return read_part(address, size); }, word_size_});
    return register_rule.kind == RegisterRule::Kind::Expression ? value : read(value);
  }

  Word register_at(uint32_t number, size_t level) {
    if (number == convention_.stack_pointer) return frames_[level].stack_pointer;
    if (number == convention_.frame_pointer) return frames_[level].frame_pointer;
    return other_register_at(number, level);
  }

  [[gnu::noinline]] Word other_register_at(uint32_t number, size_t level) {
    if (number == convention_.program_counter) return frames_[level].program_counter;
    for (; level > 0; --level) {
      if (register_rules_left_ == 0) return {};
      --register_rules_left_;
      const RegisterRule register_rule = state_.rules.register_at(frames_[level - 1].place, number);
      if (register_rule != RegisterRule::in_register(number))
        return preserved_value(register_rule, number, level - 1);
    }
    return sampled(number);
  }

  Word sampled(uint32_t number) const {
    const uint64_t bit = number < state_.mask_bits.size() ? state_.mask_bits[number] : 0;
    const size_t index = std::popcount(snapshot_.register_mask & (bit - 1));
    if (!(snapshot_.register_mask & bit) || index >= snapshot_.registers.size() / 8) return {};
    return load<uint64_t>(&snapshot_.registers[index * 8], snapshot_.byte_order);
  }

  Word read(Word address) {
    if (!address) return {};
    const uint64_t offset = *address - copy_start_;
    if (offset < snapshot_.stack.size() && snapshot_.stack.size() - offset >= word_size_) [[likely]]
      return elf::load_word(&snapshot_.stack[offset], word_size_, snapshot_.byte_order);
    is_past_copy_ |= offset < max_stack_size;
    return {};
  }

  Word read_part(uint64_t address, unsigned size) {
    const Word word = size >= 1 && size <= word_size_ ? read(address) : Word();
    if (!word) return {};
    const unsigned unused = 64 - 8 * size;
    return snapshot_.byte_order == std::endian::big ? *word >> 8 * (word_size_ - size)
                                                    : *word << unused >> unused;
  }

  State& state_;
  const isa::StackConvention& convention_;
  std::vector<Frame>& frames_;
  const Snapshot& snapshot_;
  PlaceFinder find_;
  unsigned word_size_;
  Rule rule_;  // of the last frame
  uint64_t copy_start_ = 0;
  uint64_t floor_ = 0;  // the least CFA that the last frame can have
  unsigned register_rules_left_ = 0;
  bool is_past_copy_ = false;
};

Unwinder::Unwinder(const isa::Arch& arch) : state_(std::make_unique<State>(arch)) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

Ending Unwinder::unwind(const Snapshot& snapshot, PlaceFinder find, std::vector<RuntimeAddress>& frames,
                        size_t most_frames) {
  return Walk(*state_, snapshot, find).run(frames, most_frames);
}

std::optional<RuntimeAddress> Unwinder::caller_in_link_register(const Snapshot& snapshot,
                                                                RuntimeAddress innermost, PlaceFinder find,
                                                                std::optional<RuntimeAddress> next_in_chain) {
  return Walk(*state_, snapshot, find)
      .caller_in_link_register(innermost, next_in_chain ? Word(next_in_chain->value) : Word());
}

RepairedChain Unwinder::repair(std::span<const RuntimeAddress> chain, PlaceFinder find) {
  return state_->chains.repair(chain, find);
}

}  // namespace perfsift::unwind
