#pragma once

#include "pager/terminal.h"
#include "pager/view.h"

namespace perfsift::pager {

// A stack of views, of which the top one has the screen and the keys.
class Pager {
 public:
  // The status line counts the `warnings`, and a key lists them.
  Pager(Terminal& terminal, std::span<const std::string> warnings)
      : terminal_(terminal), warnings_(warnings) {}

  // Returns when the user quits.
  void run(std::unique_ptr<View> first);

  void open(std::unique_ptr<View> view) { views_.push_back(std::move(view)); }
  // Closes the top view, unless it is the only one.
  void go_back();
  void quit() { has_quit_ = true; }

 private:
  std::vector<Binding> bindings();
  void press(const std::string& key);
  void type(const std::string& key);
  void find(bool forward);
  void show_help();
  void show_warnings();
  void draw();
  Row status_line(size_t width) const;

  Terminal& terminal_;
  std::span<const std::string> warnings_;
  std::vector<std::unique_ptr<View>> views_;
  std::unique_ptr<View> closed_;      // one of its own keys may still be at work
  std::optional<std::string> typed_;  // at the search prompt
  std::string searched_;
  std::string message_;
  bool has_quit_ = false;
};

}  // namespace perfsift::pager
