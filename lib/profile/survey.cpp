#include "profile/survey.h"

#include "base/error.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "perfdata/reader.h"
#include "profile/chain_limit.h"
#include "profile/mapped_binary.h"

namespace perfsift::profile {
namespace {

using symbols::BinaryKind;
using symbols::Survey;

class Surveyor {
 public:
  explicit Surveyor(const std::string& path) : reader_(path) {}

  Survey run(const Workers& workers) && {
    perfdata::Batch batch;
    perfdata::Batch following;
    for (bool has_more = reader_.next(batch, ChainLimitFinder::batch_size); has_more;
         std::swap(batch, following))
      workers.for_each(2, [&](size_t task, unsigned) {
        if (task == 0)
          add(batch);
        else
          has_more = reader_.next(following, ChainLimitFinder::batch_size);
      });
    survey_.chain_limit = chains_.limit();
    return std::move(survey_);
  }

 private:
  void add(const perfdata::Batch& batch) {
    for (const perfdata::Change& change : batch.changes) add(change);
    for (const auto& run : batch.runs) {
      survey_.first_time = std::min(survey_.first_time, run.start.time);
      survey_.last_time = std::max(survey_.last_time, run.last_time);
    }
    for (const perfdata::Window& window : batch.windows) {
      const bool has_deep_chains = chains_.needs(batch, window);
      if (survey_.jit_processes.empty() && !has_deep_chains) continue;
      batch.find_samples(window, perfdata::SampleOrder::Any, samples_);
      for (const perfdata::SampleRef& sample : samples_) add(sample);
      if (has_deep_chains) chains_.add(reader_.header(), samples_);
    }
  }

  void add(const perfdata::Change& change) {
    if (const auto* map = std::get_if<perfdata::Mmap>(&change.what)) {
      if (owner_of(*map, change.stamp) != MapOwner::Process) return;
      const symbols::BinaryIdentity binary = identify_user_map(*map).identity;
      if (binary.kind == BinaryKind::Jit || binary.kind == BinaryKind::JitDump)
        survey_.jit_processes.try_emplace(map->pid);
      if (binary.kind == BinaryKind::Jit) {
        jit_start_ = std::min(jit_start_, map->start);
        jit_end_ = std::max(jit_end_, map->start + map->size);
      }
      if (binary.kind == BinaryKind::File && binary.file.is_known())
        Survey::add_file(survey_.files[binary.path], {binary.file, binary.code_map.size});
    } else if (const auto* edge = std::get_if<perfdata::TaskEdge>(&change.what)) {
      add(*edge, change);
    }
  }

  void add(const perfdata::TaskEdge& edge, const perfdata::Change& change) {
    auto& processes = survey_.jit_processes;
    const bool is_fork = change.type == perfdata::RecordType::Fork;
    if (edge.pid != edge.tid) return;
    if (is_fork && (processes.contains(edge.pid) || processes.contains(edge.parent_pid)))
      processes[edge.pid] = {.start = change.stamp.time};
    if (const auto process = processes.find(edge.pid); !is_fork && process != processes.end())
      process->second.has_exited = true;
  }

  void add(const perfdata::SampleRef& sample) {
    const perfdata::Header& header = reader_.header();
    const perfdata::SampleLayout& layout = header[sample.sampler].layout;
    if (layout.ip == perfdata::SampleLayout::absent || layout.tid == perfdata::SampleLayout::absent) return;
    const uint8_t* body = sample.record + perfdata::record_header_size;
    const RuntimeAddress address(perfsift::load<uint64_t>(body + layout.ip, header.byte_order));
    if (address < jit_start_ || address >= jit_end_) return;
    const auto process =
        survey_.jit_processes.find(perfsift::load<int32_t>(body + layout.tid, header.byte_order));
    if (process == survey_.jit_processes.end() || sample.moment.time < process->second.start ||
        perfdata::mode_of(perfsift::load<uint16_t>(sample.record + 4, header.byte_order)) !=
            perfdata::CpuMode::User)
      return;
    Survey::Sampled& sampled = process->second.addresses[ElfAddress(address.value)];
    sampled = {std::min(sampled.first, sample.moment.time), std::max(sampled.last, sample.moment.time)};
  }

  perfdata::Reader reader_;
  std::vector<perfdata::SampleRef> samples_;
  ChainLimitFinder chains_;
  RuntimeAddress jit_start_{UINT64_MAX};  // of all memory that a JIT map could name
  RuntimeAddress jit_end_;
  Survey survey_;
};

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
    if (binary.kind != BinaryKind::File || !map->executable) continue;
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

Survey take_survey(const std::string& path, const Workers& workers) {
  try {
    return Surveyor(path).run(workers);
  } catch (const Error&) {
    return {};  // the file has gone; the main pass still has it open
  }
}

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
