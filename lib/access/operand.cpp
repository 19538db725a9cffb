// A timer's sample names the instruction after the one that was slow, and has the registers that the slow one
// left. Its operand can be worked out from those if it wrote none of the operand's registers, or only added a
// constant to one. Where paths join, the sample does not say which instruction came before. There the only
// answer given is for a loop of one block that keeps accessing one address, which is right on either path.

#include "access/operand.h"

#include <algorithm>
#include <bit>

#include "datatype/blame.h"
#include "isa/stack_convention.h"

namespace perfsift::access {
namespace {

using datatype::Blame;
using datatype::FlowGraph;
using isa::no_register;

bool changes(const isa::Effects& effects, const isa::Sum& address) {
  return std::ranges::any_of(std::array{address.base, address.index}, [&](isa::Register part) {
    return part < isa::most_registers && effects.writes(part);
  });
}

bool is_same_in_every_round(const FlowGraph& graph, const FlowGraph::Block& loop, const isa::Sum& address) {
  for (size_t index = loop.first; index < loop.end; ++index)
    if (changes(graph.effects(index), address)) return false;
  return true;
}

std::optional<size_t> instruction_before(const FlowGraph& graph, size_t sampled) {
  const uint32_t own = graph.block_of(sampled);
  const FlowGraph::Block& block = graph.blocks()[own];
  const bool is_join = sampled == block.first && !graph.effects(sampled).repeats &&
                       (own == 0 || block.predecessors.size() != 1);
  const Blame blame =
      is_join ? datatype::blame_end_of(graph, block) : datatype::blame_previous(graph, sampled, {});
  if (blame.kind != Blame::Kind::Instruction) return std::nullopt;
  if (is_join && (std::ranges::count(block.predecessors, own) == 0 ||
                  !is_same_in_every_round(graph, block, graph.effects(blame.index).access.address)))
    return std::nullopt;
  return blame.index;
}

// x++ is a load and a store in most code, and all the waiting is the load's.
bool is_stored_to_next(const FlowGraph& graph, size_t load) {
  constexpr size_t reach = 16;
  const isa::Sum& address = graph.effects(load).access.address;
  const auto parts = [](const isa::Sum& sum) {
    return std::tuple(sum.base, sum.index, sum.space, sum.scale, sum.constant);
  };
  const size_t end = std::min<size_t>(graph.blocks()[graph.block_of(load)].end, load + reach);
  for (size_t index = load; index < end; ++index) {
    const isa::Effects& effects = graph.effects(index);
    if (effects.access.writes && parts(effects.access.address) == parts(address)) return true;
    if (changes(effects, address)) break;
  }
  return false;
}

// What an instruction adds to a register. Empty if it does anything else to it.
std::optional<int64_t> increment_of(const isa::Effects& effects, isa::Register target) {
  if ((effects.clobbered >> target & 1) != 0) return std::nullopt;
  int64_t total = 0;
  for (const isa::Step& step : effects.steps()) {
    if (step.target != target || step.kind == isa::Step::Kind::Store) continue;
    if (step.kind != isa::Step::Kind::Compute || step.sum.base != target || step.sum.index != no_register ||
        step.sum.space != isa::Space::Plain)
      return std::nullopt;
    total += step.sum.constant;
  }
  return total;
}

}  // namespace

std::optional<uint64_t> RegisterFile::operator[](unsigned number) const {
  return perfdata::register_value(values, mask, number);
}

Operand::Operand(const FlowGraph& graph, size_t sampled, Timing timing) {
  const std::optional<size_t> blamed = timing == Timing::Skid ? instruction_before(graph, sampled) : sampled;
  if (!blamed) return;
  access_ = graph.effects(*blamed).access;
  const bool has_run = timing == Timing::After || (timing == Timing::Skid && !graph.effects(sampled).repeats);
  // A callee's effects are a summary, and say nothing of the stack pointer at its first instruction.
  if (!access_.exists() ||
      (has_run && graph.code()[*blamed].flow != isa::Flow::Next && access_.is_bookkeeping))
    return;
  read(graph, sampled, *blamed, {*blamed, *blamed + (has_run ? 1 : 0), true});
}

std::vector<Operand> Operand::nearby(const FlowGraph& graph, size_t sampled) {
  constexpr size_t reach = 24;
  const FlowGraph::Block& block = graph.blocks()[graph.block_of(sampled)];
  std::vector<Operand> found;
  for (size_t index = std::max<size_t>(block.first + reach, sampled) - reach;
       index < std::min<size_t>(block.end, sampled + reach); ++index) {
    const isa::Effects& effects = graph.effects(index);
    if (!effects.access.exists() || effects.access.is_bookkeeping || effects.repeats ||
        graph.accesses_stack(index))
      continue;
    Operand operand;
    operand.read(graph, sampled, index,
                 {std::min(index, sampled), std::max(index, sampled), index < sampled});
    if (operand.has_address_) found.push_back(operand);
  }
  return found;
}

void Operand::read(const FlowGraph& graph, size_t sampled, size_t own, Between between) {
  access_ = graph.effects(own).access;
  access_.writes = access_.writes || is_stored_to_next(graph, own);
  distance_ = static_cast<int32_t>(graph.code()[own].address - graph.code()[sampled].address);
  has_address_ = read_address(graph, between);
  address_bits_ = static_cast<uint8_t>(8 * graph.arch().address_size);
  if (access_.address.space == isa::Space::Image)
    constant_ = static_cast<int64_t>(static_cast<uint64_t>(constant_) - graph.code()[sampled].address.value);
}

bool Operand::read_address(const FlowGraph& graph, Between between) {
  // A prefetch, which has no size, cannot fault. So its operand may be any data, and no address at all.
  if (access_.size == 0) return false;
  const isa::Sum& sum = access_.address;
  // A module's data is loaded apart from its code.
  const bool is_in_image =
      sum.space == isa::Space::Image && graph.code().binary().identity().kind != symbols::BinaryKind::Module;
  if ((sum.space != isa::Space::Plain && !is_in_image) || sum.factor != no_register) return false;
  constant_ = sum.constant;
  const auto read_part = [&](isa::Register part, int64_t scale, uint8_t& number) {
    if (part == no_register) return true;
    if (part >= isa::most_registers) return false;
    const auto known = graph.arch().stack_convention().registers;
    const auto found =
        std::ranges::find(known, std::optional<uint32_t>(part), &isa::SampledRegister::dwarf_number);
    if (found == known.end()) return false;
    number = static_cast<uint8_t>(found - known.begin());
    for (size_t index = between.first; index < between.end; ++index) {
      const std::optional<int64_t> increment = increment_of(graph.effects(index), part);
      if (!increment) return false;
      const uint64_t change = static_cast<uint64_t>(*increment) * static_cast<uint64_t>(scale);
      constant_ =
          static_cast<int64_t>(static_cast<uint64_t>(constant_) + (between.have_run ? -change : change));
    }
    return true;
  };
  return read_part(sum.base, 1, base_) && read_part(sum.index, sum.scale, index_);
}

uint64_t Operand::registers() const {
  uint64_t mask = 0;
  for (const uint8_t number : {base_, index_})
    if (has_address_ && number != absent) mask |= uint64_t{1} << number;
  return mask;
}

std::optional<RuntimeAddress> Operand::address(RuntimeAddress sampled, const RegisterFile& registers) const {
  if (!has_address_) return std::nullopt;
  const std::optional<uint64_t> base = base_ != absent ? registers[base_] : 0;
  std::optional<uint64_t> index = index_ != absent ? registers[index_] : 0;
  if (!base || !index) return std::nullopt;
  using enum isa::MemoryAccess::Index;
  if (access_.index == Unsigned32) index = static_cast<uint32_t>(*index);
  if (access_.index == Signed32) index = static_cast<uint64_t>(int64_t{static_cast<int32_t>(*index)});
  const uint64_t sum = (access_.address.space == isa::Space::Image ? sampled.value : 0) + *base +
                       *index * static_cast<uint64_t>(int64_t{access_.address.scale}) +
                       static_cast<uint64_t>(constant_);
  return RuntimeAddress(sum & UINT64_MAX >> (64 - address_bits_));
}

}  // namespace perfsift::access
