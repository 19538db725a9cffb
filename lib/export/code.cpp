#include "export/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/escape.h"
#include "base/hash.h"
#include "base/text.h"

namespace perfsift::exports {
namespace {

using profile::CpuMode;
using profile::Location;
using symbols::BinaryKind;

// All that a function's description depends on, so that each is described once.
struct FunctionKey {
  const symbols::Binary* binary = nullptr;
  std::string_view raw_name;
  std::string_view file;
  std::optional<ElfAddress> nameless_start;
  CodeKind kind = CodeKind::User;
  bool is_cut_mark = false;

  bool operator==(const FunctionKey&) const = default;
};

size_t hash_value(const FunctionKey& key) {
  const uint64_t place =
      hash_mix(reinterpret_cast<uintptr_t>(key.binary), key.nameless_start.value_or(ElfAddress()).value);
  return hash_mix(place + key.file.size(), Hash<std::string_view>()(key.raw_name));
}

CodeKind kind_of(const Location& location) {
  if (location.mode == CpuMode::Kernel || location.mode == CpuMode::GuestKernel) return CodeKind::Kernel;
  if (location.binary == nullptr) return CodeKind::Unknown;
  return location.binary->identity().kind == BinaryKind::Jit ? CodeKind::Jit : CodeKind::User;
}

FunctionKey key_of(const profile::Frame& frame, std::string_view file, const profile::Profile& profile) {
  const Location& location = profile[frame.location];
  const profile::Place& place = profile.place(frame.location);
  FunctionKey key{.binary = location.binary,
                  .file = file,
                  .kind = kind_of(location),
                  .is_cut_mark = location.role == Location::Role::CutMark};
  if (frame.is_inlined) {
    key.raw_name = frame.source.function;
  } else if (has_name(place)) {
    key.raw_name = place.symbol->raw_name;
  } else if (place.symbol != nullptr) {
    key.nameless_start = place.symbol->start;
  }
  return key;
}

std::string label_of_nameless(const FunctionKey& key) {
  if (key.is_cut_mark) return std::string(profile::cut_mark_label);
  std::string_view binary = base_name(binary_path(Location{key.binary}));
  if (binary.starts_with('[') && binary.ends_with(']')) binary = binary.substr(1, binary.size() - 2);
  return key.nameless_start ? fmt::format("[{}+{:#x}]", binary, key.nameless_start->value)
                            : fmt::format("[{}]", binary);
}

std::vector<Function> describe(std::span<const FunctionKey> keys, profile::Naming naming,
                               const Workers& workers) {
  std::vector<profile::Speller> spellers(workers.count(), profile::Speller(naming));
  std::vector<Function> functions(keys.size());
  workers.for_each_spread(keys.size(), [&](size_t index, unsigned worker) {
    const FunctionKey& key = keys[index];
    functions[index] = {key.raw_name.empty() ? printable(label_of_nameless(key))
                                             : printable(spellers[worker].spell(key.raw_name)),
                        key.raw_name, binary_name(Location{key.binary}), key.file, key.kind};
  });
  return functions;
}

uint32_t start_line_of(const profile::Frame& frame, const profile::Profile& profile) {
  if (!frame.source.function.empty()) return frame.source.declaration.line;
  const std::vector<dwarf::SourceFrame> sources =
      source_frames(profile[frame.location], profile.place(frame.location));
  return sources.empty() ? 0 : sources.back().declaration.line;
}

// Sorts `functions` and merges those that the granularity does not tell apart. Returns where each went.
std::vector<FunctionId> sort_and_merge(std::vector<Function>& functions, Granularity granularity) {
  const auto compare = [granularity](const Function& a, const Function& b) {
    if (const auto order = a.name <=> b.name; order != 0 || granularity == Granularity::Name) return order;
    return std::tie(a.binary, a.kind, a.file) <=> std::tie(b.binary, b.kind, b.file);
  };
  std::vector<uint32_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](uint32_t a, uint32_t b) { return compare(functions[a], functions[b]) < 0; });
  std::vector<Function> merged;
  std::vector<FunctionId> ids(functions.size());
  for (const uint32_t index : order) {
    if (merged.empty() || compare(merged.back(), functions[index]) != 0)
      merged.push_back(std::move(functions[index]));
    ids[index] = FunctionId(merged.size() - 1);
  }
  functions = std::move(merged);
  return ids;
}

}  // namespace

Code::Code(const profile::Profile& profile, Granularity granularity, profile::Naming naming,
           const Workers& workers) {
  const profile::FrameTable& table = profile.frames;
  std::vector<profile::FrameId> frames;
  for (size_t index = 0; index < profile.locations.size(); ++index) {
    starts_.push_back(static_cast<uint32_t>(frames.size()));
    std::ranges::copy(table.in_stack(profile::LocationId(index)), std::back_inserter(frames));
  }
  starts_.push_back(static_cast<uint32_t>(frames.size()));

  std::vector<dwarf::SourceLine> lines(granularity == Granularity::Address ? frames.size() : 0);
  workers.for_each_spread(
      lines.size(), [&](size_t index, unsigned) { lines[index] = line_of(table[frames[index]], profile); });

  Interner<FunctionKey, FunctionId> keys;
  std::vector<FunctionId> key_ids;
  std::vector<profile::FrameId> first_frames;  // by key
  key_ids.reserve(frames.size());
  for (size_t index = 0; index < frames.size(); ++index) {
    const FunctionKey key = key_of(table[frames[index]], lines.empty() ? "" : lines[index].file, profile);
    // Neighbours are mostly in one function, whose long name then needs no hashing.
    key_ids.push_back(index > 0 && keys[key_ids.back()] == key ? key_ids.back() : keys.intern(key));
    if (key_ids.back().index() == first_frames.size()) first_frames.push_back(frames[index]);
  }
  naming.parameters = granularity == Granularity::Address;
  functions_ = describe(keys.values(), naming, workers);
  if (granularity == Granularity::Address)
    workers.for_each_spread(functions_.size(), [&](size_t index, unsigned) {
      if (!functions_[index].raw_name.empty() && !functions_[index].file.empty())
        functions_[index].start_line = start_line_of(table[first_frames[index]], profile);
    });
  const std::vector<FunctionId> ids = sort_and_merge(functions_, granularity);

  if (granularity != Granularity::Address) {
    for (size_t index = 0; index < functions_.size(); ++index) sites_.push_back({FunctionId(index)});
    for (const FunctionId key : key_ids) by_location_.emplace_back(ids[key.index()].index());
    return;
  }
  for (size_t index = 0; index < frames.size(); ++index) {
    const profile::LocationId location = table[frames[index]].location;
    by_location_.emplace_back(index);
    sites_.push_back({ids[key_ids[index].index()], location, lines[index].line,
                      static_cast<uint32_t>(index - starts_[location.index()])});
  }
}

}  // namespace perfsift::exports
