#include "access/cache_line.h"

#include <fmt/format.h>

#include "access/sampled_access.h"
#include "profile/resolver.h"

namespace perfsift::access {

using profile::Datum;

Datum accessed_byte(const profile::SampleView& view) {
  const RuntimeAddress address = data_address(view);
  return address != RuntimeAddress() ? view.resolver.find_datum(address) : Datum();
}

// The kernel's offsets count from a symbol, which is aligned to a page as every map is.
Datum accessed_line(const profile::SampleView& view) {
  Datum line = accessed_byte(view);
  line.location.offset.value &= ~uint64_t{view.session.cache_line_size() - 1};
  return line;
}

std::string line_label(const Datum& line, const profile::Place& place, profile::Speller& speller) {
  if (!line.exists()) return "(no address)";
  const profile::Location& location = line.location;
  const std::string where = place.symbol == nullptr && (line.is_shared() || !fixed_address(location))
                                ? fmt::format("{}+{:#x}", binary_name(location), location.offset.value)
                                : speller.function_and_offset(location, place);
  if (line.is_shared()) return fmt::format("{} (shared, inode {})", where, line.inode());
  return line.pid() ? fmt::format("{} (pid {})", where, *line.pid()) : where + " (kernel)";
}

std::string_view without_owner(std::string_view label) { return label.substr(0, label.rfind(" (")); }

}  // namespace perfsift::access
