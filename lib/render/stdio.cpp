#include "render/stdio.h"

namespace perfsift::render {
namespace {

std::string_view escape_for(Style style) {
  switch (style) {
    case Style::Plain: break;
    case Style::Hot: return "\033[31m";
    case Style::Warm: return "\033[32m";
    case Style::Faint: return "\033[2m";
    case Style::Heading: return "\033[1m";
    case Style::Label: return "\033[35m";
    case Style::Name: return "\033[36m";
    case Style::Source: return "\033[34m";
  }
  return "";
}

}  // namespace

void append_row(std::string& out, const Row& row, bool in_colour) {
  const std::string_view text = row.text();
  size_t done = 0;
  if (in_colour) {
    for (const Row::Span& span : row.spans()) {
      out.append(text.substr(done, span.begin - done)).append(escape_for(span.style));
      out.append(text.substr(span.begin, span.end - span.begin)).append("\033[m");
      done = span.end;
    }
  }
  out.append(text.substr(done)).append(1, '\n');
}

void StdioPrinter::operator()(const Row& row) const {
  line_.clear();
  append_row(line_, row, in_colour_);
  output_.write(line_);
}

}  // namespace perfsift::render
