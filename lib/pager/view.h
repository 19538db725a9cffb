#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "pager/command_line.h"
#include "pager/viewport.h"

namespace perfsift::pager {

class Pager;

// One description serves the keyboard and the help screen.
struct Binding {
  std::string_view keys;  // as Terminal names them, with blanks between
  std::string_view help;
  std::function<void()> act;  // an Error that it throws becomes a message
};

// One screen's worth of content with its keys. Its lines come from elsewhere, and it adds only a gutter.
class View {
 public:
  View() = default;
  View(const View&) = delete;
  virtual ~View() = default;

  virtual Viewport& viewport() = 0;
  // Lines that stay at the top.
  virtual std::vector<Row> heading() { return {}; }
  virtual size_t gutter_width() const { return 0; }
  virtual std::string_view gutter(Position /*position*/) { return ""; }
  virtual std::string status() const = 0;
  // The command that prints the view. Throws an Error that says why there is none.
  virtual CommandLine command_line() { fail("no command prints this view"); }
  // Null if the warnings of the view beneath apply.
  virtual const std::vector<std::string>* warnings() const { return nullptr; }
  // They come before the keys that all views have.
  virtual std::vector<Binding> bindings(Pager& /*pager*/) { return {}; }
  // The view above it has been closed.
  virtual void resume() {}
};

// Rows that only scroll.
class TextView final : public View, public Document {
 public:
  TextView(std::string name, std::vector<Row> rows) : name_(std::move(name)), rows_(std::move(rows)) {}

  size_t block_count() const override { return rows_.size(); }
  const Row& line(Position position) override { return rows_[position.block]; }
  Viewport& viewport() override { return viewport_; }
  std::string status() const override { return name_; }

 private:
  std::string name_;
  std::vector<Row> rows_;
  Viewport viewport_{*this};
};

}  // namespace perfsift::pager
