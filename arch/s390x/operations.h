#pragma once

#include "base/bytes.h"

namespace perfsift::arch::s390x {

// Where the second operand is.
enum class Form : uint8_t {
  Registers,      // RR, RRE, RRF
  Immediate,      // RI, RIE: 16 bits
  LongImmediate,  // RIL
  Relative,       // RIL
  Indexed,        // RX, RXE, VRX: base, index and 12 bits
  LongIndexed,    // RXY: 20 bits
  Based,          // RS, SI, SIL
  LongBased,      // RSY, SIY
  Characters,     // SS, whose first operand counts, with a length in the second byte
};

enum class Use : uint8_t { None, Read, Write, Update };  // of memory

// What becomes of the first operand's general register.
enum class Action : uint8_t {
  Nothing,
  Float,  // nothing: the operand is a floating-point register
  Clobber,
  ClobberPair,
  Move,
  Add,
  Subtract,
  AddThird,  // the forms with distinct operands
  SubtractThird,
  Negate,
  Multiply,
  Address,
  Choose,
  Store,
  ShiftLeft,
  LoadMany,
  Select,
};

struct Operation {
  Form form = Form::Registers;
  Action action = Action::Clobber;
  Use use = Use::None;
  uint8_t size = 0;        // of the memory operand
  bool is_narrow = false;  // the result cannot be an address
};

// `code` is one whole instruction. One that is not listed gets what is safe to assume of its format.
Operation find_operation(Bytes code);

}  // namespace perfsift::arch::s390x
