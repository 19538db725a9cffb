#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/row.h"

namespace perfsift::pager {

struct ScreenLine {
  Row row;  // no wider than the screen
  bool is_highlighted = false;
};

// The whole screen and the keyboard. Its end, or a signal that ends or stops the program, gives them back.
class Terminal {
 public:
  struct Size {
    size_t rows;
    size_t columns;
  };

  // Null if standard output is no terminal that can move its cursor, or ncurses was left out of the build.
  // Keys come from the controlling terminal, so standard input may be a recording.
  static std::unique_ptr<Terminal> open(bool in_colour);
  virtual ~Terminal() = default;

  virtual Size size() const = 0;
  virtual void show(std::span<const ScreenLine> lines) = 0;
  // A character in UTF-8, or a name such as "Up", "Enter", "Space" or "Ctrl-F". It is "" for anything else,
  // such as a change of size, and there is none once the terminal has gone.
  virtual std::optional<std::string> read_key() = 0;
};

}  // namespace perfsift::pager
