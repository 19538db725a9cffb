// A symbol's name, as it is demangled, shortened, matched and escaped.
#include "base/escape.h"
#include "harness.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  const std::string name = symbols::demangle(as_text(input));
  symbols::answers_to(name, symbols::demangle_without_parameters(as_text(input)));
  const std::string shown = printable(symbols::shorten(name));
  expect(printable(shown) == shown, "printable text stays as it is");
  expect(display_width(clip_to_width(shown, 20)) <= 20, "clipped text fits");
  std::string quoted;
  append_json_string(quoted, name);
  append_csv_field(quoted, name);
  expect(printable(quoted) == quoted, "JSON and CSV are printable");
}

}  // namespace perfsift::fuzz
