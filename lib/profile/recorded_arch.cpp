#include "profile/recorded_arch.h"

#include "elf/file.h"
#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "perfdata/reader.h"
#include "profile/mapped_binary.h"

namespace perfsift::profile {
namespace {

// Empty if none of the first files is at hand. 32-bit programs do not count: a 64-bit machine runs them too.
std::optional<const isa::Arch*> arch_of_mapped_files(const std::string& path,
                                                     const symbols::SearchOptions& options) {
  constexpr size_t most_files = 16;
  perfdata::Reader reader(path);
  symbols::BinarySet binaries(
      {.symfs = options.symfs, .build_id_cache = options.build_id_cache, .file_host = options.file_host}, {});
  perfdata::Batch batch;
  if (!reader.next(batch, {.batch = 128 << 10})) return std::nullopt;
  for (const perfdata::Change& change : batch.changes) {
    const auto* map = std::get_if<perfdata::Mmap>(&change.what);
    if (map == nullptr || owner_of(*map, change.stamp) != MapOwner::Process) continue;
    const symbols::BinaryIdentity binary = identify_user_map(*map).identity;
    if (binary.kind != symbols::BinaryKind::File || !map->executable) continue;
    const elf::File* image = binaries[binaries.intern(binary)].image();
    if (image != nullptr && image->address_size() == 8) return isa::find_arch(*image);
    if (binaries.size() == most_files) break;
  }
  return std::nullopt;
}

// To unwind, perf samples all general registers, whose number differs between the architectures.
bool samples_general_registers(const isa::Arch& arch, uint64_t mask) {
  if (arch.unwinding == nullptr) return false;
  const std::span<const isa::SampledRegister> registers = arch.unwinding->registers;
  uint64_t known = 0;
  uint64_t general = 0;
  bool is_past_gap = false;
  for (size_t number = 0; number < std::min<size_t>(registers.size(), 64); ++number) {
    is_past_gap |= registers[number].name.empty();
    if (!is_past_gap || registers[number].dwarf_number) known |= uint64_t{1} << number;
    if (!is_past_gap && registers[number].dwarf_number) general |= uint64_t{1} << number;
  }
  return (mask & general) == general && (mask & ~known) == 0;
}

}  // namespace

const isa::Arch* find_recorded_arch(const perfdata::Header& header, const symbols::SearchOptions& options) {
  if (!header.arch.empty()) return isa::find_arch(header.arch);
  if (!header.file.path.empty())
    if (const std::optional<const isa::Arch*> arch = arch_of_mapped_files(header.file.path, options))
      return *arch;
  for (const perfdata::Event& event : header.events) {
    std::vector<const isa::Arch*> fitting = isa::all_arches();
    std::erase_if(fitting, [&](const isa::Arch* arch) {
      return !samples_general_registers(*arch, event.user_register_mask);
    });
    if (fitting.size() == 1) return fitting[0];
  }
  return nullptr;
}

}  // namespace perfsift::profile
