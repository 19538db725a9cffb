// dwz names its shared file in .gnu_debugaltlink with a build id, or in DWARF 5's .debug_sup with a checksum.

#include "dwarf/supplement.h"

#include "base/text.h"
#include "dwarf/handle.h"
#include "elf/offsets.h"

namespace perfsift::dwarf {
namespace {

struct SupplementLink {
  SupplementLink(Bytes section, size_t header_size)
      : path(elf::string_at(section, header_size)),
        identity(elf::from_offset(section, header_size + path.size() + 1)) {}

  std::string_view path;
  Bytes identity;
};

SupplementLink standard_link_of(const elf::File& file) { return {section_bytes(file, ".debug_sup"), 3}; }

}  // namespace

std::unique_ptr<elf::File> find_supplement(const elf::File& file, const DebugInfo::FileFinder& finder) {
  const SupplementLink gnu(section_bytes(file, ".gnu_debugaltlink"), 0);
  const SupplementLink standard = standard_link_of(file);
  std::string path(gnu.path.empty() ? standard.path : gnu.path);
  if (path.empty()) return nullptr;
  if (!path.starts_with('/')) path.insert(0, folder_of(file.path()));

  const BuildId id(gnu.identity);
  std::unique_ptr<elf::File> found = finder(path, id);
  if (!found) return nullptr;
  const bool matches = gnu.path.empty()
                           ? std::ranges::equal(standard.identity, standard_link_of(*found).identity)
                           : found->build_id() == id;
  return matches ? std::move(found) : nullptr;
}

}  // namespace perfsift::dwarf
