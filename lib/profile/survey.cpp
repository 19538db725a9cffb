#include "profile/survey.h"

#include "base/error.h"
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

}  // namespace

Survey take_survey(const std::string& path, const Workers& workers) {
  try {
    return Surveyor(path).run(workers);
  } catch (const Error&) {
    return {};  // the file has gone; the main pass still has it open
  }
}

}  // namespace perfsift::profile
