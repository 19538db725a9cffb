// A tracepoint's format, a NUL, and the raw bytes of a sample.
#include "harness.h"
#include "perfdata/tracepoints.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  using namespace std::string_view_literals;
  const std::string_view format = before_nul(input);
  std::vector<uint8_t> data;
  const auto add = [&](std::string_view text) { data.insert(data.end(), text.begin(), text.end()); };
  const auto add_number = [&](auto number) {
    data.resize(data.size() + sizeof number);
    store(&data[data.size() - sizeof number], number, std::endian::little);
  };
  add("\027\010Dtracing0.6\0\0\010\0\020\0\0"sv);
  for (const std::string_view unused_layout : {"header_page\0"sv, "header_event\0"sv}) {
    add(unused_layout);
    add_number(uint64_t{0});
  }
  add("\0\0\0\0\1\0\0\0system\0\1\0\0\0"sv);
  add_number(uint64_t{format.size()});
  add(format);
  add_number(uint64_t{0});

  perfdata::Tracepoints tracepoints(data, [](RuntimeAddress address) {
    return std::optional(perfdata::Tracepoints::KernelFunction{"function", address - 8});
  });
  constexpr uint64_t id_of_the_seeds = 1;
  tracepoints.name(id_of_the_seeds);
  tracepoints.format(id_of_the_seeds, input.subspan(std::min(format.size() + 1, input.size())));
}

}  // namespace perfsift::fuzz
