// Position-independent code reaches its data from an anchor: an address that it has worked out from its own,
// and that is nearly always the GOT's. Compilers keep the anchor in any register, spill it, and load it into
// another. So a forward pass over the function's jumps finds the registers and stack slots that hold an
// anchor on every path, and an operand that adds a 32-bit displacement to one of them has a known target.

#include <algorithm>
#include <set>

#include "arch/x86_32/plugin.h"
#include "base/hash.h"
#include "elf/file.h"

namespace perfsift::arch::x86_32 {
namespace {

using isa::Flow;
using isa::Instruction;
using isa::no_register;
using isa::TargetKind;

constexpr isa::Register general_registers = 8;

// Assemblers pad with `lea 0(%esi),%esi` and its like, since old processors have no long nop.
bool is_padding(std::string_view code) {
  if (code.starts_with('\x2e')) code.remove_prefix(1);
  if (code == "\x89\xf6") return true;
  for (const std::string_view head :
       {"\x8d\x76", "\x8d\x74\x26", "\x8d\xb6", "\x8d\xb4\x26", "\x8d\xbf", "\x8d\xbc\x27"})
    if (code.starts_with(head)) return code.find_first_not_of('\0', head.size()) == std::string_view::npos;
  return false;
}

// The register that `code` puts its return address in, if it does nothing else: mov (%esp),%reg; ret.
isa::Register thunk_register(Bytes code) {
  const bool is_thunk =
      code.size() >= 4 && code[0] == 0x8b && (code[1] & 0xc7) == 0x04 && code[2] == 0x24 && code[3] == 0xc3;
  return is_thunk ? static_cast<isa::Register>(code[1] >> 3) : no_register;
}

// Of `add $constant,%reg`, in either encoding.
std::optional<uint32_t> constant_added_to(isa::Register target, Bytes code) {
  const bool is_add = (code.size() == 6 && code[0] == 0x81 && code[1] == 0xc0 + target) ||
                      (code.size() == 5 && code[0] == 0x05 && target == numbers.ax());
  return is_add ? std::optional(load<uint32_t>(code.last(4).data(), std::endian::little)) : std::nullopt;
}

// A word that is an anchor, or that points into the stack.
struct Known {
  enum class Kind : uint8_t { Nothing, Anchor, Stack };
  Kind kind = Kind::Nothing;
  int64_t value = 0;

  bool operator==(const Known&) const = default;
};

struct Holders {
  // Keeps what `other` agrees with. Returns whether anything was lost.
  bool meet(const Holders& other) {
    bool has_lost = false;
    for (size_t number = 0; number < registers.size(); ++number)
      if (registers[number] != other.registers[number])
        has_lost |= std::exchange(registers[number], {}) != Known();
    return std::erase_if(slots,
                         [&](const auto& slot) { return std::ranges::count(other.slots, slot) == 0; }) > 0 ||
           has_lost;
  }

  std::array<Known, general_registers> registers;
  std::vector<std::pair<int64_t, int64_t>> slots;  // places on the stack, and their anchors
};

class AnchorFinder {
 public:
  AnchorFinder(std::span<Instruction> instructions, Bytes code, const elf::File* image)
      : instructions_(instructions), code_(code), image_(image) {}

  void find() {
    bool has_anchor = false;
    for (size_t index = 0; index < instructions_.size(); ++index) {
      instructions_[index].padding |= is_padding(as_text(bytes_of(index)));
      if (instructions_[index].flow == Flow::Call) has_anchor |= mark_own_address(index);
    }
    if (!has_anchor || image_ == nullptr) return;
    follow_anchors();
    for (const auto& [index, target] : targets_)
      if (image_->section_at(target.address) != nullptr) {
        instructions_[index].target = target.address;
        instructions_[index].target_kind = target.access_size != 0 ? TargetKind::Memory : TargetKind::Address;
        instructions_[index].access_size = target.access_size;
      }
  }

