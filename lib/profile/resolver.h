#pragma once

#include <array>
#include <memory>
#include <optional>
#include <typeinfo>
#include <vector>

#include "profile/attribute.h"
#include "profile/coverage.h"
#include "profile/location_interner.h"
#include "profile/sample_filter.h"
#include "profile/session.h"

namespace perfsift::perfdata {
class Tracepoints;
}
namespace perfsift::isa {
struct StackConvention;
}
namespace perfsift::unwind {
class Unwinder;
}

namespace perfsift::profile {

class LeafCallers;

// Turns one sample after another into a thread, locations and a stack. Keep one for each thread: it
// numbers the locations in its own order.
class Resolver {
 public:
  explicit Resolver(const Session& session);
  Resolver(const Resolver&) = delete;
  ~Resolver();

  // Makes `ref`, which is of `slice`, the sample that the other methods speak of. False if it is damaged.
  [[gnu::always_inline]] bool visit(const perfdata::SampleRef& ref, const Slice& slice) {
    if (const perfdata::Event* sampler = &header_[ref.sampler]; sampler != sampler_) [[unlikely]] {
      sampler_ = sampler;
      sample_ = {};
    }
    if (!sample_.decode(ref, *sampler_, header_.byte_order)) [[unlikely]] {
      ++damaged_samples_;
      return false;
    }
    ref_ = &ref;
    choose_task(slice.machine_version);
    return true;
  }
  // The same for a sample that has nothing but `stamp`.
  void visit_thread(const perfdata::Stamp& stamp, Moment moment, size_t machine_version);
  const perfdata::Sample& sample() const { return sample_; }
  const TaskState& task() const { return *task_; }
  // What a thread of the sample's process was called at that moment.
  std::string name_now(int32_t tid) const;
  SampleView view() { return {sample_, *task_, session_, *this}; }
  bool is_task_kept_by(const SampleFilter& filter) const {
    return filter.keeps_every_task() ||
           filter.keeps_task(sample_.pid, sample_.tid, session_.machine().name_of(task_->name, sample_.tid));
  }

  [[gnu::always_inline]] FrameAddress sampled_address() const {
    return sampled_address(sample_.ip, sample_.mode());
  }
  LocationId locate_sample() { return locate(sampled_address()); }

  // The frames, innermost first and at most `max_depth`; one more marks a cut, and has the Gap for its
  // address. Empty if none were recorded.
  std::span<const FrameAddress> stack(size_t max_depth);
  // Whether the stack that stack() last gave has JIT code at an address that is yet to be reused.
  bool is_stack_dated() const { return is_stack_dated_; }
  // The part of the call chain that stack() depends on.
  Bytes chain_up_to(size_t max_depth) const {
    return max_depth < sample_.callchain.size() ? start_of_chain(max_depth) : sample_.callchain.bytes();
  }
  // Only the frames of the call chain, which need no unwinding.
  std::span<const FrameAddress> recorded_stack();
  // Replaces `frames` with those that the sample's stack copy gives, innermost first.
  perfdata::StackEnd unwind(std::vector<RuntimeAddress>& frames, size_t max_depth);
  LocationId locate(const FrameAddress& frame) { return locations_.intern(frame, maps()); }
  // The same without a number, for a user that has a cache of its own.
  Location find(FrameAddress frame) const { return locations_.find(frame, maps()); }
  // The same for the frames of many samples of one slice: see LocationInterner.
  [[gnu::always_inline]] void enqueue(FrameAddress frame) { locations_.enqueue(frame, maps()); }
  void locate_queued(std::vector<LocationId>& locations) { locations_.intern_queued(locations); }

  // What sampled_address() will be for a later sample of the slice, if the same maps apply to that one.
  std::optional<FrameAddress> address_of_later(const perfdata::SampleRef& later) const {
    const perfdata::SampleLayout& layout = header_[later.sampler].layout;
    const uint8_t* body = later.record + perfdata::record_header_size;
    if (task_ == nullptr || std::max(layout.ip, layout.tid) == perfdata::SampleLayout::absent ||
        load<int32_t>(body + layout.tid, header_.byte_order) != sample_.pid ||
        !task_->valid.contains(later.moment))
      return {};
    return sampled_address(RuntimeAddress(load<uint64_t>(body + layout.ip, header_.byte_order)),
                           perfdata::mode_of(load<uint16_t>(later.record + 4, header_.byte_order)));
  }

