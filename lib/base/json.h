#pragma once

// JSON is written as text, since a document of a large report would not fit in memory.

#include <cmath>
#include <ranges>
#include <string>

#include "base/escape.h"
#include "base/format.h"
#include "base/function_ref.h"
#include "base/id.h"

namespace perfsift {

inline std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

// These add a member to the object that is open at the end of `out`, with a comma unless it is the first.
// `key` needs no escapes.
inline std::string& append_key(std::string& out, std::string_view key) {
  if (!out.ends_with('{')) out += ',';
  out += '"';
  out += key;
  out += '"';
  return out += ':';
}

inline void append_text(std::string& out, std::string_view key, std::string_view text) {
  append_json_string(append_key(out, key), text);
}

void append_number(std::string& out, std::string_view key, std::integral auto number) {
  append_decimal(append_key(out, key), number);
}

// As text, since many readers keep only 53 bits of a number.
inline void append_address(std::string& out, std::string_view key, uint64_t address) {
  append_hex(append_key(out, key) += "\"0x", address);
  out += '"';
}

inline void append_json(std::string& out, std::string_view json) { out += json; }
void append_json(std::string& out, std::integral auto number) { append_decimal(out, number); }

inline void append_json(std::string& out, double number) {
  // Whole numbers are the usual ones, and far quicker to spell.
  if (number >= 0 && number < 1e15 && number == std::floor(number)) {
    append_decimal(out, static_cast<uint64_t>(number));
  } else {
    append_format(out, "{}", number);
  }
}

template <class Tag>
void append_json(std::string& out, Id<Tag> index) {
  if (index) {
    append_decimal(out, index.index());
  } else {
    out += "null";
  }
}

// "[a,b]", with `value_of` giving each item as a number, an index or JSON text. `write` gets it in pieces.
template <std::ranges::range Items, class ValueOf>
void write_json_array(const Items& items, const ValueOf& value_of,
                      FunctionRef<void(std::string_view)> write) {
  constexpr size_t piece_size = 64 << 10;
  std::string piece = "[";
  for (const auto& item : items) {
    if (piece.size() > piece_size) {
      write(piece);
      piece.clear();
    }
    append_json(piece, value_of(item));
    piece += ',';
  }
  if (piece.ends_with(',')) piece.pop_back();
  write(piece += ']');
}

template <std::ranges::range Items, class ValueOf>
std::string json_array(const Items& items, const ValueOf& value_of) {
  std::string text;
  write_json_array(items, value_of, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace perfsift