 private:
  struct Target {
    ElfAddress address;
    uint8_t access_size = 0;  // 0 if it is not accessed, or only with an index
  };

  Bytes bytes_of(size_t index) const {
    if (index >= instructions_.size()) return {};
    return code_.subspan(instructions_[index].address - instructions_[0].address, instructions_[index].size);
  }

  // A call that only finds its own address counts as no call, and the addition after it gets its sum as a
  // target. Returns whether there is such an addition.
  bool mark_own_address(size_t index) {
    Instruction& call = instructions_[index];
    if (call.target_kind != TargetKind::Code) return false;
    isa::Register holder = no_register;
    size_t addition = index + 1;
    if (const Bytes pop = bytes_of(index + 1);
        call.target == call.end() && pop.size() == 1 && (pop[0] & 0xf8) == 0x58) {
      call.flow = Flow::Next;
      holder = pop[0] & 7;
      ++addition;
    } else if (image_ != nullptr) {
      holder = thunk_register(image_->bytes_at(call.target));
    }
    const auto distance =
        holder != no_register ? constant_added_to(holder, bytes_of(addition)) : std::nullopt;
    if (!distance) return false;
    call.flow = Flow::Next;
    instructions_[addition].target = ElfAddress(static_cast<uint32_t>(call.end().value + *distance));
    instructions_[addition].target_kind = TargetKind::Address;
    return true;
  }

  std::optional<size_t> jump_target(const Instruction& jump) const {
    return jump.is_direct_jump() ? isa::index_at(instructions_, jump.target) : std::nullopt;
  }

  void follow_anchors() {
    is_label_.resize(instructions_.size());
    for (const Instruction& instruction : instructions_)
      if (const auto target = jump_target(instruction)) is_label_[*target] = true;
    std::vector<size_t> orphans;
    for (size_t index = 1, last = 0; index < instructions_.size(); ++index) {
      if (instructions_[index].padding && !is_label_[index]) continue;
      if (!is_label_[index] && !instructions_[last].falls_through()) orphans.push_back(index);
      last = index;
    }

    Holders entry;
    entry.registers[numbers.sp()] = new_stack(0);
    reach(0, entry);
    settle();
    // Code that nothing is seen to lead to is a case of a switch, or else it may have any values.
    for (bool is_first = true; std::exchange(has_switch_changed_, false) || is_first; is_first = false) {
      for (const size_t orphan : orphans) reach(orphan, at_switches_.value_or(Holders()));
      settle();
    }
  }

  void reach(size_t index, const Holders& holders) {
    const auto [known, is_new] = entries_.try_emplace(index, holders);
    if (is_new || known->second.meet(holders)) pending_.insert(index);
  }

  // Each visit but the first takes knowledge away, so this ends.
  void settle() {
    while (!pending_.empty()) {
      size_t index = pending_.extract(pending_.begin()).value();
      for (Holders holders = entries_.at(index);;) {
        const Instruction& instruction = instructions_[index];
        run(index, holders);
        if (const auto target = jump_target(instruction)) reach(*target, holders);
        if (instruction.flow == Flow::Jump && !instruction.is_direct_jump()) note_switch(holders);
        if (!instruction.falls_through() || ++index == instructions_.size()) break;
        if (!is_label_[index]) continue;
        reach(index, holders);
        break;
      }
    }
  }

  void note_switch(const Holders& holders) {
    has_switch_changed_ |= !at_switches_ || at_switches_->meet(holders);
    if (!at_switches_) at_switches_ = holders;
  }

  // Far from any other, since its distance from them is not known.
  static Known new_stack(size_t index) { return {Known::Kind::Stack, static_cast<int64_t>(index) << 32}; }

  static Known value_of(const isa::Sum& sum, const Holders& holders) {
    if (sum.space == isa::Space::Image) return {Known::Kind::Anchor, sum.constant};
    if (sum.space != isa::Space::Plain || sum.base >= general_registers || sum.index != no_register)
      return {};
    const Known base = holders.registers[sum.base];
    const bool stays_known =
        base.kind == Known::Kind::Stack || (base.kind == Known::Kind::Anchor && sum.constant == 0);
    return stays_known ? Known{base.kind, base.value + sum.constant} : Known();
  }

