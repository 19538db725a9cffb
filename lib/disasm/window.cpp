#include "disasm/window.h"

#include <algorithm>

#include "elf/file.h"
#include "isa/arch.h"

namespace perfsift::disasm {
namespace {

constexpr uint64_t margin = 256;
// Decoding from an arbitrary byte falls into step with the true instructions within a few of them.
constexpr uint64_t resync_distance = 1024;

// The code around `address` that no known function holds.
std::optional<Extent> gap_around(const symbols::Binary& binary, ElfAddress address) {
  const elf::File& image = *binary.image();
  Extent code;
  if (const elf::Segment* segment = image.code_segment_at(address))
    code = {segment->address, segment->file_size};
  if (const elf::Section* section = image.section_at(address); section != nullptr && section->is_code())
    code = {section->address, section->size};
  if (!code.holds(address)) return std::nullopt;

  const auto functions = binary.functions();
  const auto next = std::ranges::upper_bound(functions, address, {}, &symbols::Symbol::start);
  ElfAddress start = code.start;
  if (next != functions.begin()) start = std::max(start, std::min(address, next[-1].end()));
  const ElfAddress end = next != functions.end() ? std::min(code.end(), next->start) : code.end();
  return Extent{start, end - start};
}

// Marks each instruction that seems to start a function: one that is called, or one that nothing falls into
// and no conditional jump passes or reaches.
std::vector<bool> find_function_starts(const Function& code) {
  std::vector<int> jumps_begun(code.size() + 1);
  std::vector<bool> starts(code.size());
  for (size_t index = 0; index < code.size(); ++index) {
    const isa::Instruction& instruction = code[index];
    const auto target =
        instruction.target_kind == isa::TargetKind::Code ? code.index_at(instruction.target) : std::nullopt;
    if (target && instruction.flow == isa::Flow::Call) starts[*target] = true;
    if (!target || !instruction.conditional) continue;
    ++jumps_begun[std::min(index, *target) + 1];
    --jumps_begun[std::max(index, *target) + 1];
  }
  int passing = 0;
  bool fallen_into = true;
  for (size_t index = 0; index < code.size(); ++index) {
    passing += jumps_begun[index];
    if (code[index].padding) continue;
    if (!fallen_into && passing == 0) starts[index] = true;
    fallen_into = code[index].falls_through();
  }
  return starts;
}

void add_windows(const symbols::Binary& binary, Extent gap, std::span<const ElfAddress> cluster,
                 std::vector<Extent>& windows) {
  uint64_t lead = std::min(cluster.front() - gap.start, margin + resync_distance);
  if (lead == margin + resync_distance)
    lead -= (0 - (cluster.front().value - lead)) % binary.arch()->disassembly->instruction_alignment();
  const ElfAddress start = cluster.front() - lead;
  const Function code(binary, {start, std::min(gap.end() - start, cluster.back() - start + 2 * margin)});
  const std::vector<bool> starts = find_function_starts(code);

  for (const ElfAddress address : cluster) {
    const auto index = code.index_at(address);
    if (!index) continue;
    size_t first = *index;
    size_t last = *index;
    while (first > 0 && !starts[first] && address - code[first].address < margin) --first;
    while (last + 1 < code.size() && !starts[last + 1] && code[last].end() - address < margin) ++last;
    while (last > *index && code[last].padding) --last;
    if (windows.empty() || code[first].address >= windows.back().end())
      windows.push_back({code[first].address});
    windows.back().size = std::max(windows.back().size, code[last].end() - windows.back().start);
  }
}

}  // namespace

std::vector<Extent> windows_around(const symbols::Binary& binary, std::span<const ElfAddress> addresses) {
  std::vector<Extent> windows;
  while (!addresses.empty() && has_code(binary)) {
    size_t count = 1;
    if (const auto gap = gap_around(binary, addresses[0])) {
      while (count < addresses.size() && gap->holds(addresses[count]) &&
             addresses[count] - addresses[count - 1] < resync_distance)
        ++count;
      add_windows(binary, *gap, addresses.first(count), windows);
    }
    addresses = addresses.subspan(count);
  }
  return windows;
}

std::vector<std::optional<Extent>> window_of_each(const symbols::Binary& binary,
                                                  std::span<const ElfAddress> addresses) {
  std::vector<ElfAddress> sorted(addresses.begin(), addresses.end());
  std::ranges::sort(sorted);
  const std::vector<Extent> windows = windows_around(binary, sorted);
  std::vector<std::optional<Extent>> found;
  for (const ElfAddress address : addresses) {
    const auto after = std::ranges::upper_bound(windows, address, {}, &Extent::start);
    found.push_back(after != windows.begin() && after[-1].holds(address) ? std::optional(after[-1])
                                                                         : std::nullopt);
  }
  return found;
}

}  // namespace perfsift::disasm
