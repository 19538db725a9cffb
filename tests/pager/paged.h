#pragma once

#include <functional>

#include "support/sandbox.h"

namespace perfsift::test {

using Lines = std::vector<std::string>;

struct Screen {
  Lines lines;         // all but the last
  std::string status;  // the last
  std::string cursor;  // the highlighted one of `lines`
  std::string styled;  // all, with their escape sequences

  bool has(std::string_view text) const;
  // The first line that holds `text`, or "".
  std::string line_with(std::string_view text) const;
  // Without their first columns, and without those that are then empty.
  Lines without_gutter(size_t width) const;
};

// Runs commands in a shell in tmux, on a server of its own.
class Paged : public Sandbox {
 public:
  static constexpr const char* s390x = " -i $FIXTURES/s390x/fp.data --symfs $FIXTURES/s390x/symfs ";

  void SetUp() override;
  void TearDown() override;

  // Types a command into a new shell. The window is big enough to hold what the tests compare.
  void start(const std::string& command, int columns = 200, int rows = 400);
  // Keys by tmux's names, quoted for the shell.
  void press(const std::string& keys) const;
  // Moves the cursor to the next line with `text`.
  void seek(const std::string& text) const;
  std::string tmux(const std::string& arguments) const;

  // Each ends the test as failed if the screen does not come to be so.
  Screen wait_until(const std::string& what, const std::function<bool(const Screen&)>& is_ready) const;
  Screen wait_for(const std::string& text) const;
  Screen wait_for_cursor(const std::string& text) const;
  // For the rows of `perfsift report ARGUMENTS`, less its headings.
  void wait_for_report(const std::string& arguments) const;
  // For all that `perfsift annotate ARGUMENTS` prints.
  void wait_for_annotation(const std::string& arguments) const;

  // The lines that are not empty, with names as on a terminal.
  Lines printed(const std::string& arguments) const;
  void record_powers(const std::string& options) const;

 private:
  Screen capture() const;

  bool has_server_ = false;
};

}  // namespace perfsift::test
