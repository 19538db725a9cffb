#include "access/sampled_access.h"

#include <array>

#include "access/operand.h"
#include "disasm/window.h"
#include "isa/stack_convention.h"
#include "perfdata/data_source.h"
#include "profile/precision.h"
#include "profile/resolver.h"

namespace perfsift::access {
namespace {

using profile::CpuMode;
using profile::SampleView;

// What an event's samples are good for.
struct Sampling {
  Sampling(const perfdata::Event& event, const perfdata::Header& header) {
    if (event.type == perfdata::EventType::Software || event.type == perfdata::EventType::Tracepoint) {
      if (event.is_timer() || is_page_fault(event)) timing = event.is_timer() ? Timing::Skid : Timing::Before;
    } else if (!profile::is_precise(event, header)) {
      timing = Timing::Skid;
    } else {
      // The interrupt comes many instructions later. Only PEBS notes the registers at the instruction, and
      // most kernels pass those on only as the interrupt's.
      timing = Timing::After;
      has_timely_user_registers = false;
      has_timely_interrupt_registers = header.cpu_id.starts_with("GenuineIntel");
    }
  }

  std::optional<Timing> timing;  // none if they have nothing to do with the instruction
  bool has_timely_user_registers = true;
  bool has_timely_interrupt_registers = true;
};

// Decodes the sampled code for one thread.
class AccessFinder {
 public:
  explicit AccessFinder(const profile::Session& session) : header_(session.header()) {}

  SampledAccess find(const SampleView& view) {
    const perfdata::Sample& sample = view.sample;
    SampledAccess found{sample.data_address};
    if (const Sampling* sampling = sampling_of(view); sampling != nullptr && sampling->timing) {
      const RegisterFile registers = timely_registers(view, *sampling);
      const bool is_recorded = found.address != RuntimeAddress();
      if (is_recorded || registers.mask != 0) {
        const Operand& operand = operand_at(view, timing_of(sample, *sampling));
        found = {found.address, operand.access().size, operand.access().reads, operand.access().writes};
        if (!is_recorded) derive(view, operand, registers, found);
      }
    }
    const perfdata::DataSource source(sample.data_source);
    found.writes = found.writes || source.is_store() || source.is_atomic();
    found.reads = found.reads || source.is_load() || !found.writes;
    return found;
  }

  NearbyAccess find_nearby(const SampleView& view) {
    const Sampling* sampling = sampling_of(view);
    if (sampling == nullptr || sampling->timing != Timing::Skid) return {};
    const RegisterFile registers = timely_registers(view, *sampling);
    if (registers.mask == 0) return {};
    const profile::LocationId location = view.resolver.locate_sample();
    const auto [known, is_new] = nearby_.try_emplace(location);
    Nearby& nearby = known->second;
    if (is_new)
      if (const auto site = site_of(view.resolver[location]))
        for (const Operand& operand : Operand::nearby(*site->graph, site->index))
          nearby[operand.access().writes ? 1 : 0].push_back(operand);
    // A timer spaces its samples evenly, so the time is scrambled before it picks an access.
    const uint64_t choice = view.sample.time * 0x9e3779b97f4a7c15 >> 40;
    const std::vector<Operand>& kind = nearby[(choice + (nearby[choice % 2].empty() ? 1 : 0)) % 2];
    if (kind.empty()) return {};
    const Operand& operand = kind[choice / 2 % kind.size()];
    SampledAccess found{{}, operand.access().size, operand.access().reads, operand.access().writes};
    derive(view, operand, registers, found);
    // Nothing is mapped in the first page.
    constexpr uint64_t lowest_address = 4096;
    if (found.address.value < lowest_address || found.address == find(view).address) return {};
    return {found, view.sample.ip + static_cast<uint64_t>(operand.distance())};
  }

 private:
  struct Code {
    Code(const symbols::Binary& binary, disasm::Extent extent) : function(binary, extent), graph(function) {}

    disasm::Function function;
    datatype::FlowGraph graph;
  };

  // Reads and writes, which are chosen equally often.
  using Nearby = std::array<std::vector<Operand>, 2>;

  // An instruction. Its graph lasts until the next call of site_of().
  struct Site {
    const datatype::FlowGraph* graph = nullptr;
    size_t index = 0;
  };

  // Early PEBS names the next instruction, and marks the samples that do not.
  static Timing timing_of(const perfdata::Sample& sample, const Sampling& sampling) {
    constexpr uint16_t exact_ip = 1 << 14;
    const bool is_late = sampling.timing == Timing::After && sampling.has_timely_interrupt_registers &&
                         (sample.misc & exact_ip) == 0;
    return is_late ? Timing::Skid : *sampling.timing;
  }

