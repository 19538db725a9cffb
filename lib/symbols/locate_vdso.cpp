#include "base/error.h"
#include "symbols/candidates.h"
#include "symbols/locate.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

// A 64-bit kernel has other vDSOs for 32-bit processes, and perf often gives them the build id of its own.
bool suits_process(const elf::File& vdso, const BinaryIdentity& binary) {
  return (binary.machine == 0 || vdso.machine() == binary.machine) &&
         (binary.path == native_vdso_path || vdso.address_size() == 4);
}

// Null if the kernel has none of that name, or it does not suit the process.
std::unique_ptr<elf::File> from_running_kernel(const BinaryIdentity& binary, std::string_view which,
                                               const Search& search) {
  try {
    const std::string name(which);
    const std::string bytes = search.file_host().read(name, [&] {
      return which == native_vdso_path ? std::string(as_text(running_vdso())) : running_compat_vdso();
    });
    std::unique_ptr<elf::File> image = elf::File::from_memory(binary.path, {bytes.begin(), bytes.end()});
    // A pack keeps even one of another build, since the warning gives its build id.
    search.file_host().keep(name, FileRole::Binary);
    return suits_process(*image, binary) ? std::move(image) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

std::unique_ptr<elf::File> find_vdso(const BinaryIdentity& binary, const BuildId& id, Candidates& candidates,
                                     const Search& search) {
  const auto is_suitable = [&](const elf::File& vdso) { return suits_process(vdso, binary); };
  std::vector<std::string> places = search.cache_paths(id, "vdso");
  if (const std::string& symfs = search.options().symfs; !symfs.empty())
    places.push_back(symfs + "/" + binary.path);
  if (auto image = candidates.first_of(places, is_suitable)) return image;
  if (id.empty() && !search.is_running_kernel()) return nullptr;
  std::unique_ptr<elf::File> image = from_running_kernel(binary, native_vdso_path, search);
  return image && candidates.matches(*image) ? std::move(image) : nullptr;
}

}  // namespace

Located locate_vdso(const BinaryIdentity& binary, const Search& search) {
  const auto listed = [&](std::string_view path) {
    const std::vector<BuildId> ids = search.evidence().listed_build_ids(path);
    return ids.empty() ? BuildId() : ids.back();
  };
  const bool is_native = binary.path == native_vdso_path;
  const BuildId id = is_native && !binary.build_id.empty() ? binary.build_id : listed(binary.path);
  Candidates candidates(id, search);
  Located located{.image = find_vdso(binary, id, candidates, search), .build_id = id};
  // On a 32-bit kernel, the native one is the right one.
  if (const BuildId native = binary.build_id.empty() ? listed(native_vdso_path) : binary.build_id;
      !located.image && !is_native && !native.empty()) {
    Candidates others(native, search);
    located.image = find_vdso(binary, native, others, search);
  }
  if (!located.image && !is_native && search.is_running_kernel()) {
    // The id that perf lists may be that of the kernel's other vDSO.
    std::unique_ptr<elf::File> image = from_running_kernel(binary, binary.path, search);
    if (image && (id == listed(native_vdso_path) || id == binary.build_id || candidates.matches(*image))) {
      located.build_id = image->build_id();
      located.image = std::move(image);
    }
  }
  if (!located.image)
    located.problem = candidates.problem(
        fmt::format(
            "{}: {}", binary.path,
            is_native ? "not that of the running kernel" : "the vDSO of 32-bit processes is not at hand"),
        fmt::format("put a copy from the recorded kernel in a --symfs folder, named {}", binary.path));
  return located;
}

}  // namespace perfsift::symbols
