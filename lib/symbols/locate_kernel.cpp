#include <elf.h>

#include "base/error.h"
#include "base/text.h"
#include "elf/symbols.h"
#include "symbols/candidates.h"
#include "symbols/locate.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

constexpr std::string_view kernel_advice =
    "give its vmlinux with -k, or a copy of its /proc/kallsyms with --kallsyms";

std::optional<ElfAddress> address_of_global(const elf::File& file, std::string_view name) {
  const elf::SymbolTable table(file, file.find_section_of_type(SHT_SYMTAB));
  for (size_t index = table.first_global(); index < table.size(); ++index)
    if (table.without_name(index).size == 0 && table[index].name == name) return table[index].address;
  return std::nullopt;
}

std::vector<std::string> vmlinux_places(const Search& search) {
  const BuildId id = search.kernel_build_id();
  const std::string& release = search.host().os_release;
  std::vector<std::string> paths;
  if (!id.empty()) paths = {system_debug_path(id), "/vmlinux", "/boot/vmlinux"};
  if (!release.empty())
    paths.insert(paths.end(), {"/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
                               "/usr/lib/debug/boot/vmlinux-" + release + ".debug",
                               "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
                               "/lib/modules/" + release + "/build/vmlinux"});

  std::vector<std::string> places = search.cache_paths(id, "elf");
  const std::string& symfs = search.options().symfs;
  if (!symfs.empty())
    for (const std::string& path : paths) places.push_back(symfs + path);
  if (symfs.empty() || !id.empty()) places.insert(places.end(), paths.begin(), paths.end());
  if (!id.empty()) places.emplace_back("vmlinux");
  return places;
}

// The kernel of one recording. Its ELF addresses are those of its vmlinux, or else the recorded ones.
class KernelLocator {
 public:
  KernelLocator(const BinaryIdentity& binary, const Search& search)
      : binary_(binary), search_(search), located_{.origin = ElfAddress(binary.load_address.value)} {}

  Located locate() && {
    if (search_.given_vmlinux())
      use_given_vmlinux();
    else if (is_anchored())
      use_first_vmlinux(vmlinux_places(search_));

    if (search_.given_kallsyms()) {
      use_kallsyms(search_.given_kallsyms());
      if (located_.names) located_.problem.reset();
    }
    if (search_.given_kallsyms() || search_.given_vmlinux() || located_.image) return std::move(located_);

    if (!is_anchored())
      return fail_as(
          Problem::Kind::Missing,
          "the recording does not say where the kernel was loaded; give a copy of /proc/kallsyms "
          "from the same boot with --kallsyms, or record with the sysctl kernel.kptr_restrict at 0");
    // A cached copy is several times faster to read than the kernel's own list.
    if (!use_kallsyms(search_.cached_kallsyms()) && !use_kallsyms(search_.running_kallsyms()))
      if (const auto path = search_.debuginfod().fetch(Debuginfod::Artifact::DebugInfo,
                                                       search_.kernel_build_id(), "vmlinux"))
        use_first_vmlinux({*path});
    if (located_.names || located_.image)
      located_.problem.reset();
    else if (!located_.problem)
      return fail_as(search_.is_running_kernel() ? Problem::Kind::Missing : Problem::Kind::Stale,
                     why_not_running());
    return std::move(located_);
  }

 private:
  // perf records no address for the kernel when it may not see one.
  bool is_anchored() const { return binary_.load_address != RuntimeAddress() && !binary_.anchor.empty(); }

  Located fail_as(Problem::Kind kind, std::string_view reason) {
    located_.problem = {kind, fmt::format("{}: {}", binary_.path, reason)};
    return std::move(located_);
  }

  std::string why_not_running() const {
    if (search_.is_running_kernel()) return fmt::format("/proc/kallsyms cannot be read; {}", kernel_advice);
    std::string recorded = search_.host().os_release;
    if (!binary_.build_id.empty())
      recorded += fmt::format("{}build id {}", recorded.empty() ? "" : ", ", binary_.build_id.hex());
    if (recorded.empty())
      return fmt::format(
          "the recording does not say which kernel it is of; if it is the running one, add --kallsyms "
          "/proc/kallsyms, or else {}",
          kernel_advice);
    return fmt::format("the recorded kernel ({}) is not the one running; {}", recorded, kernel_advice);
  }

  bool use_vmlinux(const std::shared_ptr<const elf::File>& file) {
    const std::optional<ElfAddress> origin =
        is_anchored() ? address_of_global(*file, binary_.anchor) : located_.origin;
    if (!origin) return false;
    located_.origin = origin;
    located_.image = file;
    return true;
  }

