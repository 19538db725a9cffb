#include "export/firefox_frames.h"

#include "elf/file.h"

namespace perfsift::exports {
namespace {

std::vector<bool> find_sampled_sites(const Stacks& stacks) {
  const std::vector<uint8_t> has_samples = stacks.sampled_calls();
  std::vector<bool> is_sampled(stacks.code().site_count());
  for (size_t index = 0; index < has_samples.size(); ++index)
    if (has_samples[index] != 0) is_sampled[stacks.calls()[index].site.index()] = true;
  return is_sampled;
}

std::optional<ElfAddress> first_address_of(const symbols::Binary* binary) {
  if (binary == nullptr || binary->identity().kind != symbols::BinaryKind::File ||
      binary->image() == nullptr || binary->image()->segments().empty())
    return std::nullopt;
  return binary->image()->segments().front().address;
}

}  // namespace

FirefoxFrames::FirefoxFrames(const Stacks& stacks) : frames_(stacks.code().site_count()) {
  const Code& code = stacks.code();
  const std::vector<bool> is_sampled = find_sampled_sites(stacks);
  // The sites of one binary follow each other.
  const symbols::Binary* binary = nullptr;
  LibraryId library;
  std::optional<ElfAddress> first_address;
  for (size_t index = 0; index < frames_.size(); ++index) {
    if (!is_sampled[index]) continue;
    const Site& site = code[SiteId(index)];
    if (const symbols::Binary* own = stacks.profile()[site.location].binary; own != binary) {
      binary = own;
      library = own != nullptr ? libraries_.intern(own) : LibraryId();
      first_address = first_address_of(own);
    }
    Frame& frame = frames_[index] = {.function = functions_.intern({site.function, library}),
                                     .line = site.line,
                                     .inline_depth = static_cast<uint16_t>(site.inline_depth),
                                     .kind = code[site.function].kind};
    if (!first_address) continue;
    const profile::Place& place = stacks.profile().place(site.location);
    if (place.address) frame.address = static_cast<int64_t>(*place.address - *first_address);
    if (place.symbol != nullptr)
      frame.symbol = symbols_.intern({{code[code.sites_of(site.location).front()].function, library},
                                      place.symbol->start - *first_address,
                                      place.symbol->size});
  }
}

}  // namespace perfsift::exports