  const Sampling* sampling_of(const SampleView& view) {
    const perfdata::Event* sampler = view.resolver.sampler();
    if (sampler == nullptr) return nullptr;
    if (sampler != sampler_) sampling_.emplace(*(sampler_ = sampler), header_);
    return &*sampling_;
  }

  RegisterFile timely_registers(const SampleView& view, const Sampling& sampling) const {
    const perfdata::Sample& sample = view.sample;
    if (sampling.has_timely_interrupt_registers && sample.interrupt_registers.abi != 0)
      return {sampler_->interrupt_register_mask, sample.interrupt_registers.values};
    if (sampling.has_timely_user_registers && sample.user_registers.abi != 0 &&
        sample.mode() == CpuMode::User)
      return {sampler_->user_register_mask, sample.user_registers.values};
    return {};
  }

  static void derive(const SampleView& view, const Operand& operand, const RegisterFile& registers,
                     SampledAccess& found) {
    found.address = operand.address(view.sample.ip, registers).value_or(RuntimeAddress());
    found.registers = operand.registers();
    // A pointer may have a tag where a return address has its signature.
    if (const isa::Arch* arch = view.session.arch();
        view.sample.mode() == CpuMode::User && isa::has(arch, isa::Capability::Unwinding))
      found.address = arch->stack_convention().without_signature(found.address);
  }

  const Operand& operand_at(const SampleView& view, Timing timing) {
    const profile::LocationId location = view.resolver.locate_sample();
    const auto [known, is_new] =
        operands_.try_emplace(uint64_t{location.index()} << 8 | static_cast<uint8_t>(timing));
    if (is_new)
      if (const auto site = site_of(view.resolver[location]))
        known->second = {*site->graph, site->index, timing};
    return known->second;
  }

  std::optional<Site> site_of(const profile::Location& location) {
    const profile::Place place = find_place(location);
    if (!can_be_annotated(location, place) || !isa::has(location.binary->arch(), isa::Capability::Effects))
      return {};
    const bool is_bounded = place.symbol != nullptr && place.symbol->kind != symbols::SymbolKind::Data;
    const std::optional<disasm::Extent> extent =
        is_bounded ? disasm::extent_of(*place.symbol)
                   : disasm::window_of_each(*location.binary, std::span(&*place.address, 1))[0];
    if (!extent) return {};
    const Code& code = code_in(*location.binary, *extent);
    const std::optional<size_t> index = code.function.index_at(*place.address);
    // The kernel patches its code, so a sample can fall inside what the file has as one instruction.
    if (!index || code.function[*index].address != *place.address) return {};
    return Site{&code.graph, *index};
  }

  const Code& code_in(const symbols::Binary& binary, disasm::Extent extent) {
    constexpr size_t most_instructions = 1 << 19;
    if (instructions_ > most_instructions) {
      functions_.clear();
      instructions_ = 0;
    }
    std::unique_ptr<Code>& code = functions_[{&binary, extent.start.value, extent.size}];
    if (!code) {
      code = std::make_unique<Code>(binary, extent);
      instructions_ += code->function.size();
    }
    return *code;
  }

  const perfdata::Header& header_;
  const perfdata::Event* sampler_ = nullptr;
  std::optional<Sampling> sampling_;     // of `sampler_`
  HashMap<uint64_t, Operand> operands_;  // by location and timing
  HashMap<profile::LocationId, Nearby> nearby_;
  HashMap<std::tuple<const symbols::Binary*, uint64_t, uint64_t>, std::unique_ptr<Code>> functions_;
  size_t instructions_ = 0;
};

}  // namespace

SampledAccess sampled_access(const SampleView& view) { return view.resolver.kept<AccessFinder>().find(view); }

NearbyAccess nearby_access(const SampleView& view) {
  return view.resolver.kept<AccessFinder>().find_nearby(view);
}

RuntimeAddress data_address(const SampleView& view) {
  const RuntimeAddress recorded = view.sample.data_address;
  return recorded != RuntimeAddress() ? recorded : sampled_access(view).address;
}

bool is_page_fault(const perfdata::Event& event) {
  constexpr uint64_t any_fault = 2;
  constexpr uint64_t minor_fault = 5;
  constexpr uint64_t major_fault = 6;
  return event.type == perfdata::EventType::Software &&
         (event.config == any_fault || event.config == minor_fault || event.config == major_fault);
}

}  // namespace perfsift::access
