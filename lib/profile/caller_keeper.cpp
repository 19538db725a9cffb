#include "profile/caller_keeper.h"

#include "elf/file.h"

namespace perfsift::profile {
namespace {

// Binary::debug_info() would make this thread wait for sections to be inflated.
bool may_have_types(const symbols::Binary& binary) {
  return binary.debug_file() != nullptr || binary.image()->find_section(".debug_info") != nullptr;
}

}  // namespace

bool is_programs_own_work(const Location& location) {
  constexpr uint64_t largest_helper = 512;
  const symbols::Binary& binary = *location.binary;
  if (!binary.is_program() || binary.image() == nullptr ||
      binary.image()->find_section(".interp") == nullptr || !may_have_types(binary))
    return false;
  const symbols::Symbol* function = find_place(location).symbol;
  return function != nullptr && function->size > largest_helper;
}

CallerKeeper::Wanted CallerKeeper::callers_wanted(const Location& location) {
  const symbols::Binary* binary = location.binary;
  if (binary == nullptr || is_jit_code(location)) return Wanted::None;
  if (binary->identity().kind != symbols::BinaryKind::File) return Wanted::All;
  if (binary->image() == nullptr || is_programs_own_work(location)) return Wanted::None;
  return may_have_types(*binary) ? Wanted::All : Wanted::InOtherBinaries;
}

bool CallerKeeper::is_wanted_at(LocationId sampled, const Resolver& resolver) {
  if (sampled.index() >= wanted_.size()) wanted_.resize(2 * size_t{sampled.index()} + 1);
  Wanted& wanted = wanted_[sampled.index()];
  if (wanted == Wanted::NotAsked) wanted = callers_wanted(resolver[sampled]);
  return wanted != Wanted::None;
}

std::span<const FrameAddress> CallerKeeper::frames_of(LocationId sampled, Resolver& resolver) const {
  const std::span<const FrameAddress> frames = resolver.stack(depth);
  if (frames.size() < depth) return {};
  if (wanted_[sampled.index()] == Wanted::InOtherBinaries) {
    const Location& location = resolver[sampled];
    const symbols::CodeMap& code = location.binary->identity().code_map;
    if (location.offset + (frames[1].address - frames[0].address) - code.offset < code.size) return {};
  }
  return frames;
}

}  // namespace perfsift::profile
