#include "advice/uses.h"

#include <algorithm>

#include "advice/regions.h"
#include "datatype/embedding.h"
#include "datatype/fields.h"

namespace perfsift::advice {
namespace {

using datatype::Access;
using datatype::CostedType;

constexpr double least_touch_chance = 0.1;

class UseFinder {
 public:
  UseFinder(const Shape& shape, const HotCode& code, uint32_t line_size, OffsetFinder& offsets)
      : shape_(shape), code_(code), line_size_(line_size), own_(code.regions().size()) {
    for (size_t index = 0; index < own_.size(); ++index) {
      for (const CodeRegion::Step& step : code.regions()[index].steps)
        if (const auto offset = offsets.offset_of(step.access); offset && !is_unawaited_key(step, *offset))
          add_access(own_[index], step.access, *offset, step.chance, step.moves_on);
      tidy(own_[index]);
    }
  }

  void add_access(std::vector<Touch>& touches, const Access& access, uint64_t offset, double chance,
                  bool moves_on) const {
    const Touch how{.chance = chance, .writes = access.how.writes, .moves_on = moves_on};
    const bool is_indexed = access.is_indexed();
    add_bytes(touches, {offset, offset + std::max<uint64_t>(access.how.size, 1)}, is_indexed, how);
    if (access.to_alternative != 0)
      add_bytes(touches, {offset + access.to_alternative, offset + access.to_alternative + access.how.size},
                is_indexed, how);
  }

  Use use_of(RegionId id) const {
    // Nothing says that the code around it is about the same object.
    constexpr double same_object = 0.5;
    const CodeRegion& region = code_[id];
    Use use{&region, region.function};
    collect(id, 1, 0, use.touches);
    tidy(use.touches);
    use.wider_touches = use.touches;
    for (const RegionId other : region.neighbours)
      collect(other, same_object * chance_of_running(code_[other].samples, region.samples), 1,
              use.wider_touches);
    tidy(use.wider_touches);
    return use;
  }

  bool touches_type(RegionId id) const { return !own_[id.index()].empty(); }

 private:
  // Whether the step compares a key at the open end of the struct, after a test such as of its hash. Only a
  // well-predicted branch waits for that, and moving the hot members next to the key makes lookups slower.
  bool is_unawaited_key(const CodeRegion::Step& step, uint64_t offset) const {
    return step.confirms && shape_.piece_at(offset) >= shape_.end_movable;
  }

  // One move may cover several members.
  void add_bytes(std::vector<Touch>& touches, Extent bytes, bool is_indexed, Touch touch) const {
    if (shape_.size_of_virtual_bases != 0 && bytes.start >= shape_.pieces.back().now.end) return;
    const size_t first = shape_.piece_at(bytes.start);
    for (touch.piece = first; touch.piece < shape_.pieces.size(); ++touch.piece) {
      const Piece& piece = shape_.pieces[touch.piece];
      if (touch.piece != first && (piece.now.start >= bytes.end || is_indexed)) break;
      const uint64_t size = std::max<uint64_t>(piece.now.size(), 1);
      touch.bytes.start = std::min(std::max(bytes.start, piece.now.start) - piece.now.start, size - 1);
      touch.bytes.end =
          std::clamp(std::max(bytes.end, piece.now.start) - piece.now.start, touch.bytes.start + 1, size);
      // A short array is taken to be read whole, and a long one somewhere that is near nothing else.
      if (piece.parts[0].bit_count != 0 || (is_indexed && piece.is_array && size <= line_size_))
        touch.bytes = {0, size};
      else if (is_indexed && piece.is_array)
        touch.bytes = {size / 2, size / 2 + 1};
      touches.push_back(touch);
    }
  }

  void collect(RegionId id, double chance, int depth, std::vector<Touch>& touches) const {
    constexpr int deepest_call = 2;
    if (chance < least_touch_chance) return;
    for (Touch touch : own_[id.index()]) {
      touch.chance *= chance;
      if (touch.chance >= least_touch_chance) touches.push_back(touch);
    }
    if (depth == deepest_call) return;
    for (const CodeRegion::Call& call : code_[id].calls)
      collect(call.callee, chance * call.chance, depth + 1, touches);
  }

