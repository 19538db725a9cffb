#include "profile/resolver.h"

#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "perfdata/tracepoints.h"
#include "unwind/unwinder.h"

namespace perfsift::profile {
namespace {

using Role = Location::Role;

CpuMode mode_after(uint64_t marker) {
  switch (marker) {
    case perfdata::marker::kernel: return CpuMode::Kernel;
    case perfdata::marker::user: return CpuMode::User;
    case perfdata::marker::hypervisor: return CpuMode::Hypervisor;
    case perfdata::marker::guest_kernel: return CpuMode::GuestKernel;
    case perfdata::marker::guest_user: return CpuMode::GuestUser;
    default: return CpuMode::Unknown;
  }
}

unwind::Snapshot snapshot_of(const perfdata::Sample& sample, const perfdata::Event& event) {
  const perfdata::Words& registers = sample.user_registers.values;
  return {registers.order(), event.user_register_mask, registers.bytes(), sample.stack};
}

auto place_finder(Resolver& resolver) {
  return [&resolver](RuntimeAddress address) {
    const Location& location = resolver[resolver.locate({address, resolver.task().layout, CpuMode::User})];
    return unwind::CodePlace{location.binary, location.offset};
  };
}

}  // namespace

Resolver::Resolver(const Session& session)
    : session_(session), header_(session.header()), cache_(size_t{1} << cache_bits) {
  if (const isa::Arch* arch = session.arch()) {
    convention_ = &arch->stack_convention();
    unwinder_ = std::make_unique<unwind::Unwinder>(*arch);
  }
}
Resolver::~Resolver() = default;

void Resolver::find_task(CachedTask& cached, const Slice& slice) const {
  cached = {sample_.pid, slice.machine_version, sample_.tid,
            session_.machine().state_at(sample_.pid, sample_.tid, ref_->moment)};
}

std::span<const Sighting> Resolver::stack(size_t max_depth) {
  Cut cut = add_recorded_frames();
  constexpr uint64_t abi_64 = 2;
  const bool can_unwind = unwinder_ && sample_.user_registers.abi == abi_64;
  if (sampler_->has_branch_call_stack()) {
    add_branch_frames();
  } else if (can_unwind && sampler_->has_stack_copies()) {
    cut = add_unwound_frames();
  } else if (can_unwind) {
    add_link_register();
  }
  if (frames_.empty() && sampler_->has_call_chains())
    frames_.push_back(sighting_of(sample_.ip, sample_.mode()));
  ++coverage_.by_cut[static_cast<size_t>(cut)];
  if (frames_.size() >= max_depth) {
    frames_.resize(max_depth);
  } else if (cut != Cut::None) {
    frames_.emplace_back(RuntimeAddress(), LayoutId(), CpuMode::User, Role::CutMark);
  }
  return frames_;
}

Cut Resolver::add_recorded_frames() {
  const perfdata::Words& chain = sample_.callchain;
  frames_.resize(chain.size());  // not cleared first, so that only new room is filled
  first_user_frame_ = SIZE_MAX;
  size_t count = 0;
  Sighting next = sighting_of({}, sample_.mode());
  for (size_t index = 0; index < chain.size(); ++index) {
    const uint64_t entry = chain[index];
    if (entry < perfdata::marker::lowest) [[likely]] {
      next.address = RuntimeAddress(entry);
      frames_[count++] = next;
      next.set_role(Role::ReturnAddress);
    } else if (entry == perfdata::marker::user_deferred) {
      break;  // the user frames never came
    } else if (const CpuMode mode = mode_after(entry); mode != CpuMode::Unknown) {
      next = sighting_of({}, mode);
      if (mode == CpuMode::User) first_user_frame_ = std::min(first_user_frame_, count);
    }
  }
  frames_.resize(count);
  first_user_frame_ = std::min(first_user_frame_, count);
  if (convention_ != nullptr && !convention_->address_widths.empty())
    for (Sighting& frame : std::span(frames_).subspan(first_user_frame_))
      frame.address = convention_->without_signature(frame.address);
  constexpr size_t usual_limit = 127;
  if (count != (sampler_->max_stack != 0 ? sampler_->max_stack : usual_limit)) return Cut::None;
  // A frame pointer that points at itself, outside all code, fills the chain too.
  const bool is_loop = count > 1 && frames_[count - 1] == frames_[count - 2] &&
                       (*this)[locate(frames_.back())].binary == nullptr;
  return is_loop ? Cut::None : Cut::ChainLimit;
}

// The branch stack holds the calls that have not returned. Of the chain's user frames only the first is
// sound.
void Resolver::add_branch_frames() {
  if (sample_.branch_count() == 0) return;
  const auto add = [&](RuntimeAddress address) {
    frames_.push_back(sighting_of(address, (*this)[locate_anywhere(address)].mode));
  };
  frames_.resize(std::min(frames_.size(), first_user_frame_ + 1));
  if (frames_.size() == first_user_frame_)
    add(sample_.mode() == CpuMode::User ? sample_.ip : sample_.branch(0).to);
  for (size_t index = 0; index < sample_.branch_count(); ++index) add(sample_.branch(index).from);
}

Cut Resolver::add_unwound_frames() {
  unwound_.clear();
  const unwind::Ending ending =
      unwinder_->unwind(snapshot_of(sample_, *sampler_), place_finder(*this), unwound_);
  if (unwound_.empty()) return Cut::None;
  frames_.resize(first_user_frame_);
  for (const RuntimeAddress address : unwound_) frames_.push_back(sighting_of(address, CpuMode::User));
  if (ending == unwind::Ending::Complete) return Cut::None;
  if (ending == unwind::Ending::NoRules) return Cut::NoRules;
  // The kernel stops at a page that is not in memory. The largest copies also shrink to fit their record.
  constexpr size_t always_fits = 60 << 10;
  return sample_.stack.size() < std::min<size_t>(sampler_->stack_copy_size, always_fits)
             ? Cut::UnreadableStack
             : Cut::StackCopy;
}

// A function that has set up no frame has its caller in the link register, and not in the chain.
void Resolver::add_link_register() {
  if (first_user_frame_ == frames_.size()) return;
  const auto second = frames_.begin() + static_cast<ptrdiff_t>(first_user_frame_) + 1;
  const std::optional<RuntimeAddress> next =
      second != frames_.end() ? std::optional(second->address) : std::nullopt;
  const std::optional<RuntimeAddress> caller = unwinder_->caller_in_link_register(
      snapshot_of(sample_, *sampler_), second[-1].address, place_finder(*this), next);
  if (caller && caller != next)
    frames_.insert(second, sighting_of(*caller, CpuMode::User, Role::ReturnAddress));
}

LocationId Resolver::locate_anywhere(RuntimeAddress address) {
  const LocationId in_process = locate(sighting_of(address, CpuMode::User));
  const bool is_high = address.value >> 63 != 0;
  if ((*this)[in_process].binary != nullptr) return in_process;
  const LocationId in_kernel = locate(sighting_of(address, CpuMode::Kernel));
  return is_high || (*this)[in_kernel].binary != nullptr ? in_kernel : in_process;
}

LocationId Resolver::locate_slowly(Sighting sighting) {
  const RuntimeAddress inside = sighting.address - (sighting.role() == Role::ReturnAddress ? 1 : 0);
  const Mapping* mapping = nullptr;
  if (sighting.mode() == CpuMode::Kernel) {
    mapping = session_.machine().kernel().find(inside, ref_->moment);
  } else if (sighting.mode() == CpuMode::User && sighting.role() != Role::CutMark &&
             task_->space != nullptr) {
    mapping = task_->space->find(inside, ref_->moment);
    if (mapping == nullptr && task_->before_exec != nullptr)
      mapping = task_->before_exec->find(inside, ref_->moment);
  }
  const LocationId id = locations_.intern(
      mapping != nullptr
          ? Location{mapping->binary, mapping->offset_of(sighting.address), sighting.mode(), sighting.role()}
          : Location{nullptr, FileOffset(sighting.address.value), sighting.mode(), sighting.role()});
  samples_by_location_.resize(locations_.size());
  return id;
}

std::string Resolver::trace_text() {
  return tracepoints() != nullptr ? tracepoints_->format(sampler_->config, sample_.raw) : "";
}

std::optional<std::string> Resolver::trace_field(std::string_view name) {
  return tracepoints() != nullptr ? tracepoints_->field(sampler_->config, name, sample_.raw) : std::nullopt;
}

perfdata::Tracepoints* Resolver::tracepoints() {
  if (!has_trace()) return nullptr;
  if (!tracepoints_) {
    const auto find_function =
        [this](RuntimeAddress address) -> std::optional<perfdata::Tracepoints::KernelFunction> {
      const Place place = find_place((*this)[locate(sighting_of(address, CpuMode::Kernel))]);
      if (place.symbol == nullptr) return std::nullopt;
      return {{std::string(place.symbol->raw_name), address - place.symbol_offset}};
    };
    tracepoints_ = std::make_unique<perfdata::Tracepoints>(header_.tracing_data, find_function);
  }
  return tracepoints_.get();
}

void Resolver::forget_coverage() {
  coverage_ = {};
  std::ranges::fill(samples_by_location_, 0);
}

Coverage Resolver::coverage() const {
  Coverage coverage = coverage_;
  coverage.has_seen_samples = task_ != nullptr;
  const symbols::Binary* last = nullptr;
  uint64_t* count = nullptr;
  for (size_t index = 0; index < locations_.size(); ++index) {
    coverage.samples += samples_by_location_[index];
    const symbols::Binary* binary = locations()[index].binary;
    if (binary == nullptr) continue;
    if (std::exchange(last, binary) != binary) count = &coverage.by_binary[binary];
    *count += samples_by_location_[index];
    if (samples_by_location_[index] > 0 && binary->identity().kind == symbols::BinaryKind::Jit)
      coverage.in_jit_code.emplace_back(locations()[index], samples_by_location_[index]);
  }
  return coverage;
}

}  // namespace perfsift::profile
