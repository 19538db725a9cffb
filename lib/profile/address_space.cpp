#include "profile/address_space.h"

namespace perfsift::profile {
namespace {

Mapping part_of(Mapping mapping, RuntimeAddress start, RuntimeAddress end) {
  mapping.offset = mapping.offset_of(start);
  mapping.start = start;
  mapping.end = end;
  return mapping;
}

}  // namespace

AddressSpace AddressSpace::fork() const {
  AddressSpace child;
  child.live_ = live_;
  if (const LayoutId* layout = layouts_.latest()) child.start_layout(*layout);
  return child;
}

void AddressSpace::map(const Mapping& mapping, LayoutId layout, Moment oldest_needed) {
  if (mapping.end <= mapping.start) return;
  // JITs announce the same range again at each mprotect.
  if (const Mapping* known = find_live(mapping.start); known != nullptr && known->binary == mapping.binary &&
                                                       known->end >= mapping.end &&
                                                       known->offset_of(mapping.start) == mapping.offset)
    return;
  if (live_.use_count() > 1) live_ = std::make_shared<Live>(*live_);
  if (last_replacement_ <= oldest_needed) {
    replaced_.clear();
    largest_replaced_ = 0;
  }
  layouts_.set(mapping.life.from, layout, oldest_needed);
  if (mapping.binary == nullptr || mapping.binary->identity().kind != symbols::BinaryKind::Jit) {
    replace(mapping);
    return;
  }
  // Anonymous memory is where injected code lives, so it fills only the gaps between such code.
  RuntimeAddress gap = mapping.start;
  const Mapping* first = find_live(mapping.start);
  for (auto known = live_->lower_bound(first != nullptr ? first->start : mapping.start);
       known != live_->end() && known->first < mapping.end; ++known) {
    if (!known->second.is_injected) continue;
    if (gap < known->first) replace(part_of(mapping, gap, known->first));
    gap = known->second.end;
  }
  if (gap < mapping.end) replace(part_of(mapping, gap, mapping.end));
}

const Mapping* AddressSpace::find(RuntimeAddress address, Moment moment) const {
  if (const Mapping* live = find_live(address); live != nullptr && live->life.from <= moment) return live;
  for (auto old = std::reverse_iterator(replaced_.upper_bound(address));
       old != replaced_.rend() && address - old->first < largest_replaced_; ++old)
    if (address < old->second.end && old->second.life.contains(moment)) return &old->second;
  return nullptr;
}

LayoutId AddressSpace::layout_at(Moment moment, Interval& valid) const {
  const LayoutId* layout = layouts_.at(moment, valid);
  return layout != nullptr ? *layout : LayoutId();
}

const Mapping* AddressSpace::find_live(RuntimeAddress address) const {
  auto next = live_->upper_bound(address);
  if (next == live_->begin()) return nullptr;
  const Mapping& mapping = (--next)->second;
  return address < mapping.end ? &mapping : nullptr;
}

void AddressSpace::split_at(RuntimeAddress address) {
  const Mapping* whole = find_live(address);
  if (whole == nullptr || whole->start == address) return;
  live_->emplace(address, part_of(*whole, address, whole->end));
  live_->at(whole->start).end = address;
}

void AddressSpace::replace(const Mapping& mapping) {
  split_at(mapping.start);
  split_at(mapping.end);
  auto old = live_->lower_bound(mapping.start);
  for (; old != live_->end() && old->first < mapping.end; old = live_->erase(old)) {
    old->second.life.until = last_replacement_ = mapping.life.from;
    largest_replaced_ = std::max(largest_replaced_, old->second.end - old->first);
    replaced_.insert(*old);
  }
  if (mapping.binary != nullptr) live_->emplace_hint(old, mapping.start, mapping);
}

}  // namespace perfsift::profile