  void note_target(size_t index, const isa::Effects& effects, const Holders& holders) {
    targets_.erase(index);
    const Instruction& instruction = instructions_[index];
    if (instruction.target_kind != TargetKind::Displacement &&
        instruction.target_kind != TargetKind::Immediate)
      return;
    const bool is_lea = bytes_of(index)[0] == 0x8d && effects.steps().size() == 1;
    if (!is_lea && (!effects.access.exists() || effects.access.is_bookkeeping)) return;
    const isa::Sum& sum = is_lea ? effects.steps()[0].sum : effects.access.address;
    for (const isa::Register part : {sum.base, sum.scale == 1 ? sum.index : no_register}) {
      if (sum.space != isa::Space::Plain || part >= general_registers ||
          holders.registers[part].kind != Known::Kind::Anchor)
        continue;
      const bool is_exact = !is_lea && (sum.base == no_register || sum.index == no_register);
      targets_[index] = {
          ElfAddress(static_cast<uint32_t>(holders.registers[part].value + sum.constant)),
          static_cast<uint8_t>(is_exact && effects.access.size <= 64 ? effects.access.size : 0)};
    }
  }

  void run(size_t index, Holders& holders) {
    const isa::Effects effects = plugin().effects->of(instructions_[index], bytes_of(index));
    note_target(index, effects, holders);
    const Known place = effects.access.exists() ? value_of(effects.access.address, holders) : Known();
    const bool is_slot = place.kind == Known::Kind::Stack;
    if (is_slot && effects.access.writes)
      std::erase_if(holders.slots, [&](const auto& slot) {
        return slot.first > place.value - 4 && slot.first < place.value + effects.access.size;
      });
    Known scratch;
    const auto cell = [&](isa::Register number) -> Known& {
      return number < general_registers ? holders.registers[number] : scratch;
    };
    for (const isa::Step& step : effects.steps()) {
      using enum isa::Step::Kind;
      constexpr size_t most_slots = 8;
      if (step.target >= general_registers && step.target != isa::scratch_register) continue;
      if (step.kind == Store) {
        if (is_slot && cell(step.target).kind == Known::Kind::Anchor && holders.slots.size() < most_slots)
          holders.slots.emplace_back(place.value, cell(step.target).value);
      } else if (step.kind == Load) {
        const auto slot = std::ranges::find(holders.slots, place.value, &std::pair<int64_t, int64_t>::first);
        cell(step.target) =
            is_slot && slot != holders.slots.end() ? Known{Known::Kind::Anchor, slot->second} : Known();
      } else if (step.kind == Compute) {
        const bool is_copy =
            step.sum.base == isa::scratch_register && step.sum.index == no_register && step.sum.constant == 0;
        cell(step.target) = is_copy ? scratch : value_of(step.sum, holders);
      } else {
        cell(step.target) = step.target == numbers.sp() ? new_stack(index + 1) : Known();
      }
    }
    for (isa::Register number = 0; number < general_registers; ++number)
      if ((effects.clobbered >> number & 1) != 0) holders.registers[number] = {};
  }

  std::span<Instruction> instructions_;
  Bytes code_;
  const elf::File* image_;
  std::vector<bool> is_label_;
  HashMap<size_t, Holders> entries_;  // at labels, and at code that nothing falls into
  std::set<size_t> pending_;
  std::optional<Holders> at_switches_;
  bool has_switch_changed_ = false;
  HashMap<size_t, Target> targets_;
};

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context& context) const {
  std::vector<isa::Instruction> instructions = x86::Disassembler::decode(code, address, context);
  AnchorFinder(instructions, code, context.image).find();
  return instructions;
}

}  // namespace perfsift::arch::x86_32
