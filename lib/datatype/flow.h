#pragma once

// Debug information says where variables are, but most addresses pass through registers that hold no
// variable. This forward data-flow analysis carries types from the variables to the instructions.
//
// A state maps each register and stack slot to a value number plus a constant. What is known of a value
// number is a small set of views, each of which says "this address is `offset` bytes into a `type`, give or
// take a multiple of `stride`". All views in a set are true at once. The sets form a lattice, with the empty
// set, which knows nothing, at the top. Where paths meet, the join keeps what holds on both: a view with the
// same type on each side stays, and its stride becomes the greatest common divisor of both strides and of
// the difference in offset; of a struct and one of its members, the member stays. Blocks run in reverse
// postorder until no state changes.
//
//   long sum(struct list* list)       // struct list { long count; struct item* items; }
//                                     // struct item { long key, value; }
//   1  r1 = load [r0 + 8]             r0 is the parameter: {list +0}. This reads list.items, an item*,
//                                     so r1 is {item +0}.
//   2  loop: r2 += load [r1 + 8]      In the first round r1 is {item +0}, so this reads item.value.
//   3  r1 = r1 + 16                   The same value number, 16 further on.
//   4  branch to loop                 The join at 2 sees offsets 0 and 16: r1 is {item +0, stride 16}.
//
// The stride is the size of an item, so line 2 reads `struct item +8 (value)` in every round. With a stride
// of 12 no field would fit, and the answer would be unknown.

#include "datatype/callee_access.h"
#include "datatype/statics.h"

namespace perfsift::datatype {

// Follows addresses through a function, from the variables that `function` describes.
// Gives a field for each instruction; only the `wanted` ones are sure to be worked out.
std::vector<FieldRef> follow_addresses(const FlowGraph& graph, const typeinfo::Function& function,
                                       const std::vector<bool>& wanted, typeinfo::Source& source,
                                       Fields& fields, Statics& statics);

// The same for accesses that the function's callees make.
std::vector<FieldRef> follow_arguments(const FlowGraph& graph, const typeinfo::Function& function,
                                       std::span<const CalleeAccess> accesses, typeinfo::Source& source,
                                       Fields& fields, Statics& statics);

}  // namespace perfsift::datatype
