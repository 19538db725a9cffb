#include "pack/sample_pass.h"

#include <algorithm>
#include <array>

#include "access/sampled_access.h"
#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "profile/resolver.h"
#include "waits/stack_clues.h"

namespace perfsift::pack {
namespace {

using profile::LocationId;

// The program counter and the stack pointer hold no data. A link register may, and a chain needs it only if
// there is no stack copy.
uint64_t registers_of_frames(const isa::StackConvention& convention, bool has_stack_copy) {
  uint64_t mask = 0;
  for (size_t number = 0; number < std::min<size_t>(convention.registers.size(), 64); ++number)
    if (const std::optional<uint32_t> own = convention.registers[number].dwarf_number;
        own && (own == convention.program_counter || own == convention.stack_pointer ||
                (own == convention.link_register && !has_stack_copy)))
      mask |= uint64_t{1} << number;
  return mask;
}

class SampleVisitor {
 public:
  SampleVisitor(const profile::Session& session, SampleDigests& digests)
      : header_(session.header()),
        arch_(session.arch()),
        resolver_(session),
        clues_(resolver_),
        digests_(digests) {}

  void visit(const profile::Slice& slice) {
    for (const perfdata::SampleRef& ref : slice.samples) {
      if (!resolver_.visit(ref, slice)) continue;
      const perfdata::Event& sampler = header_[ref.sampler];
      access::SampledAccess access = access::sampled_access(resolver_.view());
      const access::SampledAccess nearby = access::nearby_access(resolver_.view()).access;
      access.registers |= nearby.registers;
      use_data(nearby.address);
      use_addresses(access);
      note_callers();
      if (holds_process_state(sampler)) add_digest(sampler, access);
    }
  }

  const StrayCallers& strays() const { return strays_; }

  void add_places_to(UsedPlaces& places) const {
    for (const symbols::Binary* binary : data_binaries_)
      if (binary != nullptr) places.try_emplace(binary);
    for (size_t index = 0; index < is_used_.size(); ++index)
      if (const profile::Location& location = resolver_[LocationId(index)];
          is_used_[index] && location.binary != nullptr)
        places[location.binary].push_back(location);
  }

 private:
  void use(LocationId location) {
    if (location.index() >= is_used_.size()) is_used_.resize(location.index() + 1);
    is_used_[location.index()] = true;
  }

  void use_data(RuntimeAddress address) {
    if (address != RuntimeAddress()) data_binaries_.insert(resolver_.find_datum(address).location.binary);
  }

  void use_addresses(const access::SampledAccess& access) {
    const perfdata::Sample& sample = resolver_.sample();
    use(resolver_.locate_sample());
    for (const profile::FrameAddress& frame : resolver_.stack(SIZE_MAX)) use(resolver_.locate(frame));
    use_data(access.address);
    for (size_t index = 0; index < sample.branch_count(); ++index) {
      use(resolver_.locate_anywhere(sample.branch(index).from));
      use(resolver_.locate_anywhere(sample.branch(index).to));
    }
    // A tracepoint's text may name functions of the kernel and its modules.
    if (resolver_.has_trace()) resolver_.trace_text();
  }

  void note_callers() {
    const perfdata::Words& chain = resolver_.sample().callchain;
    for_each_user_caller(chain, resolver_.sample().mode() == perfdata::CpuMode::User, [&](size_t index) {
      strays_.add(chain[index], is_mapped(RuntimeAddress(chain[index])));
    });
  }

  bool is_mapped(RuntimeAddress caller) {
    using Role = profile::Location::Role;
    if (has(arch_, isa::Capability::Unwinding)) caller = arch_->unwinding->without_signature(caller);
    return std::ranges::any_of(std::array{Role::ReturnAddress, Role::Exact}, [&](Role role) {
      const LocationId found =
          resolver_.locate({caller, resolver_.task().layout, perfdata::CpuMode::User, role});
      return resolver_[found].binary != nullptr;
    });
  }

  void add_digest(const perfdata::Event& sampler, const access::SampledAccess& access) {
    digest_.frames.clear();
    digest_.end = sampler.has_stack_copies() ? resolver_.unwind(digest_.frames, SIZE_MAX)
                                             : perfdata::StackEnd::NoUnwinder;
    digest_.needed_registers = access.registers | other_needed_registers(sampler);
    digests_.add(resolver_.sample(), digest_);
  }

  uint64_t other_needed_registers(const perfdata::Event& sampler) {
    const perfdata::Sample& sample = resolver_.sample();
    const uint64_t abi =
        sample.user_registers.abi != 0 ? sample.user_registers.abi : sample.interrupt_registers.abi;
    const isa::Arch* arch = arch_ != nullptr ? arch_->for_register_abi(abi) : nullptr;
    if (!has(arch, isa::Capability::Unwinding)) return 0;
    uint64_t mask = registers_of_frames(*arch->unwinding, sampler.has_stack_copies());
    // A futex is known by the address that its system call was given. At other times that register has
    // anything.
    if (const std::optional<unsigned> argument = arch->unwinding->system_call_argument;
        argument && sample.mode() != perfdata::CpuMode::User && !sampler.is_timer() &&
        clues_.at_switch().wait == waits::Wait::Futex)
      mask |= uint64_t{1} << *argument;
    return mask;
  }

  const perfdata::Header& header_;
  const isa::Arch* arch_;
  profile::Resolver resolver_;
  waits::StackClues clues_;
  SampleDigests& digests_;
  StrayCallers strays_;
  std::vector<bool> is_used_;  // by LocationId; the unwinder also locates words that prove to be no frames
  HashSet<const symbols::Binary*> data_binaries_;
  SampleDigest digest_;
};

}  // namespace

UsedPlaces resolve_samples(profile::Session& session, SampleDigests& digests, StrayCallers& strays,
                           const profile::ProgressListener& on_progress, const Workers& workers) {
  PerWorker<SampleVisitor> visitors(workers);
  // Preloading would keep the kernel's files even for samples that lie in none of them.
  session.replay(workers, {.preloads_kernel = false, .on_progress = on_progress},
                 [&](const profile::Slice& slice, unsigned worker) {
                   visitors.get(worker, session, digests).visit(slice);
                 });
  UsedPlaces places;
  visitors.for_each([&](const SampleVisitor& visitor) {
    visitor.add_places_to(places);
    strays.add(visitor.strays());
  });
  strays.number();
  return places;
}

}  // namespace perfsift::pack
