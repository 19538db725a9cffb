#include "elf/module_layout.h"

namespace perfsift::elf {

Segment lay_out_module(std::span<Section> sections) {
  uint64_t end = 0;
  const auto place = [&](Section& section) {
    const uint64_t alignment = std::has_single_bit(section.alignment) ? section.alignment : 1;
    section.address = ElfAddress((end + alignment - 1) & ~(alignment - 1));
    end = section.address.value + section.size;
  };
  const auto is_lasting_code = [](const Section& section) {
    return section.is_code() && !section.name.starts_with(".init");
  };

  std::optional<uint64_t> certain_end;
  for (Section& section : sections) {
    // Some kernels grow this section as they load the module, which moves the code after it.
    if (section.name == ".plt" && !certain_end) certain_end = end;
    if (is_lasting_code(section)) place(section);
  }
  const Segment code{.file_size = certain_end.value_or(end), .executable = true};
  for (Section& section : sections) {
    if (!section.is_loaded())
      section.address = ElfAddress();
    else if (!is_lasting_code(section))
      place(section);
  }
  return code;
}

}  // namespace perfsift::elf
