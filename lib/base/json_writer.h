#pragma once

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "base/escape.h"
#include "base/format.h"
#include "base/id.h"

namespace perfsift {

// Appends JSON to a string, and puts in the commas. It never reads the string, so its user may send that
// on and clear it at any time: a document of a large report would not fit in memory.
class JsonWriter {
 public:
  // A number with 1 to 6 decimals.
  struct Fixed {
    double number;
    unsigned decimals;
  };

  // Written as a string, since many readers keep only 53 bits of a number.
  struct Hex {
    uint64_t number;
  };

  // Text that a JsonWriter made earlier: a value, or any number of members or items.
  struct Raw {
    std::string_view json;
  };

  // With `continues`, the text goes on with a list or an object that has something in it already.
  explicit JsonWriter(std::string& out, bool continues = false) : out_(out), needs_comma_(continues) {}

  JsonWriter& begin_object() { return begin('{'); }
  JsonWriter& end_object() { return end('}'); }
  JsonWriter& begin_array() { return begin('['); }
  JsonWriter& end_array() { return end(']'); }

  // The next item or member starts a line.
  JsonWriter& new_line() { return begin('\n'); }

  // A literal, which needs no escapes.
  template <size_t size>
  JsonWriter& key(const char (&name)[size]) {
    begin('"').out_.append(name, size - 1).append("\":", 2);
    return *this;
  }

  JsonWriter& key(std::string_view name) {
    value(name).out_ += ':';
    needs_comma_ = false;
    return *this;
  }

  JsonWriter& member(const auto& name, const auto& what) { return key(name).value(what); }

  JsonWriter& value(std::string_view text) {
    append_json_string(next(), text);
    return *this;
  }

  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool truth) { return value(Raw{truth ? "true" : "false"}); }
  JsonWriter& value(std::nullopt_t) { return value(Raw{"null"}); }

  JsonWriter& value(std::integral auto number) {
    append_decimal(next(), number);
    return *this;
  }

  JsonWriter& value(double number) {
    // Whole numbers are the usual ones, and far quicker to spell.
    if (number >= 0 && number < 1e15 && number == std::floor(number))
      return value(static_cast<uint64_t>(number));
    append_format(next(), "{}", number);
    return *this;
  }

  JsonWriter& value(Fixed fixed) {
    append_fixed(next(), fixed.number, fixed.decimals);
    return *this;
  }

  JsonWriter& value(Hex hex) {
    append_hex(next() += "\"0x", hex.number);
    out_ += '"';
    return *this;
  }

  JsonWriter& value(Raw raw) {
    if (!raw.json.empty()) next() += raw.json;
    return *this;
  }

  template <class Tag>
  JsonWriter& value(Id<Tag> id) {
    return id ? value(id.index()) : value(std::nullopt);
  }

  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : value(std::nullopt);
  }

  JsonWriter& array(const auto& items) {
    begin_array();
    for (const auto& item : items) value(item);
    return end_array();
  }

 private:
  std::string& next() {
    if (needs_comma_) out_ += ',';
    needs_comma_ = true;
    return out_;
  }

  JsonWriter& begin(char mark) {
    next() += mark;
    needs_comma_ = false;
    return *this;
  }

  JsonWriter& end(char mark) {
    out_ += mark;
    needs_comma_ = true;
    return *this;
  }

  std::string& out_;
  bool needs_comma_;
};

}  // namespace perfsift
