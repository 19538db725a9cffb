#include "symbols/debug_files.h"

#include <elf.h>
#include <libdeflate.h>

#include "base/error.h"
#include "base/text.h"
#include "dwarf/debug_info.h"
#include "symbols/candidates.h"
#include "symbols/recorded_path.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

struct DebugLink {
  std::string name;
  uint32_t checksum;
};

// .gnu_debuglink holds a file name, padding to 4 bytes, and the CRC-32 of that file.
std::optional<DebugLink> read_debug_link(const elf::File& image) {
  const elf::Section* section = image.find_section(".gnu_debuglink");
  if (!section) return std::nullopt;
  const std::string_view name = before_nul(section->stored);
  const size_t checksum_offset = (name.size() + 4) / 4 * 4;
  if (name.empty() || checksum_offset + 4 > section->stored.size()) return std::nullopt;
  return DebugLink{std::string(name), load<uint32_t>(&section->stored[checksum_offset], image.byte_order())};
}

// Each of `paths` under --symfs, then under the root that the image was found in, then as it is.
std::vector<std::string> under_each_root(const std::vector<std::string>& paths, const Search& search,
                                         std::string_view image_root = {}) {
  std::vector<std::string> places;
  for (const std::string_view root : {std::string_view(search.options().symfs), image_root})
    for (const std::string& path : paths)
      if (!root.empty() && path.starts_with('/')) places.push_back(std::string(root) + path);
  places.insert(places.end(), paths.begin(), paths.end());
  return places;
}

std::vector<std::string> packaged_debug_paths(const BuildId& id, const std::string& path) {
  if (id.empty()) return {};
  return {system_debug_path(id), "/usr/lib/debug" + path + ".debug", "/usr/lib/debug" + path};
}

}  // namespace

std::unique_ptr<elf::File> find_debug_file(const elf::File& image, const BinaryIdentity& binary,
                                           const Search& search) {
  const BuildId id = image.build_id();
  const std::optional<DebugLink> link = read_debug_link(image);
  const bool has_symtab = image.find_section_of_type(SHT_SYMTAB);
  if ((id.empty() && !link) || (has_symtab && dwarf::has_dwarf(image))) return nullptr;

  std::string recorded = without_deleted_mark(binary.path);
  const std::string root =
      image.path().ends_with(recorded) ? image.path().substr(0, image.path().size() - recorded.size()) : "";
  if (binary.kind == BinaryKind::Module && recorded.find(".ko.") != std::string::npos)
    recorded.resize(recorded.rfind('.'));

  std::vector<std::string> paths = packaged_debug_paths(id, recorded);
  if (link) {
    const std::string folder = folder_of(recorded);
    paths.insert(paths.end(), {folder + link->name, folder + ".debug/" + link->name,
                               "/usr/lib/debug" + folder + link->name});
  }
  std::vector<std::string> places = under_each_root(paths, search, root);
  if (link) places.push_back(folder_of(image.path()) + link->name);
  std::ranges::move(search.cache_paths(id, "debug"), std::back_inserter(places));
  // The file at the recorded path may have been stripped since perf cached it.
  std::ranges::move(search.cache_paths(id, "elf"), std::back_inserter(places));

  return Candidates(id, search, FileRole::DebugFile).first_of(places, [&](const elf::File& file) {
    // A debug link may lead back to the stripped file or a copy of it.
    if (!dwarf::has_dwarf(file) && (has_symtab || !file.find_section_of_type(SHT_SYMTAB))) return false;
    const auto checksum = [&] {
      return std::to_string(libdeflate_crc32(0, file.bytes().data(), file.bytes().size()));
    };
    return !id.empty() ||
           search.file_host().ask(topic::checksum, file.path(), checksum) == std::to_string(link->checksum);
  });
}

std::unique_ptr<elf::File> find_debug_file(const BuildId& id, const BinaryIdentity& binary,
                                           const Search& search) {
  const std::string recorded = without_deleted_mark(binary.path);
  const std::string name(base_name(recorded));
  std::vector<std::string> paths = packaged_debug_paths(id, recorded);
  paths.insert(paths.end(),
               {recorded, recorded + ".debug", folder_of(recorded) + ".debug/" + name + ".debug"});
  std::vector<std::string> places = under_each_root(paths, search);
  if (const std::string& symfs = search.options().symfs; !symfs.empty())
    places.insert(places.end(), {symfs + "/" + name, symfs + "/" + name + ".debug"});
  for (const std::string_view entry : {"debug", "elf"})
    std::ranges::move(search.cache_paths(id, entry), std::back_inserter(places));
  std::unique_ptr<elf::File> file =
      Candidates(id, search, FileRole::DebugFile).first_of(places, [](const elf::File& one) {
        return one.find_section_of_type(SHT_SYMTAB) != nullptr;
      });
  return file ? std::move(file) : fetch_debug_file(id, name, search);
}

std::unique_ptr<elf::File> fetch_debug_file(const BuildId& id, std::string_view name, const Search& search) {
  const std::optional<std::string> path =
      search.debuginfod().fetch(Debuginfod::Artifact::DebugInfo, id, name);
  return path ? Candidates(id, search, FileRole::DebugFile).open(*path) : nullptr;
}

std::unique_ptr<elf::File> find_dwarf_supplement(const std::string& path, const BuildId& id,
                                                 const Search& search) {
  std::vector<std::string> paths = {path};
  if (!id.empty()) paths.push_back(system_debug_path(id));
  std::unique_ptr<elf::File> file =
      Candidates(id, search, FileRole::DebugFile)
          .first_of(under_each_root(paths, search), [](const elf::File&) { return true; });
  return file ? std::move(file) : fetch_debug_file(id, path, search);
}

}  // namespace perfsift::symbols
