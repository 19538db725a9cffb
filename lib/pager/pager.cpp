#include "pager/pager.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "pager/slice.h"

namespace perfsift::pager {
namespace {

constexpr size_t least_wrapped_width = 20;

// Shortens a status line in its middle, since its end has the newest option.
Row without_middle(const Row& row, size_t width) {
  constexpr std::string_view dots = "...";
  if (row.width() <= width || width < 4 * dots.size()) return slice(row, 0, width);
  const size_t start = width / 4;
  const size_t end = width - start - dots.size();
  return slice(row, 0, start).add(dots).add(slice(row, row.width() - end, end));
}

}  // namespace

void Pager::run(std::unique_ptr<View> first) {
  open(std::move(first));
  while (!has_quit_) {
    draw();
    const std::optional<std::string> key = terminal_.read_key();
    if (!key) return;
    if (key->empty()) continue;
    message_.clear();
    try {
      if (prompt_) {
        type(*key);
      } else {
        press(*key);
      }
    } catch (const Error& error) {
      message_ = error.what();
    }
    closed_.reset();
  }
}

void Pager::go_back() {
  if (views_.size() == 1) return;
  closed_ = std::move(views_.back());
  views_.pop_back();
  views_.back()->resume();
}

void Pager::prompt(std::string label, std::string typed, std::function<void(const std::string&)> take) {
  prompt_ = Prompt{std::move(label), std::move(typed), std::move(take)};
}

void Pager::say_busy() {
  message_ = "Working...";
  draw();
  message_.clear();
}

std::vector<Binding> Pager::bindings() {
  Viewport& viewport = views_.back()->viewport();
  std::vector<Binding> all = views_.back()->bindings(*this);
  all.insert(all.end(), {{"Down j", "Next line", [&] { viewport.move(1); }},
                         {"Up k", "Previous line", [&] { viewport.move(-1); }},
                         {"PageDown Space Ctrl-F", "Next page", [&] { viewport.turn_pages(1); }},
                         {"PageUp b Ctrl-B", "Previous page", [&] { viewport.turn_pages(-1); }},
                         {"Home g", "First line", [&] { viewport.move_to({}); }},
                         {"End G", "Last line", [&] { viewport.move_to_end(); }},
                         {"Right", "Scroll right", [&] { viewport.scroll_sideways(1); }},
                         {"Left", "Scroll left", [&] { viewport.scroll_sideways(-1); }},
                         {"/", "Search; case counts if there is a capital",
                          [this] { prompt("/", "", [this](const std::string& typed) { search(typed); }); }},
                         {"n", "Next match", [this] { find(true); }},
                         {"N", "Previous match", [this] { find(false); }},
                         {"Escape Backspace", "Go back", [this] { go_back(); }},
                         {"q", "Close this view", [this] { views_.size() == 1 ? quit() : go_back(); }},
                         {"Q", "Quit", [this] { quit(); }},
                         {"=", "The command line that prints this view", [this] { show_command(); }},
                         {"w", "List the warnings", [this] { show_warnings(); }},
                         {"h ?", "List the keys", [this] { show_help(); }}});
  return all;
}

void Pager::press(const std::string& key) {
  for (const Binding& binding : bindings()) {
    if (!lists_word(binding.keys, key)) continue;
    binding.act();
    return;
  }
}

void Pager::type(const std::string& key) {
  std::string& typed = prompt_->typed;
  if (key == "Enter") {
    const Prompt ended = *std::exchange(prompt_, std::nullopt);
    ended.take(ended.typed);
  } else if (key == "Ctrl-U") {
    typed.clear();
  } else if (key == "Escape" || (key == "Backspace" && typed.empty())) {
    prompt_.reset();
  } else if (key == "Backspace") {
    while (typed.size() > 1 && (typed.back() & 0xc0) == 0x80) typed.pop_back();
    typed.pop_back();
  } else if (key == "Space") {
    typed += ' ';
  } else if (key.size() == 1 || (key[0] & 0x80) != 0) {
    typed += key;
  }
}

void Pager::search(const std::string& typed) {
  if (!typed.empty()) searched_ = printable(typed);
  find(true);
}

void Pager::find(bool forward) {
  if (searched_.empty()) fail("nothing to search for; press / first");
  if (!views_.back()->viewport().find(searched_, forward)) fail("'{}' not found", searched_);
}

void Pager::show_help() {
  constexpr size_t help_column = 24;
  std::vector<Row> rows;
  std::set<std::string_view> listed;
  for (const Binding& binding : bindings()) {
    Row row;
    for (const std::string_view key : split(binding.keys, ' '))
      if (listed.insert(key).second) row.add(key, Style::Name).add(" ");
    if (row.size() > 0) rows.push_back(row.pad_to(help_column).add(binding.help));
  }
  open(std::make_unique<TextView>("Keys", std::move(rows)));
}

void Pager::show_command() {
  // The cursor starts on a comment: its line is padded with blanks, which would break a copied line that ends
  // in a backslash.
  std::vector<Row> rows = {Row("# This prints the view, with all its lines:", Style::Faint)};
  for (const std::string& line : views_.back()->command_line().lines(terminal_.size().columns))
    rows.emplace_back(line);
  open(std::make_unique<TextView>("Command line", std::move(rows)));
}

std::span<const std::string> Pager::warnings() const {
  for (size_t index = views_.size(); index-- > 0;)
    if (const std::vector<std::string>* own = views_[index]->warnings()) return *own;
  return warnings_;
}

void Pager::show_warnings() {
  if (warnings().empty()) fail("there are no warnings");
  std::vector<Row> rows;
  for (const std::string& warning : warnings()) {
    if (!rows.empty()) rows.emplace_back();
    for (const std::string& line : wrap(warning, std::max(terminal_.size().columns, least_wrapped_width)))
      rows.emplace_back(line);
  }
  open(std::make_unique<TextView>("Warnings", std::move(rows)));
}

std::vector<Row> Pager::status_lines(size_t width) const {
  if (prompt_) {
    const Row prompt(prompt_->label + prompt_->typed + "_");
    return {slice(prompt, prompt.width() - std::min(prompt.width(), width), width)};
  }
  if (!message_.empty()) {
    std::vector<Row> rows;
    for (const std::string& line : wrap(printable(message_), std::max(width, least_wrapped_width)))
      rows.push_back(slice(Row(line), 0, width));
    return rows;
  }
  const std::string hint =
      (warnings().empty() ? "" : "  w: " + counted(warnings().size(), "warning")) + "  h: help";
  const size_t room = width - std::min(width, hint.size());
  return {slice(without_middle(Row(views_.back()->status()), room).pad_to(room).add(hint), 0, width)};
}

void Pager::draw() {
  const auto [height, width] = terminal_.size();
  View& view = *views_.back();
  Viewport& viewport = view.viewport();
  const size_t gutter_width = std::min(view.gutter_width(), width);
  std::vector<ScreenLine> screen;
  const auto add = [&, room = width - gutter_width](std::string_view gutter, const Row& row, bool is_cursor) {
    Row line(clip_to_width(gutter, gutter_width), Style::Label);
    screen.push_back({line.pad_to(gutter_width).add(slice(row, viewport.left(), room)), is_cursor});
  };

  // In a low window the heading gives way, its column names last.
  const std::vector<Row> heading = view.heading();
  const std::span<const Row> pinned = std::span(heading).last(std::min(heading.size(), height / 3));
  const size_t last = std::max<size_t>(height, 1) - 1;
  const std::vector<Position>& shown = viewport.lay_out(last - pinned.size(), width - gutter_width);
  for (const Row& row : pinned) add("", row, false);
  for (const Position position : shown) {
    const std::string_view gutter = view.gutter(position);
    add(gutter, viewport.document().line(position), position == viewport.cursor());
  }
  // A long message covers the last lines until the next key.
  std::vector<Row> status = status_lines(width);
  status.resize(std::clamp<size_t>(status.size(), 1, last + 1));
  screen.resize(last + 1 - status.size());
  for (Row& row : status) screen.push_back({std::move(row), true});
  terminal_.show(screen);
}

}  // namespace perfsift::pager