  void use_first_vmlinux(const std::vector<std::string>& places) {
    Candidates candidates(search_.kernel_build_id());
    for (const std::string& place : places)
      if (std::shared_ptr<const elf::File> file = candidates.open(place); file && use_vmlinux(file)) return;
  }

  void use_given_vmlinux() {
    const std::shared_ptr<const elf::File>& file = search_.given_vmlinux();
    Candidates candidates(binary_.build_id);
    if (!candidates.matches(*file) || !use_vmlinux(file))
      located_.problem = candidates.problem(fmt::format("{}: has no symbol {}", file->path(), binary_.anchor),
                                            "-k needs the vmlinux of the recorded kernel");
  }

  bool use_kallsyms(const Kallsyms* list) {
    if (!list) return false;
    if (list->hides_addresses()) {
      located_.problem = {
          Problem::Kind::Unreadable,
          fmt::format("{}: all its addresses are zero; read /proc/kallsyms as root, with the sysctl "
                      "kernel.kptr_restrict below 2",
                      list->path())};
      return false;
    }
    const std::optional<RuntimeAddress> anchor =
        is_anchored() ? list->address_of(binary_.anchor) : binary_.load_address;
    if (!anchor) {
      located_.problem = {Problem::Kind::Stale,
                          fmt::format("{}: has no symbol {}, by which the recording places the kernel; {}",
                                      list->path(), binary_.anchor, kernel_advice)};
      return false;
    }
    located_.names = list->core_names(located_.origin->value - anchor->value);
    return true;
  }

  const BinaryIdentity& binary_;
  const Search& search_;
  Located located_;
};

std::vector<std::string> module_places(const BinaryIdentity& binary, const Search& search) {
  const BuildId& id = binary.build_id;
  std::vector<std::string> paths;
  if (const size_t suffix = binary.path.rfind(".ko"); suffix != std::string::npos) {
    const std::string plain = binary.path.substr(0, suffix) + ".ko";
    paths = {plain, plain + ".zst", plain + ".xz", plain + ".gz", "/usr/lib/debug" + plain};
  }
  if (!id.empty()) paths.push_back(system_debug_path(id));

  std::vector<std::string> places;
  const std::string& symfs = search.options().symfs;
  if (!symfs.empty())
    for (const std::string& path : paths) places.push_back(symfs + path);
  if (!id.empty() || (symfs.empty() && search.is_running_kernel()))
    places.insert(places.end(), paths.begin(), paths.end());
  std::ranges::move(search.cache_paths(id, "elf"), std::back_inserter(places));
  return places;
}

std::unique_ptr<NameSource> module_names_from_kallsyms(const BinaryIdentity& binary, const Search& search) {
  const std::string name = module_name(binary.path);
  const auto names_in = [&](const Kallsyms* list) {
    return list ? list->module_names(name, binary.load_address, binary.size) : nullptr;
  };
  if (search.given_kallsyms()) return names_in(search.given_kallsyms());
  // A module may have been rebuilt and loaded again at the same address. The cached list has no build ids.
  const BuildId running = search.is_running_kernel() ? running_module_build_id(name) : BuildId();
  if (!running.empty() && (binary.build_id.empty() || running == binary.build_id))
    if (auto names = names_in(search.running_kallsyms())) return names;
  return names_in(search.cached_kallsyms());
}

}  // namespace

Located locate_kernel(const BinaryIdentity& binary, const Search& search) {
  return KernelLocator(binary, search).locate();
}

Located locate_module(const BinaryIdentity& binary, const Search& search) {
  Candidates candidates(binary.build_id);
  std::unique_ptr<elf::File> image = candidates.first_with_code(module_places(binary, search));
  if (!image || !image->address_of(FileOffset()))
    if (auto names = module_names_from_kallsyms(binary, search))
      return {.names = std::move(names), .origin = ElfAddress()};
  if (!image)
    if (const auto path = search.debuginfod().fetch(Debuginfod::Artifact::Executable, binary.build_id,
                                                    base_name(binary.path)))
      image = candidates.open(*path);
  if (image) return {.image = std::move(image)};
  return {.problem = candidates.problem(
              fmt::format("{}: not found", binary.path),
              "put the module under a --symfs folder, or give --kallsyms a copy from the recorded boot")};
}

std::string module_name(std::string_view path) {
  std::string_view file = base_name(path);
  if (file.starts_with('[') && file.ends_with(']')) file = file.substr(1, file.size() - 2);
  std::string name(file.substr(0, file.rfind(".ko")));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace perfsift::symbols
