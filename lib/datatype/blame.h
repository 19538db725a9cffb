#pragma once

#include "datatype/flow_graph.h"

namespace perfsift::datatype {

// What held up the CPU when an imprecise sample named some instruction.
struct Blame {
  enum class Kind : uint8_t {
    Instruction,
    Return,   // from the callee of the call at `index`
    Arrival,  // at `index`, from code that is not known
  };
  Kind kind = Kind::Instruction;
  size_t index = 0;
};

// The last instruction of a block, or the first of a pair that retires as one.
Blame blame_end_of(const FlowGraph& graph, const FlowGraph::Block& block);

// An interrupt waits for the oldest instruction to finish, and then names the next one. This finds the
// one before `sampled`. Where paths join, `samples`, a count for each instruction, tell which are in use.
// Elsewhere they may be empty.
Blame blame_previous(const FlowGraph& graph, size_t sampled, std::span<const uint64_t> samples);

}  // namespace perfsift::datatype