  // For a branch or data address, which may be the thread's or the kernel's.
  Location find_anywhere(RuntimeAddress address) const;
  LocationId locate_anywhere(RuntimeAddress address);
  Datum find_datum(RuntimeAddress address) const;
  // The event that wrote the sample; null after visit_thread().
  const perfdata::Event* sampler() const { return sampler_; }
  // What a higher layer keeps from one sample to the next. It is made from the session on first use.
  template <class State>
  State& kept() {
    for (const auto& [type, state] : kept_)
      if (*type == typeid(State)) return *static_cast<State*>(state.get());
    return *static_cast<State*>(
        kept_.emplace_back(&typeid(State), std::make_shared<State>(session_)).second.get());
  }
  bool has_trace() const {
    return sampler_ != nullptr && sampler_->type == perfdata::EventType::Tracepoint &&
           &header_[sample_.event] == sampler_;
  }
  // The fields of a tracepoint; empty for another event.
  std::string trace_text();
  // One of them, if the sample has it.
  std::optional<std::string> trace_field(std::string_view name);

  const Location& operator[](LocationId id) const { return locations()[id.index()]; }
  const std::vector<Location>& locations() const { return locations_.locations(); }
  uint64_t damaged_samples() const { return damaged_samples_; }
  void forget_damage() { damaged_samples_ = 0; }

 private:
  struct CachedTask {
    // Side by side they would be compared as one word, and the CPU stalls on a word just written in halves.
    int32_t pid = 0;
    size_t machine_version = 0;
    int32_t tid = 0;
    TaskState state;
  };

  [[gnu::always_inline]] FrameAddress sampled_address(RuntimeAddress ip, CpuMode mode) const {
    return {ip, mode == CpuMode::Kernel ? task_->kernel_layout : task_->layout_of(ip), mode};
  }
  SampleMaps maps() const { return {task_->space, task_->before_exec, ref_->moment}; }
  FrameAddress frame_address(RuntimeAddress address, CpuMode mode,
                             Location::Role role = Location::Role::Exact) const {
    return {address, mode == CpuMode::Kernel ? task_->kernel_layout : task_->layout, mode, role};
  }
  [[gnu::always_inline]] void choose_task(size_t machine_version) {
    CachedTask& cached = tasks_[static_cast<uint32_t>(sample_.tid) % tasks_.size()];
    if (cached.machine_version != machine_version || cached.tid != sample_.tid || cached.pid != sample_.pid ||
        !cached.state.valid.contains(ref_->moment)) [[unlikely]]
      find_task(cached, machine_version);
    task_ = &cached.state;
  }
  void find_task(CachedTask& cached, size_t machine_version) const;
  perfdata::Tracepoints* tracepoints();          // null unless the sample is of one
  unwind::Unwinder* unwinder_of_sample() const;  // null if its registers are of no use
  bool can_unwind() const;
  bool needs_repair() const;
  Bytes start_of_chain(size_t frames) const;
  Gap add_recorded_frames(size_t max_depth);
  bool is_cut_at_limit();
  bool give_lasting_layouts();
  bool repair_chains();
  bool repair_chain(size_t start, size_t end);
  void add_branch_frames();
  Gap add_unwound_frames(size_t max_depth);
  void add_link_register();
  void add_skipped_caller();

  const Session& session_;
  const perfdata::Header& header_;
  const isa::StackConvention* convention_ = nullptr;
  const perfdata::Event* sampler_ = nullptr;
  perfdata::Sample sample_;
  const perfdata::SampleRef* ref_ = nullptr;
  perfdata::SampleRef made_up_ref_;
  const TaskState* task_ = nullptr;
  std::array<CachedTask, 64> tasks_;

  LocationInterner locations_;
  uint64_t damaged_samples_ = 0;

  std::vector<FrameAddress> frames_;
  size_t first_user_frame_ = 0;
  bool is_stack_dated_ = false;
  std::vector<RuntimeAddress> unwound_;
  std::unique_ptr<unwind::Unwinder> unwinder_;
  std::unique_ptr<unwind::Unwinder> compat_unwinder_;  // for 32-bit processes of a 64-bit kernel
  std::unique_ptr<LeafCallers> leaf_callers_;          // only where calls push their return addresses
  std::unique_ptr<perfdata::Tracepoints> tracepoints_;
  std::vector<std::pair<const std::type_info*, std::shared_ptr<void>>> kept_;
};

}  // namespace perfsift::profile
