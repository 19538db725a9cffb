// This is a backward pass like that for live registers. A call makes its argument registers expect the types
// of its parameters. The expectation moves back through copies and along every path, to the instruction that
// made the value, and the forward pass takes it from there to all the other uses. So one call in the body of
// a loop types the whole loop. Subtracting a constant counts as making a value, because that is how a struct
// is found from the links within it, and the links may also be the list's head.
//
// Where paths part, the largest expected struct wins. If another overlaps it without being its member, the
// code casts one pointer to both, and the register expects nothing.

#include "datatype/passed_pointers.h"

#include <algorithm>
#include <ranges>

#include "datatype/arguments.h"
#include "datatype/callees.h"

namespace perfsift::datatype {
namespace {

class PassedPointers {
 public:
  PassedPointers(const FlowGraph& graph, const typeinfo::Function& function, typeinfo::Source& source,
                 Fields& fields)
      : graph_(graph),
        function_(function),
        source_(source),
        fields_(fields),
        convention_(graph.arch().calling_convention()),
        entries_(graph.blocks().size()) {}

  std::vector<VariableLocations::InRegister> find() && {
    constexpr int most_rounds = 8;
    for (int round = 0; round < most_rounds && run_round(); ++round) {
    }
    for (const uint32_t block : graph_.order())
      if (block == 0 || (graph_.blocks()[block].predecessors.empty() && block != graph_.switch_block()))
        for (isa::Register holder = 0; holder < convention_.register_count; ++holder)
          note(2 * graph_.blocks()[block].first + 1, holder, entries_[block][holder]);
    return std::move(found_);
  }

 private:
  // A register lies `offset` bytes into a `type`.
  struct Expected {
    const Type* type = nullptr;
    int64_t offset = 0;
    bool is_disputed = false;

    bool operator==(const Expected&) const = default;
  };
  using Registers = std::array<Expected, isa::scratch_register + 1>;

  // Returns whether anything changed.
  bool run_round() {
    found_.clear();
    bool has_changed = false;
    for (const uint32_t block : std::views::reverse(graph_.order())) {
      const FlowGraph::Block& own = graph_.blocks()[block];
      Registers registers;
      for (const uint32_t next : own.successors)
        for (size_t holder = 0; holder < convention_.register_count; ++holder)
          merge(registers[holder], entries_[next][holder]);
      for (size_t index = own.end; index-- > own.first;) run_backwards(index, registers);
      has_changed = has_changed || registers != entries_[block];
      entries_[block] = registers;
    }
    return has_changed;
  }

  void merge(Expected& kept, Expected other) {
    if (other.type == nullptr || kept == other) return;
    if (kept.type == nullptr || other.type->size > kept.type->size) std::swap(kept, other);
    if (other.type == nullptr) return;
    const int64_t start = gap(other.offset, kept.offset);  // of the other within the kept one
    if (start >= static_cast<int64_t>(kept.type->size) || start <= -static_cast<int64_t>(other.type->size))
      return;
    const bool is_same = start == 0 && fields_.types().same(*kept.type, *other.type);
    if (is_same ? other.is_disputed : !fields_.contains(*kept.type, start, *other.type))
      kept.is_disputed = true;
  }

  void note(size_t point, isa::Register holder, const Expected& expected) {
    if (expected.type != nullptr && !expected.is_disputed && holder < convention_.register_count)
      found_.push_back(
          {static_cast<uint32_t>(point), holder, {expected.type, expected.offset, 0, true}, true});
  }

  void expect(Expected& expected, const Type& pointer) {
    if (pointer.kind == Type::Kind::Pointer && fields_.types().target(pointer).is_record())
      merge(expected, {&fields_.types().target(pointer)});
  }

  void run_backwards(size_t index, Registers& registers) {
    const isa::Effects& effects = graph_.effects(index);
    const auto make = [&](isa::Register holder) {
      note(2 * index + 2, holder, std::exchange(registers[holder], {}));
    };
    const Transfer& transfer = transfer_at(index);
    for (isa::Register holder = 0; holder < convention_.register_count && !transfer.keeps_registers; ++holder)
      if ((effects.clobbered >> holder & 1) != 0) make(holder);
    for (const auto& [holder, type] : transfer.passed)
      if (holder != isa::no_register) expect(registers[holder], *type);

    for (const isa::Step& step : std::views::reverse(effects.steps())) {
      using enum isa::Step::Kind;
      const isa::Sum& sum = step.sum;
      if (step.kind == Store || registers[step.target].type == nullptr) continue;
      const bool is_copy = step.kind == Compute && sum.space == isa::Space::Plain &&
                           sum.base != isa::no_register && sum.index == isa::no_register && sum.constant >= 0;
      if (!is_copy && step.kind != Choose) {
        make(step.target);
        continue;
      }
      Expected expected = std::exchange(registers[step.target], {});
      expected.offset = gap(is_copy ? sum.constant : 0, expected.offset);
      for (const isa::Register from : {sum.base, sum.index})
        if (from != isa::no_register) merge(registers[from], expected);
    }
  }

  // What an instruction hands to another function.
  struct Transfer {
    std::vector<RegisterParameter> passed;
    bool keeps_registers = false;
  };

  const Transfer& transfer_at(size_t index) {
    const isa::Instruction& instruction = graph_.code()[index];
    const bool is_tail_call = instruction.flow == isa::Flow::Jump &&
                              instruction.target_kind == isa::TargetKind::Code &&
                              !graph_.code().extent().holds(instruction.target);
    if (!is_tail_call && instruction.flow != isa::Flow::Call && instruction.flow != isa::Flow::Return)
      return none_;
    const auto [known, is_new] = transfers_.try_emplace(index);
    Transfer& transfer = known->second;
    if (!is_new) return transfer;

    const symbols::Binary& binary = graph_.code().binary();
    // Code that is hardened against speculation returns by way of such a function.
    if (instruction.flow == isa::Flow::Return ||
        callee_name(instruction, binary).ends_with("_return_thunk")) {
      if (function_.prototype != nullptr)
        transfer.passed = {{convention_.result, &fields_.types().target(*function_.prototype)}};
      return transfer;
    }
    const Callee callee = find_callee(instruction, binary, function_, source_);
    transfer.keeps_registers = callee.keeps_registers;
    if (callee.prototype != nullptr && !callee.is_clone)
      transfer.passed = register_parameters(*callee.prototype, fields_.types(), convention_);
    return transfer;
  }

  const FlowGraph& graph_;
  const typeinfo::Function& function_;
  typeinfo::Source& source_;
  Fields& fields_;
  const isa::CallingConvention& convention_;
  std::vector<Registers> entries_;  // by block
  HashMap<size_t, Transfer> transfers_;
  const Transfer none_;
  std::vector<VariableLocations::InRegister> found_;
};

}  // namespace

std::vector<VariableLocations::InRegister> find_passed_pointers(const FlowGraph& graph,
                                                                const typeinfo::Function& function,
                                                                typeinfo::Source& source, Fields& fields) {
  return PassedPointers(graph, function, source, fields).find();
}

}  // namespace perfsift::datatype