  const Shape& shape_;
  const HotCode& code_;
  uint32_t line_size_;
  std::vector<std::vector<Touch>> own_;  // by region
};

}  // namespace

std::optional<uint64_t> OffsetFinder::offset_of(const Access& access) {
  if (access.is_span || access.type_size < type_.size) return std::nullopt;
  if (access.type == type_.name && access.type_size == type_.size) return access.offset;
  const auto [known, is_new] = known_.try_emplace(
      {access.type, access.type_size, access.offset, access.how.size, access.to_alternative});
  if (is_new)
    analyzer_.with_type(access.handle,
                        [&, &offset = known->second](const typeinfo::Type& outer, datatype::Fields& fields) {
                          offset = datatype::offset_inside(type_, outer, access, fields);
                        });
  return known->second;
}

void tidy(std::vector<Touch>& touches) {
  const auto place = [](const Touch& touch) {
    return std::tuple(touch.piece, touch.bytes.start, touch.bytes.end);
  };
  std::ranges::stable_sort(touches, {}, place);
  std::vector<Touch> kept;
  for (const Touch& touch : touches) {
    if (kept.empty() || place(kept.back()) != place(touch)) kept.push_back(touch);
    Touch& same = kept.back();
    same.chance = std::max(same.chance, touch.chance);
    same.writes = same.writes || (touch.writes && touch.chance >= least_touch_chance);
    same.moves_on = same.moves_on || touch.moves_on;
  }
  std::ranges::stable_sort(kept, std::greater(), &Touch::chance);
  touches = std::move(kept);
}

std::vector<Use> find_uses(const datatype::TypeCosts& costs, const CostedType& type, const Shape& shape,
                           const HotCode& code, OffsetFinder& offsets) {
  // Code that finds all its members in the cache today must not be the one to pay for a new order.
  constexpr double weight_of_other_time = 0.05;

  const UseFinder finder(shape, code, datatype::accesses_of(costs.profile()).cache_line_size(), offsets);
  std::vector<Use> uses(code.regions().size());
  for (size_t index = 0; index < uses.size(); ++index) {
    if (code.regions()[index].samples == 0) continue;
    Use& use = uses[index] = finder.use_of(RegionId(index));
    if (finder.touches_type(RegionId(index)) || !use.touches.empty())
      use.share = weight_of_other_time * profile::percent_of({use.region->samples}, {code.samples()});
  }
  std::map<const symbols::Symbol*, size_t> unread;
  for (const CostedType::Use& sampled : type.uses) {
    if (sampled.access->is_span) continue;
    const RegionId region = code.region_of(sampled.location);
    const size_t index =
        region ? region.index() : unread.try_emplace(sampled.function, uses.size()).first->second;
    if (index == uses.size()) uses.push_back({.function = sampled.function});
    Use& use = uses[index];
    for (size_t column = 0; column < sampled.costs.size(); ++column)
      use.share += profile::percent_of(sampled.costs[column].total(), costs.events()[column]->total) /
                   static_cast<double>(sampled.costs.size());
    // Only its callers may know what a sampled instruction touches.
    const bool is_known =
        region && std::ranges::any_of(use.region->steps, [&](const CodeRegion::Step& step) {
          return step.access.offset == sampled.access->offset && step.access.type == sampled.access->type;
        });
    if (is_known) continue;
    for (std::vector<Touch>* touches : {&use.touches, &use.wider_touches}) {
      finder.add_access(*touches, *sampled.access, sampled.offset, 1, true);
      tidy(*touches);
    }
  }
  std::erase_if(uses, [](const Use& use) { return use.share <= 0 || use.touches.empty(); });
  double total = 0;
  for (const Use& use : uses) total += use.share;
  for (Use& use : uses) use.share /= total;
  std::ranges::stable_sort(uses, std::greater(), &Use::share);
  return uses;
}

}  // namespace perfsift::advice
