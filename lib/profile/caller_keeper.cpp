#include "profile/caller_keeper.h"

#include "elf/file.h"

namespace perfsift::profile {

// Binary::debug_info() would make this thread wait for sections to be inflated.
bool CallerKeeper::may_have_types(const symbols::Binary& binary) {
  const auto [known, is_new] = may_have_types_.try_emplace(&binary);
  if (is_new)
    known->second = binary.image() != nullptr && (binary.debug_file() != nullptr ||
                                                  binary.image()->find_section(".debug_info") != nullptr);
  return known->second;
}

StackId CallerKeeper::intern(Resolver& resolver, LocationId sampled, StackInterner& stacks) {
  const Location location = resolver[sampled];
  if (location.binary == nullptr || location.binary->identity().kind == symbols::BinaryKind::Jit) return {};
  const std::span<const FrameAddress> frames = resolver.stack(2);
  if (frames.size() < 2) return {};
  if (const symbols::BinaryIdentity& identity = location.binary->identity();
      identity.kind == symbols::BinaryKind::File) {
    const FileOffset caller = location.offset + (frames[1].address - frames[0].address);
    if (caller - identity.code_map.offset < identity.code_map.size && !may_have_types(*location.binary))
      return {};
  }
  return stacks.intern(resolver, frames);
}

}  // namespace perfsift::profile
