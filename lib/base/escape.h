#pragma once

// Names from a recording are arbitrary bytes. These keep them text wherever they go.

#include <string>
#include <string_view>

namespace perfsift {

// For terminals and line-based output: control characters and bytes that are not UTF-8 become \xNN.
void append_printable(std::string& out, std::string_view text);
std::string printable(std::string_view text);
// Terminal columns that printable text takes, whatever the user's locale.
size_t display_width(std::string_view text);
// The longest start of printable text that takes at most `width` columns.
std::string_view clip_to_width(std::string_view text, size_t width);

// A quoted JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);
// In double quotes, with those inside doubled.
std::string in_quotes(std::string_view text);
// As it must be typed in a shell: bare, in '...', or in $'...' if it is not printable.
std::string quoted_for_shell(std::string_view word);
// An RFC 4180 field of printable text. One that a spreadsheet would run as a formula gets a leading '.
void append_csv_field(std::string& out, std::string_view text);

}  // namespace perfsift
