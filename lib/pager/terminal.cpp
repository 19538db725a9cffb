#include "pager/terminal.h"

#ifndef PERFSIFT_PAGER

std::unique_ptr<perfsift::pager::Terminal> perfsift::pager::Terminal::open(bool) { return nullptr; }

#else

// ncurses' macros would rename every erase(), clear() and move().
#define NCURSES_NOMACROS
#include <curses.h>
#include <langinfo.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <csignal>
#include <cstdio>

#include "base/escape.h"

namespace perfsift::pager {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

constexpr std::array ending_signals = {SIGINT, SIGQUIT, SIGTERM, SIGABRT};

constexpr std::pair<int, std::string_view> key_names[] = {
    {KEY_UP, "Up"},          {KEY_DOWN, "Down"},
    {KEY_LEFT, "Left"},      {KEY_RIGHT, "Right"},
    {KEY_PPAGE, "PageUp"},   {KEY_NPAGE, "PageDown"},
    {KEY_HOME, "Home"},      {KEY_END, "End"},
    {KEY_ENTER, "Enter"},    {'\n', "Enter"},
    {'\r', "Enter"},         {'\t', "Tab"},
    {KEY_BTAB, "Shift-Tab"}, {KEY_BACKSPACE, "Backspace"},
    {'\b', "Backspace"},     {'\x7f', "Backspace"},
    {'\x1b', "Escape"},      {' ', "Space"}};

constexpr std::pair<std::string_view, char> ascii_stand_ins[] = {{"→", '>'}, {"←", '<'}, {"↓", 'v'},
                                                                 {"↑", '^'}, {"│", '|'}, {"─", '-'},
                                                                 {"┌", '+'}, {"└", '+'}, {"…", '~'}};

constexpr std::pair<Style, short> style_colours[] = {{Style::Hot, COLOR_RED},
                                                     {Style::Warm, COLOR_GREEN},
                                                     {Style::Label, COLOR_MAGENTA},
                                                     {Style::Name, COLOR_CYAN},
                                                     {Style::Source, COLOR_BLUE}};

// The length of the UTF-8 sequence that starts with the byte `first`.
size_t utf8_size(int first) { return first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 1; }

// For a locale without UTF-8. The result is as wide as `text`, so columns stay aligned.
std::string in_ascii(std::string_view text) {
  std::string ascii;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_size(static_cast<unsigned char>(text[0])));
    text.remove_prefix(character.size());
    char letter = character.size() == 1 ? character[0] : '?';
    for (const auto& [original, stand_in] : ascii_stand_ins)
      if (original == character) letter = stand_in;
    ascii.append(display_width(character), letter);
  }
  return ascii;
}

// ncurses sees to Ctrl-Z itself, but would turn Ctrl-C into an exit status of 1.
void restore_and_end(int number) {
  endwin();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// ncurses turns the arrow keys on as it starts to read a key, so after Ctrl-Z that read must start anew.
void let_stops_interrupt() {
  struct sigaction action {};
  sigaction(SIGTSTP, nullptr, &action);
  action.sa_flags &= ~SA_RESTART;
  sigaction(SIGTSTP, &action, nullptr);
}

class CursesTerminal final : public Terminal {
 public:
  CursesTerminal(File keyboard, SCREEN* screen, bool in_colour)
      : keyboard_(std::move(keyboard)),
        screen_(screen),
        is_utf8_(std::string_view(nl_langinfo(CODESET)) == "UTF-8"),
        in_colour_(in_colour) {
    for (const int number : ending_signals) std::signal(number, restore_and_end);
    let_stops_interrupt();
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(25);
    curs_set(0);
    has_colours_ = in_colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (const auto& [style, colour] : style_colours)
      if (has_colours_) init_pair(static_cast<short>(style), colour, -1);
  }

  ~CursesTerminal() override {
    endwin();
    for (const int number : ending_signals) std::signal(number, SIG_DFL);
    delscreen(screen_);
  }

  Size size() const override { return {static_cast<size_t>(LINES), static_cast<size_t>(COLS)}; }

  void show(std::span<const ScreenLine> lines) override {
    erase();
    for (size_t index = 0; index < lines.size(); ++index) {
      move(static_cast<int>(index), 0);
      show_line(lines[index]);
    }
    refresh();
  }

  std::optional<std::string> read_key() override {
    const int code = getch();
    // A signal has interrupted it, or the terminal is no longer ours.
    if (code == ERR)
      return tcgetpgrp(fileno(keyboard_.get())) == getpgrp() ? std::optional("") : std::nullopt;
    for (const auto& [known, name] : key_names)
      if (known == code) return std::string(name);
    if (code == '\f') clearok(curscr, true);
    if (code < ' ') return std::string("Ctrl-") + static_cast<char>(code + '@');
    if (code > 0xff) return "";
    std::string character(1, static_cast<char>(code));
    while (is_utf8_ && character.size() < utf8_size(code)) character += static_cast<char>(getch());
    return character;
  }

 private:
  attr_t look_of(Style style) const {
    if (!in_colour_ || style == Style::Plain) return A_NORMAL;
    if (style == Style::Faint) return A_DIM;
    if (style == Style::Heading) return A_BOLD;
    return has_colours_ ? COLOR_PAIR(static_cast<int>(style)) : A_NORMAL;
  }

  void put(std::string_view text, attr_t look) const {
    attrset(static_cast<int>(look));
    addstr((is_utf8_ ? std::string(text) : in_ascii(text)).c_str());
  }

  void show_line(const ScreenLine& line) const {
    const std::string_view text = line.row.text();
    if (line.is_highlighted) {
      put(text, A_REVERSE);
      put(std::string(size().columns - std::min(size().columns, display_width(text)), ' '), A_REVERSE);
      return;
    }
    size_t done = 0;
    for (const Row::Span& span : line.row.spans()) {
      if (span.begin >= text.size()) break;
      put(text.substr(done, span.begin - done), A_NORMAL);
      put(text.substr(span.begin, span.end - span.begin), look_of(span.style));
      done = std::min<size_t>(span.end, text.size());
    }
    put(text.substr(done), A_NORMAL);
  }

  File keyboard_;
  SCREEN* screen_;
  bool is_utf8_;
  bool in_colour_;
  bool has_colours_ = false;
};

}  // namespace

std::unique_ptr<Terminal> Terminal::open(bool in_colour) {
  if (isatty(STDOUT_FILENO) != 1) return nullptr;
  File keyboard(std::fopen("/dev/tty", "re"), std::fclose);
  if (!keyboard) return nullptr;
  std::setlocale(LC_CTYPE, "");
  SCREEN* screen = newterm(nullptr, stdout, keyboard.get());
  if (screen == nullptr) return nullptr;
  if (tigetstr("cup") != nullptr)
    return std::make_unique<CursesTerminal>(std::move(keyboard), screen, in_colour);
  endwin();
  delscreen(screen);
  return nullptr;
}

}  // namespace perfsift::pager

#endif
