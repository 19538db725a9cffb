#include "unwind/expression.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace perfsift::unwind {
namespace {

std::optional<uint64_t> combine(uint8_t code, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left);
  const auto signed_right = static_cast<int64_t>(right);
  switch (code) {
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_div:
      if (right == 0) return std::nullopt;
      return signed_right == -1 ? -left : static_cast<uint64_t>(signed_left / signed_right);
    case DW_OP_mod: return right == 0 ? std::nullopt : std::optional(left % right);
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_shr: return right < 64 ? left >> right : 0;
    case DW_OP_shra: return signed_left >> std::min<uint64_t>(right, 63);
    case DW_OP_eq: return left == right;
    case DW_OP_ne: return left != right;
    case DW_OP_lt: return signed_left < signed_right;
    case DW_OP_le: return signed_left <= signed_right;
    case DW_OP_gt: return signed_left > signed_right;
    case DW_OP_ge: return signed_left >= signed_right;
    default: return std::nullopt;
  }
}

// Any fault sets a flag and gives zeros, so that each operation is one line.
class StackMachine {
 public:
  explicit StackMachine(const ExpressionInputs& inputs) : inputs_(inputs) {}

  bool failed() const { return failed_; }
  uint64_t pop() { return check(size_ > 0) ? values_[--size_] : 0; }

  void run(const dwarf::Operation& operation) {
    const uint8_t code = operation.code;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
      push(code - DW_OP_lit0);
    else if (code >= DW_OP_const1u && code <= DW_OP_consts)
      push(operation.first);
    else if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      push_register(code - DW_OP_breg0, operation.first);
    else
      run_named(operation);
  }

 private:
  void run_named(const dwarf::Operation& operation) {
    switch (operation.code) {
      case DW_OP_nop: break;
      case DW_OP_call_frame_cfa: push_input(inputs_.cfa); break;
      case DW_OP_bregx: push_register(operation.first, operation.second); break;
      case DW_OP_deref: push_input(inputs_.read_memory(pop(), inputs_.word_size)); break;
      case DW_OP_deref_size:
        push_input(inputs_.read_memory(pop(), static_cast<uint8_t>(operation.first)));
        break;
      case DW_OP_dup: push(peek(0)); break;
      case DW_OP_over: push(peek(1)); break;
      case DW_OP_pick: push(peek(operation.first)); break;
      case DW_OP_drop: pop(); break;
      case DW_OP_swap: sink_top(2); break;
      case DW_OP_rot: sink_top(3); break;
      case DW_OP_plus_uconst: push(pop() + operation.first); break;
      case DW_OP_neg: push(-pop()); break;
      case DW_OP_not: push(~pop()); break;
      case DW_OP_abs: {
        const uint64_t value = pop();
        push(static_cast<int64_t>(value) < 0 ? -value : value);
        break;
      }
      default: {
        const uint64_t right = pop();
        push(combine(operation.code, pop(), right));
      }
    }
  }

  bool check(bool condition) {
    failed_ |= !condition;
    return condition;
  }
  void push(std::optional<uint64_t> value) {
    if (check(value && size_ < values_.size())) values_[size_++] = *value;
  }
  void push_input(Word value) {
    if (check(static_cast<bool>(value))) push(*value);
  }
  void push_register(uint64_t number, uint64_t offset) {
    push_input(inputs_.read_register(static_cast<uint32_t>(number)));
    push(pop() + offset);
  }
  uint64_t peek(uint64_t depth) { return check(depth < size_) ? values_[size_ - 1 - depth] : 0; }
  void sink_top(size_t count) {
    if (!check(count <= size_)) return;
    const auto top = std::span(values_).first(size_).last(count);
    std::ranges::rotate(top, top.end() - 1);
  }

  const ExpressionInputs& inputs_;
  std::array<uint64_t, 32> values_{};
  size_t size_ = 0;
  bool failed_ = false;
};

}  // namespace

Word evaluate(std::span<const dwarf::Operation> expression, const ExpressionInputs& inputs) {
  constexpr unsigned max_steps = 256;
  constexpr uint64_t branch_size = 3;
  StackMachine machine(inputs);
  unsigned steps = 0;
  for (auto next = expression.begin(); next != expression.end();) {
    if (++steps > max_steps || machine.failed()) return {};
    const dwarf::Operation& operation = *next++;
    if (operation.code != DW_OP_skip && operation.code != DW_OP_bra) {
      machine.run(operation);
    } else if (operation.code == DW_OP_skip || machine.pop() != 0) {
      const uint64_t target = operation.offset + branch_size + static_cast<int16_t>(operation.first);
      next = std::ranges::find(expression, target, &dwarf::Operation::offset);
      if (next == expression.end() && target <= expression.back().offset) return {};
    }
  }
  const uint64_t result = machine.pop();
  return machine.failed() ? Word() : Word(result);
}

}  // namespace perfsift::unwind
