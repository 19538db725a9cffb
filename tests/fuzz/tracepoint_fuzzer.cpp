// A tracepoint's format, the raw bytes of a sample and the kernel's constant strings, in one input.
#include "../damage/tracing_data.h"
#include "harness.h"
#include "perfdata/tracepoints.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  const std::string_view format = before_nul(input);
  const Bytes raw = input.subspan(std::min(format.size() + 1, input.size()));
  const std::string data = test::tracing_data_for(format, as_text(raw));
  perfdata::Tracepoints tracepoints(bytes_of(data), [](RuntimeAddress address) {
    return std::optional(perfdata::Tracepoints::KernelFunction{"function", address - 8});
  });
  constexpr uint64_t id_of_the_seeds = 1;
  tracepoints.name(id_of_the_seeds);
  tracepoints.format(id_of_the_seeds, raw);
  for (const std::string& field : tracepoints.field_names(id_of_the_seeds))
    tracepoints.field(id_of_the_seeds, field, raw);
}

}  // namespace perfsift::fuzz
