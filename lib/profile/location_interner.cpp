#include "profile/location_interner.h"

namespace perfsift::profile {

Location LocationInterner::find(FrameAddress frame, const SampleMaps& maps) const {
  using Role = Location::Role;
  if (frame.role() == Role::InBinary) {
    frame.set_role(Role::Exact);
    return {find(frame, maps).binary, {}, frame.mode(), Role::InBinary};
  }
  const RuntimeAddress inside = frame.address - (frame.role() == Role::ReturnAddress ? 1 : 0);
  const Mapping* mapping = nullptr;
  if (frame.mode() == CpuMode::Kernel) {
    mapping = machine_.kernel().find(inside, maps.moment);
  } else if (frame.mode() == CpuMode::User && frame.role() != Role::CutMark && maps.process != nullptr) {
    mapping = maps.process->find(inside, maps.moment);
    if (const auto dumped = maps.process->find_dumped(inside, maps.moment, mapping))
      return {dumped->binary, dumped->offset + (frame.address - inside), frame.mode(), frame.role()};
    if (mapping == nullptr && maps.before_exec != nullptr)
      mapping = maps.before_exec->find(inside, maps.moment);
  }
  return mapping != nullptr
             ? location_in(*mapping, frame.address, frame.mode(), frame.role(), maps.moment.time)
             : Location{nullptr, FileOffset(frame.address.value), frame.mode(), frame.role()};
}

void LocationInterner::intern_queued(std::vector<LocationId>& ids) {
  ids.resize(std::exchange(queue_size_, 0));
  for (size_t place = 0; place < ids.size(); ++place) {
    const auto& [frame, maps] = queued_[place];
    if (const Cached& cached = cache_slot(frame); cached.frame == frame) [[likely]]
      ids[place] = cached.location;
    else
      locations_.prefetch_slot(uncached_.emplace_back(place, find(frame, maps)).second);
  }
  for (const auto& [place, location] : uncached_) locations_.prefetch_value(location);
  for (const auto& [place, location] : uncached_) {
    const FrameAddress& frame = queued_[place].frame;
    ids[place] = locations_.intern(location);
    cache_slot(frame) = {frame, ids[place]};
  }
  uncached_.clear();
}

}  // namespace perfsift::profile
