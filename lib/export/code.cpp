#include "export/code.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/escape.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/homonyms.h"

namespace perfsift::exports {
namespace {

using profile::CpuMode;
using profile::Location;

// All that a function's description depends on, so that each is described once.
struct FunctionKey {
  profile::FunctionUse function;  // without a name, its start may be known all the same
  std::string_view file;
  CodeKind kind = CodeKind::User;
  std::string_view mark;

  bool operator==(const FunctionKey&) const = default;
};

size_t hash_value(const FunctionKey& key) { return hash_mix(key.file.size(), hash_value(key.function)); }

CodeKind kind_of(const Location& location) {
  if (location.mode == CpuMode::Kernel || location.mode == CpuMode::GuestKernel) return CodeKind::Kernel;
  if (location.binary == nullptr) return CodeKind::Unknown;
  return profile::is_jit_code(location) ? CodeKind::Jit : CodeKind::User;
}

FunctionKey key_of(const profile::Frame& frame, std::string_view file, const profile::Profile& profile) {
  const Location& location = profile[frame.location];
  const profile::Place& place = profile.place(frame.location);
  FunctionKey key{.function = frame.function(location, place),
                  .file = file,
                  .kind = kind_of(location),
                  .mark = mark_label(location)};
  if (!frame.is_inlined && !has_name(place)) key.function.raw_name = {};
  return key;
}

std::string label_of_nameless(const FunctionKey& key) {
  if (!key.mark.empty()) return std::string(key.mark);
  std::string_view binary = base_name(binary_path(Location{key.function.binary}));
  if (binary.starts_with('[') && binary.ends_with(']')) binary = binary.substr(1, binary.size() - 2);
  return key.function.start ? fmt::format("[{}+{:#x}]", binary, key.function.start->value)
                            : fmt::format("[{}]", binary);
}

Function describe(const FunctionKey& key, profile::Speller& speller) {
  const profile::FunctionUse& function = key.function;
  return {printable(function.raw_name.empty() ? label_of_nameless(key) : speller.function(function)),
          function.raw_name, binary_name(Location{function.binary}), key.file, key.kind};
}

std::vector<Function> describe(std::span<const FunctionKey> keys, const profile::Naming& naming,
                               const Workers& workers) {
  PerWorker<profile::Speller> spellers(workers);
  std::vector<Function> functions(keys.size());
  workers.for_each_spread(keys.size(), [&](size_t index, unsigned worker) {
    functions[index] = describe(keys[index], spellers.get(worker, naming));
  });

  // Only the few that came out alike need a closer look.
  const std::vector<std::vector<uint32_t>> alike = profile::groups_of_equals(
      keys.size(), [&](size_t index) { return Hash<std::string_view>()(functions[index].name); }, workers);
  profile::ShownCode shown{.reads_debug_info = true};
  for (const std::vector<uint32_t>& group : alike)
    for (const uint32_t index : group) shown.add_function(keys[index].function, naming);
  const profile::Naming closer = told_apart(naming, shown, workers);
  spellers = PerWorker<profile::Speller>(workers);
  workers.for_each_spread(alike.size(), [&](size_t group, unsigned worker) {
    for (const uint32_t index : alike[group])
      functions[index].name = describe(keys[index], spellers.get(worker, closer)).name;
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
  frames.reserve(table.size());
  starts_.reserve(profile.locations.size() + 1);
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

  by_location_.reserve(frames.size());
  if (granularity != Granularity::Address) {
    for (size_t index = 0; index < functions_.size(); ++index) sites_.push_back({FunctionId(index)});
    for (const FunctionId key : key_ids) by_location_.emplace_back(ids[key.index()].index());
    return;
  }
  sites_.reserve(frames.size());
  for (size_t index = 0; index < frames.size(); ++index) {
    const profile::LocationId location = table[frames[index]].location;
    by_location_.emplace_back(index);
    sites_.push_back({ids[key_ids[index].index()], location, lines[index].line,
                      static_cast<uint32_t>(index - starts_[location.index()])});
  }
}

}  // namespace perfsift::exports
