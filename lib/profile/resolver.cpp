#include "profile/resolver.h"

#include <algorithm>

#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "perfdata/tracepoints.h"
#include "profile/chain_limit.h"
#include "profile/leaf_callers.h"

#include "symbols/kernel_variables.h"
#include "unwind/unwinder.h"

namespace perfsift::profile {
namespace {

using perfdata::StackEnd;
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

auto place_finder(Resolver& resolver, CpuMode mode = CpuMode::User) {
  const LayoutId layout = mode == CpuMode::Kernel ? resolver.task().kernel_layout : resolver.task().layout;
  return [&resolver, layout, mode](RuntimeAddress address) {
    const Location& location = resolver[resolver.locate({address, layout, mode})];
    return unwind::CodePlace{location.binary, location.offset};
  };
}

FrameAddress cut_mark(Gap gap) {
  return {RuntimeAddress(static_cast<uint64_t>(gap)), LayoutId(), CpuMode::User, Role::CutMark};
}

}  // namespace

Resolver::Resolver(const Session& session)
    : session_(session), header_(session.header()), locations_(session.machine()) {
  if (const isa::Arch* arch = session.arch(); has(arch, isa::Capability::Unwinding)) {
    convention_ = arch->unwinding;
    unwinder_ = std::make_unique<unwind::Unwinder>(*arch);
    if (has(arch->compat, isa::Capability::Unwinding))
      compat_unwinder_ = std::make_unique<unwind::Unwinder>(*arch->compat);
    if (!convention_->link_register && std::ranges::any_of(header_.events, &perfdata::Event::has_call_chains))
      leaf_callers_ = std::make_unique<LeafCallers>(*this, session.call_sites());
  }
}
Resolver::~Resolver() = default;

void Resolver::visit_thread(const perfdata::Stamp& stamp, Moment moment, size_t machine_version) {
  sampler_ = nullptr;
  sample_ = {stamp};
  sample_.event = perfdata::EventId(0);
  made_up_ref_.moment = moment;
  ref_ = &made_up_ref_;
  choose_task(machine_version);
}

void Resolver::find_task(CachedTask& cached, size_t machine_version) const {
  cached = {sample_.pid, machine_version, sample_.tid,
            session_.machine().state_at(sample_.pid, sample_.tid, ref_->moment)};
}

std::string Resolver::name_now(int32_t tid) const {
  return session_.machine().name_of(session_.machine().state_at(sample_.pid, tid, ref_->moment).name, tid);
}

unwind::Unwinder* Resolver::unwinder_of_sample() const {
  const isa::Arch* arch = unwinder_ ? session_.arch()->for_register_abi(sample_.user_registers.abi) : nullptr;
  return arch == nullptr ? nullptr : arch == session_.arch() ? unwinder_.get() : compat_unwinder_.get();
}

bool Resolver::can_unwind() const {
  // A pack may be from a version that could not.
  return unwinder_of_sample() != nullptr &&
         (!sample_.unwound || sample_.unwound->end != StackEnd::NoUnwinder);
}

std::span<const FrameAddress> Resolver::stack(size_t max_depth) {
  Gap cut = add_recorded_frames(max_depth);
  bool may_skip_caller = false;
  if (sampler_->has_branch_call_stack()) {
    add_branch_frames();
  } else if (sampler_->has_stack_copies()) {
    if (can_unwind())
      cut = add_unwound_frames(max_depth);
    else if (sample_.user_registers.abi != 0 && frames_.size() <= first_user_frame_ + 1)
      cut = Gap::NoUnwinder;
  } else if (leaf_callers_) {
    may_skip_caller = true;
  } else if (can_unwind() && convention_->recorded_chain == isa::RecordedChain::Frames) {
    add_link_register();
  }
  if (frames_.empty() && sampler_->has_call_chains())
    frames_.push_back(frame_address(sample_.ip, sample_.mode()));

  is_stack_dated_ = task_->layout != task_->lasting_layout && !give_lasting_layouts();
  if (may_skip_caller) add_skipped_caller();

  if (frames_.size() >= max_depth) {
    frames_.resize(max_depth);
  } else if (cut != Gap::None) {
    frames_.push_back(cut_mark(cut));
  }
  return frames_;
}

// Gives the lasting layout to each user frame whose JIT code will not be replaced. True if all got it.
bool Resolver::give_lasting_layouts() {
  const TaskState& task = *task_;
  bool all_last = true;
  for (FrameAddress& frame : std::span(frames_)) {
    if (frame.mode() != CpuMode::User) continue;
    const LayoutId layout = task.layout_of(frame.address);
    frame.set_layout(layout);
    all_last &= layout == task.lasting_layout;
  }
  return all_last;
}

std::span<const FrameAddress> Resolver::recorded_stack() {
  add_recorded_frames(SIZE_MAX);
  return frames_;
}

bool Resolver::needs_repair() const {
  return convention_ != nullptr && convention_->recorded_chain != isa::RecordedChain::Frames;
}

Bytes Resolver::start_of_chain(size_t frames) const {
  const perfdata::Words chain = sample_.callchain;
  if (needs_repair()) return chain.bytes();
  size_t end = 0;
  for (; end < chain.size() && frames > 0; ++end) frames -= chain[end] < perfdata::marker::lowest ? 1 : 0;
  return chain.bytes().first(8 * end);
}

Gap Resolver::add_recorded_frames(size_t max_depth) {
  const perfdata::Words chain = sample_.callchain;
  if (needs_repair()) max_depth = SIZE_MAX;  // it may drop frames
  // Not cleared first, so that only new room is filled. Mostly, all but the first entry are frames.
  const size_t markers = chain.size() > 0 && chain[0] >= perfdata::marker::lowest ? 1 : 0;
  if (const size_t most = std::min(chain.size() - markers, max_depth); frames_.size() < most)
    frames_.resize(most);
  FrameAddress* const frames = frames_.data();
  first_user_frame_ = SIZE_MAX;
  size_t count = 0;
  FrameAddress next = frame_address({}, sample_.mode());
  for (size_t index = 0; index < chain.size() && count < max_depth; ++index) {
    const uint64_t entry = chain[index];
    if (entry < perfdata::marker::lowest) [[likely]] {
      next.address = RuntimeAddress(entry);
      frames[count++] = next;
      next.set_role(Role::ReturnAddress);
    } else if (entry == perfdata::marker::user_deferred) {
      break;  // the user frames never came
    } else if (const CpuMode mode = mode_after(entry); mode != CpuMode::Unknown) {
      next = frame_address({}, mode);
      if (mode == CpuMode::User) first_user_frame_ = std::min(first_user_frame_, count);
    }
  }
  frames_.erase(frames_.begin() + static_cast<ptrdiff_t>(count), frames_.end());
  first_user_frame_ = std::min(first_user_frame_, count);
  if (convention_ != nullptr && !convention_->address_widths.empty())
    for (FrameAddress& frame : std::span(frames_).subspan(first_user_frame_))
      frame.address = convention_->without_signature(frame.address);
  const bool may_be_cut =
      sampler_->max_stack != 0 ? count == sampler_->max_stack : count >= usual_chain_limit;
  const Gap cut = may_be_cut && is_cut_at_limit() ? Gap::ChainLimit : Gap::None;
  return needs_repair() && !repair_chains() ? Gap::LostCallers : cut;
}

// The kernel starts anew at the process's frames, and at each interrupt or signal. False if the last part
// turns out to be cut.
bool Resolver::repair_chains() {
  bool is_whole = true;
  for (size_t end = frames_.size(), start = end; start-- > 0;) {
    if (frames_[start].role() != Role::Exact) continue;
    const size_t size_before = frames_.size();
    const bool is_last = end == size_before;
    if (!repair_chain(start, std::exchange(end, start)) && is_last) is_whole = false;
    if (start < first_user_frame_) first_user_frame_ += frames_.size() - size_before;
  }
  return is_whole;
}

bool Resolver::repair_chain(size_t start, size_t end) {
  const auto at = [&](size_t index) { return frames_.begin() + static_cast<ptrdiff_t>(index); };
  const CpuMode mode = frames_[start].mode();
  if (end - start > 2 && frames_[end - 1].address == RuntimeAddress()) frames_.erase(at(--end));
  std::array<RuntimeAddress, unwind::repaired_entries> first;
  const size_t count = std::min(end - start, first.size());
  if (count < 2 || (mode != CpuMode::User && mode != CpuMode::Kernel)) return true;
  std::transform(at(start), at(start + count), first.begin(),
                 [](const FrameAddress& frame) { return frame.address; });
  const unwind::RepairedChain repaired =
      unwinder_->repair(std::span(first).first(count), place_finder(*this, mode));

  std::array<FrameAddress, unwind::repaired_entries> callers;
  for (size_t index = 0; index < repaired.size; ++index) {
    using Kind = unwind::RepairedChain::Kind;
    const auto [address, kind] = repaired.callers[index];
    callers[index] = kind == Kind::Lost ? cut_mark(Gap::LostCallers)
                                        : frame_address(address, mode,
                                                        kind == Kind::ReturnAddress ? Role::ReturnAddress
                                                                                    : Role::InFunction);
  }
  frames_.insert(frames_.erase(at(start + 1), at(repaired.is_cut ? end : start + count)), callers.begin(),
                 callers.begin() + static_cast<ptrdiff_t>(repaired.size));
  return !repaired.is_cut;
}

bool Resolver::is_cut_at_limit() {
  const size_t count = frames_.size();
  const Location outermost = (*this)[locate(frames_.back())];
  // A frame pointer that points at itself, outside all code, fills the chain too.
  if (count > 1 && frames_[count - 1] == frames_[count - 2] && outermost.binary == nullptr) return false;
  // Beyond a thread's first function, a frame pointer may lead to a frame or two of nonsense.
  constexpr size_t outer_frames = 3;
  for (const FrameAddress frame : std::span(frames_).last(std::min(count, outer_frames)))
    if (may_be_root((*this)[locate(frame)])) return false;
  return sampler_->max_stack != 0 || count == session_.chain_limit().value_or(count);
}

// The branch stack holds the calls that have not returned. Of the chain's user frames only the first is
// sound.
void Resolver::add_branch_frames() {
  if (sample_.branch_count() == 0) return;
  const auto add = [&](RuntimeAddress address) {
    frames_.push_back(frame_address(address, (*this)[locate_anywhere(address)].mode));
  };
  frames_.resize(std::min(frames_.size(), first_user_frame_ + 1));
  if (frames_.size() == first_user_frame_)
    add(sample_.mode() == CpuMode::User ? sample_.ip : sample_.branch(0).to);
  for (size_t index = 0; index < sample_.branch_count(); ++index) add(sample_.branch(index).from);
}

StackEnd Resolver::unwind(std::vector<RuntimeAddress>& frames, size_t max_depth) {
  frames.clear();
  if (!can_unwind()) return StackEnd::NoUnwinder;
  if (sample_.unwound) {
    const perfdata::Words& stored = sample_.unwound->frames;
    for (size_t index = 0; index < std::min(stored.size(), max_depth); ++index)
      frames.emplace_back(stored[index]);
    return sample_.unwound->end;
  }
  const unwind::Ending ending =
      unwinder_of_sample()->unwind(snapshot_of(sample_, *sampler_), place_finder(*this), frames, max_depth);
  if (ending == unwind::Ending::Complete) return StackEnd::Complete;
  if (ending == unwind::Ending::NoRules) return StackEnd::NoRules;
  if (ending == unwind::Ending::OtherStack) return StackEnd::OtherStack;
  // The kernel stops at a page that is not in memory. The largest copies also shrink to fit their record.
  constexpr size_t always_fits = 60 << 10;
  return sample_.stack.size() < std::min<size_t>(sampler_->stack_copy_size, always_fits)
             ? StackEnd::UnreadableStack
             : StackEnd::CopyTooShort;
}

Gap Resolver::add_unwound_frames(size_t max_depth) {
  const StackEnd end = unwind(unwound_, max_depth);
  if (unwound_.empty()) return Gap::None;
  frames_.resize(first_user_frame_);
  for (const RuntimeAddress address : unwound_) frames_.push_back(frame_address(address, CpuMode::User));
  switch (end) {
    case StackEnd::NoRules: return Gap::NoRules;
    case StackEnd::UnreadableStack: return Gap::UnreadableStack;
    case StackEnd::CopyTooShort: return Gap::StackCopy;
    case StackEnd::OtherStack: return Gap::OtherStack;
    default: return Gap::None;
  }
}

// A function that has set up no frame has its caller in the link register, and not in the chain.
void Resolver::add_link_register() {
  if (first_user_frame_ == frames_.size()) return;
  const auto second = frames_.begin() + static_cast<ptrdiff_t>(first_user_frame_) + 1;
  const std::optional<RuntimeAddress> next =
      second != frames_.end() ? std::optional(second->address) : std::nullopt;
  const std::optional<RuntimeAddress> caller = unwinder_of_sample()->caller_in_link_register(
      snapshot_of(sample_, *sampler_), second[-1].address, place_finder(*this), next);
  if (caller && caller != next)
    frames_.insert(second, frame_address(*caller, CpuMode::User, Role::ReturnAddress));
}

// Without a link register, only the code can say who called such a function.
void Resolver::add_skipped_caller() {
  if (frames_.size() < first_user_frame_ + 2) return;
  const auto second = frames_.begin() + static_cast<ptrdiff_t>(first_user_frame_) + 1;
  if (const FrameAddress* caller = leaf_callers_->between(second[-1], *second))
    frames_.insert(second, *caller);
}

Location Resolver::find_anywhere(RuntimeAddress address) const {
  const Location in_process = find(frame_address(address, CpuMode::User));
  if (in_process.binary != nullptr && in_process.binary->identity().kind != symbols::BinaryKind::File)
    return in_process;
  const Location in_kernel =
      in_process.binary == nullptr ? find(frame_address(address, CpuMode::Kernel)) : Location();
  if (in_kernel.binary != nullptr) return in_kernel;
  // If a file starts with its code, the map of that code spans the data too, but not at its offsets.
  if (task_->space != nullptr)
    if (const std::optional<Mapping> data = task_->space->find_unrecorded_data(address, ref_->moment))
      return {data->binary, data->offset, CpuMode::User};
  if (in_process.binary != nullptr) return in_process;
  // The kernel's map ends before its zeroed variables.
  if (const symbols::Binary* kernel = session_.machine().kernel_image())
    if (const std::optional<FileOffset> offset = symbols::find_kernel_variable(*kernel, address))
      return {kernel, *offset, CpuMode::Kernel};
  return address.value >> 63 != 0 ? in_kernel : in_process;  // no process has the upper half
}

Datum Resolver::find_datum(RuntimeAddress address) const {
  const Mapping* mapping = task_->space != nullptr ? task_->space->find(address, ref_->moment) : nullptr;
  if (mapping != nullptr && mapping->shared.object != 0)
    return {{mapping->binary, FileOffset(address - mapping->shared.origin), CpuMode::User},
            mapping->shared.object};
  const Location location = find_anywhere(address);
  return {location, location.mode == CpuMode::Kernel ? kernel_owner : process_owner(sample_.pid)};
}

LocationId Resolver::locate_anywhere(RuntimeAddress address) {
  const LocationId in_process = locate(frame_address(address, CpuMode::User));
  return (*this)[in_process].binary != nullptr ? in_process : locations_.intern(find_anywhere(address));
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
      const Place place = find_place((*this)[locate(frame_address(address, CpuMode::Kernel))]);
      if (place.symbol == nullptr) return std::nullopt;
      return {{std::string(place.symbol->raw_name), address - place.symbol_offset}};
    };
    tracepoints_ = std::make_unique<perfdata::Tracepoints>(header_.tracing_data, find_function);
  }
  return tracepoints_.get();
}

}  // namespace perfsift::profile
