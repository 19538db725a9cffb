#include "paged.h"

#include <fmt/ranges.h>

#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/escape.h"

namespace perfsift::test {
namespace {

std::string without_escapes(std::string line) {
  for (size_t start = 0; (start = line.find("\x1b[")) != std::string::npos;)
    line.erase(start, line.find('m', start) + 1 - start);
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::string joined(const Lines& lines) { return fmt::to_string(fmt::join(lines, "\n")); }

}  // namespace

bool Screen::has(std::string_view text) const {
  return !line_with(text).empty() || status.find(text) != std::string::npos;
}

std::string Screen::line_with(std::string_view text) const {
  for (const std::string& line : lines)
    if (line.find(text) != std::string::npos) return line;
  return "";
}

Lines Screen::without_gutter(size_t width) const {
  Lines kept;
  for (const std::string& line : lines)
    if (const size_t gutter = clip_to_width(line, width).size(); gutter < line.size())
      kept.push_back(line.substr(gutter));
  return kept;
}

void Paged::SetUp() {
#ifndef PERFSIFT_PAGER
  GTEST_SKIP() << "the pager is not built";
#endif
  REQUIRE_TOOL("tmux");
}

void Paged::TearDown() {
  if (has_server_) tmux("kill-server");
}

std::string Paged::tmux(const std::string& arguments) const {
  return run("export FIXTURES SHARED LC_ALL=C.UTF-8; unset NO_COLOR; tmux -u -f /dev/null -S tmux.socket " +
             arguments);
}

void Paged::start(const std::string& command, int columns, int rows) {
  write("command", command);
  has_server_ = true;
  tmux(fmt::format("new-session -d -x {} -y {} env 'PS1=ready>' HISTFILE= bash --norc", columns, rows));
  wait_for("ready>");
  press("\"$(<command)\" Enter");
}

void Paged::press(const std::string& keys) const { tmux("send-keys " + keys); }

void Paged::seek(const std::string& text) const {
  press("'/" + text + "' Enter");
  wait_for_cursor(text);
}

Screen Paged::capture() const {
  Screen screen{.styled = tmux("capture-pane -p -e")};
  const Lines lines = lines_of(screen.styled);
  for (const std::string& line : lines) {
    if (&line == &lines.back()) {
      screen.status = without_escapes(line);
      break;
    }
    screen.lines.push_back(without_escapes(line));
    const bool is_reversed = line.find("[7m") != std::string::npos || line.find(";7m") != std::string::npos;
    if (is_reversed) screen.cursor = screen.lines.back();
  }
  return screen;
}

Screen Paged::wait_until(const std::string& what, const std::function<bool(const Screen&)>& is_ready) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  for (auto pause = std::chrono::milliseconds(5);; pause = std::min(2 * pause, decltype(pause)(200))) {
    std::this_thread::sleep_for(pause);
    Screen screen = capture();
    if (is_ready(screen)) return screen;
    if (std::chrono::steady_clock::now() > deadline)
      fail("waited for:\n{}\nand saw:\n{}\n{}\nwith the cursor on:\n{}", what,
           joined(screen.without_gutter(0)), screen.status, screen.cursor);
  }
}

Screen Paged::wait_for(const std::string& text) const {
  return wait_until(text, [&](const Screen& screen) { return screen.has(text); });
}

Screen Paged::wait_for_cursor(const std::string& text) const {
  return wait_until("the cursor on " + text, [&](const Screen& screen) {
    return screen.cursor.find(text) != std::string::npos && !screen.status.starts_with('/');
  });
}

Lines Paged::printed(const std::string& arguments) const {
  Lines lines = lines_of(run("perfsift " + arguments + " --short-names"));
  std::erase(lines, "");
  EXPECT_FALSE(lines.empty()) << arguments;
  return lines;
}

void Paged::wait_for_report(const std::string& arguments) const {
  const Lines expected = printed("report -q --graph-indent 3 " + arguments);
  wait_until(joined(expected), [&](const Screen& screen) {
    Lines rows = screen.without_gutter(1);
    std::erase_if(rows, [](const std::string& row) { return row.starts_with('#'); });
    return rows == expected;
  });
}

void Paged::wait_for_annotation(const std::string& arguments) const {
  const Lines expected = printed("annotate " + arguments);
  wait_until(joined(expected), [&](const Screen& screen) { return screen.without_gutter(2) == expected; });
}

void Paged::record_powers(const std::string& options) const {
  run("gcc -O1 -g -o powers $PROGRAMS/powers.c -lm -pthread");
  record(options + " ./powers");
}

}  // namespace perfsift::test
