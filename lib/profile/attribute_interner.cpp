#include "profile/attribute_interner.h"

namespace perfsift::profile {

AttributeInterner::ValueId AttributeInterner::intern_address(const SampleView& view) {
  constexpr size_t cache_size = 1 << 13;
  by_address_.resize(cache_size);
  const RuntimeAddress address = attribute_.address(view);
  const uint64_t layouts = pair_of(view.task.layout, view.task.kernel_layout);
  CachedAddress& cached = by_address_[hash_mix(layouts, address.value) % cache_size];
  if (cached.address != address || cached.layouts != layouts || cached.mode != view.sample.mode() ||
      !cached.value)
    cached = {address, layouts, view.sample.mode(), locations_.intern(view.resolver.find_anywhere(address))};
  return cached.value;
}

AttributeInterner::ValueId AttributeInterner::intern_trace_text(const SampleView& view) {
  if (!view.resolver.has_trace()) return texts_.intern(attribute_.trace_text(view, attribute_.argument));
  const std::string_view raw = as_text(view.sample.raw);
  if (const ValueId* known = by_raw_bytes_.find(raw)) return *known;
  return by_raw_bytes_.add(raw, texts_.intern(attribute_.trace_text(view, attribute_.argument)));
}

AttributeValues AttributeInterner::finish(const Session& session) {
  AttributeValues values{.name = std::string(attribute_.name),
                         .numbers = std::move(numbers_).values(),
                         .texts = std::move(texts_).values(),
                         .locations = std::move(locations_).values()};
  values.locations.reserve(data_.size());
  values.numbers.reserve(data_.size());
  for (const Datum& datum : std::move(data_).values()) {
    values.locations.push_back(datum.location);
    values.numbers.push_back(datum.owner);
  }
  if (attribute_.identify == nullptr) return values;
  for (uint64_t& number : values.numbers) {
    NamedNumber named = attribute_.identify(number, session);
    number = named.number;
    values.texts.push_back(std::move(named.name));
  }
  return values;
}

}  // namespace perfsift::profile
