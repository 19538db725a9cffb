#pragma once

#include "pager/terminal.h"
#include "pager/view.h"

namespace perfsift::pager {

// A stack of views, of which the top one has the screen and the keys.
class Pager {
 public:
  // The status line counts the `warnings`, or a view's own, and a key lists them.
  Pager(Terminal& terminal, std::span<const std::string> warnings)
      : terminal_(terminal), warnings_(warnings) {}

  // Returns when the user quits.
  void run(std::unique_ptr<View> first);

  void open(std::unique_ptr<View> view) { views_.push_back(std::move(view)); }
  // Closes the top view, unless it is the only one.
  void go_back();
  // Reads a line of text, which starts as `typed`. Escape drops it.
  void prompt(std::string label, std::string typed, std::function<void(const std::string&)> take);
  // For a key that may take a while. It lasts until the next screen.
  void say_busy();
  void quit() { has_quit_ = true; }

 private:
  struct Prompt {
    std::string label;
    std::string typed;
    std::function<void(const std::string&)> take;
  };

  std::vector<Binding> bindings();
  void press(const std::string& key);
  void type(const std::string& key);
  void search(const std::string& typed);
  void find(bool forward);
  void show_help();
  void show_command();
  std::span<const std::string> warnings() const;
  void show_warnings();
  void draw();
  std::vector<Row> status_lines(size_t width) const;

  Terminal& terminal_;
  std::span<const std::string> warnings_;
  std::vector<std::unique_ptr<View>> views_;
  std::unique_ptr<View> closed_;  // one of its own keys may still be at work
  std::optional<Prompt> prompt_;
  std::string searched_;
  std::string message_;
  bool has_quit_ = false;
};

}  // namespace perfsift::pager
