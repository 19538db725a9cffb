#include "datatype/origins.h"

#include <bit>

#include "datatype/callees.h"
#include "isa/stack_convention.h"

namespace perfsift::datatype {
namespace {

using Origins = std::array<Origin, isa::scratch_register + 1>;  // by register

// Where arguments go on the stack, the stack pointer at the entry is followed as if it were the last of them.
constexpr uint8_t stack_bit = 0x80;

class StackArguments {
 public:
  explicit StackArguments(const isa::Arch& arch)
      : word_size_(arch.address_size),
        first_at_(arch.calling_convention().cfa_at_entry),
        exist_(arch.calling_convention().arguments.empty()) {}

  bool exist() const { return exist_; }
  bool is_on_stack(Origin address) const {
    return exist_ && ((address.added | address.subtracted | address.mixed) & stack_bit) != 0;
  }
  Origin load(Origin address) const {
    const uint8_t bit = bit_at(address) & ~overwritten;
    return {.added = bit, .is_exact = bit != 0};
  }
  void store(Origin address) { overwritten |= bit_at(address); }

  uint8_t overwritten = 0;

 private:
  uint8_t bit_at(Origin address) const {
    const auto distance = static_cast<uint64_t>(gap(first_at_, address.offset));
    const bool is_argument = exist_ && address == Origin{stack_bit, 0, 0, true, address.offset} &&
                             distance % word_size_ == 0 && distance / word_size_ < 7;
    return is_argument ? static_cast<uint8_t>(1U << distance / word_size_) : 0;
  }

  uint64_t word_size_;
  int64_t first_at_;
  bool exist_;
};

Origin origin_of_sum(Origin a, Origin b) {
  const unsigned mixed = a.mixed | b.mixed | (a.added & b.added) | (a.subtracted & b.subtracted);
  const unsigned added = a.added | b.added;
  const unsigned subtracted = a.subtracted | b.subtracted;
  return {static_cast<uint8_t>(added & ~subtracted & ~mixed),
          static_cast<uint8_t>(subtracted & ~added & ~mixed), static_cast<uint8_t>(mixed),
          a.is_exact && b.is_exact, wrapping_sum(a.offset, b.offset)};
}

Origin origin_of_either(Origin a, Origin b) {
  return {static_cast<uint8_t>(a.added & b.added), static_cast<uint8_t>(a.subtracted & b.subtracted),
          static_cast<uint8_t>(a.mixed | b.mixed | (a.added ^ b.added) | (a.subtracted ^ b.subtracted)),
          a.is_exact && b.is_exact && a.offset == b.offset, a.offset};
}

Origin origin_of(const isa::Sum& sum, const Origins& registers) {
  if (sum.space != isa::Space::Plain) return {};
  Origin total{.is_exact = true, .offset = sum.constant};
  if (sum.base != isa::no_register) total = origin_of_sum(total, registers[sum.base]);
  if (sum.index == isa::no_register) return total;
  const Origin term =
      sum.factor == isa::no_register && std::abs(sum.scale) == 1 ? registers[sum.index] : Origin();
  return origin_of_sum(total, sum.scale > 0 ? term
                                            : Origin{term.subtracted, term.added, term.mixed, term.is_exact,
                                                     gap(term.offset, 0)});
}

void follow_step(const isa::Step& step, Origin loaded, Origins& registers) {
  // Rounding down to a vector's size stays near the object. Rounding to a page finds another one.
  constexpr int64_t widest_mask = -256;
  using enum isa::Step::Kind;
  Origin result;
  switch (step.kind) {
    case Compute: result = origin_of(step.sum, registers); break;
    case Choose: result = origin_of_either(registers[step.sum.base], registers[step.sum.index]); break;
    case Mask:
      if (step.sum.constant < 0 && step.sum.constant >= widest_mask)
        result = origin_of_sum(registers[step.sum.base], {});
      break;
    case Narrow: break;
    case Load: result = loaded; break;
    case Store: return;
  }
  registers[step.target] = result;
}

void follow_instruction(const FlowGraph& graph, size_t index, Origin loaded, Origins& registers) {
  const isa::Instruction& instruction = graph.code()[index];
  if (instruction.flow == isa::Flow::Call && keeps_registers(callee_name(instruction, graph.code().binary())))
    return;
  const isa::Effects& effects = graph.effects(index);
  registers[isa::scratch_register] = {};
  for (const isa::Step& step : effects.steps()) follow_step(step, loaded, registers);
  for (uint32_t lost = effects.clobbered; lost != 0; lost &= lost - 1) registers[std::countr_zero(lost)] = {};
}

std::vector<Origin> follow_origins(const FlowGraph& graph, StackArguments& stack) {
  std::vector<Origin> origins(graph.code().size());
  if (origins.empty()) return origins;
  std::vector<std::optional<Origins>> entries(graph.blocks().size());
  std::vector<bool> is_stale(entries.size());
  const std::span<const isa::Register> arguments = graph.arch().calling_convention().arguments;
  Origins& first = entries[0].emplace();
  for (size_t place = 0; place < std::min<size_t>(arguments.size(), 8); ++place)
    first[arguments[place]] = {.added = static_cast<uint8_t>(1U << place), .is_exact = true};
  if (stack.exist())
    first[graph.arch().stack_convention().stack_pointer] = {.added = stack_bit, .is_exact = true};
  is_stale[0] = true;

  // A join only ever takes knowledge away, so this ends.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const uint32_t block : graph.order()) {
      if (!is_stale[block]) continue;
      is_stale[block] = false;
      Origins registers = *entries[block];
      for (size_t index = graph.blocks()[block].first; index < graph.blocks()[block].end; ++index) {
        const isa::MemoryAccess& access = graph.effects(index).access;
        const Origin address = access.exists() ? origin_of(access.address, registers) : Origin();
        origins[index] = stack.is_on_stack(address) ? Origin() : address;
        if (access.writes) stack.store(address);
        follow_instruction(graph, index, stack.load(address), registers);
      }
      for (const uint32_t next : graph.blocks()[block].successors) {
        Origins joined = registers;
        if (entries[next])
          std::ranges::transform(*entries[next], registers, joined.begin(), origin_of_either);
        if (joined == entries[next]) continue;
        entries[next] = joined;
        is_stale[next] = has_changed = true;
      }
    }
  }
  return origins;
}

}  // namespace

std::vector<Origin> find_origins(const FlowGraph& graph) {
  StackArguments stack(graph.arch());
  std::vector<Origin> origins = follow_origins(graph, stack);
  // A function may use an argument's word as a variable, which only the first pass has shown.
  return stack.overwritten == 0 ? std::move(origins) : follow_origins(graph, stack);
}

}  // namespace perfsift::datatype
