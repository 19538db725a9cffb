#include <elf.h>

#include "base/error.h"
#include "elf/symbols.h"
#include "symbols/candidates.h"
#include "symbols/kernel_code.h"
#include "symbols/kernel_fit.h"
#include "symbols/locate.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

constexpr std::string_view kernel_advice =
    "give its boot image (vmlinuz) or vmlinux with -k, or a copy of its /proc/kallsyms with --kallsyms";

std::vector<ElfAddress> some_functions_of(const elf::File& vmlinux) {
  const elf::SymbolTable table(vmlinux, vmlinux.find_section_of_type(SHT_SYMTAB));
  std::vector<ElfAddress> starts;
  for (size_t index = table.first_global(); index < table.size(); index += table.size() / 2048 + 1)
    if (const elf::Symbol symbol = table.without_name(index);
        symbol.type == STT_FUNC && symbol.section && symbol.section->name == ".text")
      starts.push_back(symbol.address);
  return starts;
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
  std::ranges::move(search.under_symfs(paths), std::back_inserter(places));
  if (search.options().symfs.empty() || !id.empty()) places.insert(places.end(), paths.begin(), paths.end());
  if (!id.empty()) places.emplace_back("vmlinux");
  return places;
}

// The kernel of one recording. Its ELF addresses are those of its vmlinux, or else the recorded ones.
class KernelLocator {
 public:
  KernelLocator(const BinaryIdentity& binary, const Search& search)
      : binary_(binary), search_(search), located_{.origin = ElfAddress(binary.load_address.value)} {}

  Located locate() && {
    if (files().given_vmlinux())
      use_vmlinux(files().given_vmlinux());
    else if (is_anchored(binary_) && !files().has_given_boot_image())
      use_first_vmlinux(vmlinux_places(search_));
    use_kallsyms(files().given_kallsyms());

    const bool has_given = files().given_kallsyms() || files().given_vmlinux();
    if (!has_names() && !has_given) seek_names();
    if (!has_names() && is_anchored(binary_) && (!has_given || files().has_given_boot_image()))
      use_boot_image();

    if (has_names())
      located_.problem.reset();
    else if (!located_.problem)
      fail_as(search_.is_running_kernel() ? Problem::Kind::Missing : Problem::Kind::Stale, why_not_running());
    if (located_.image && files().has_kcore())
      located_.find_code = [&search = search_, vmlinux = located_.image,
                            shift = binary_.load_address.value - located_.origin->value] {
        return find_patched_code(vmlinux, search, shift);
      };
    return std::move(located_);
  }

 private:
  const KernelSearch& files() const { return search_.kernel(); }

  bool has_names() const { return located_.names || located_.image; }

  void fail_as(Problem::Kind kind, std::string_view reason) {
    located_.problem = {kind, fmt::format("{}: {}", binary_.path, reason)};
  }

  void seek_names() {
    if (!is_anchored(binary_)) {
      fail_as(Problem::Kind::Missing,
              "the recording does not say where the kernel was loaded; give a copy of /proc/kallsyms "
              "from the same boot with --kallsyms, or record with the sysctl kernel.kptr_restrict at 0");
      return;
    }
    // A cached copy is several times faster to read than the kernel's own list.
    if (use_kallsyms(files().cached_kallsyms()) || use_kallsyms(files().running_kallsyms()) ||
        files().has_given_boot_image())
      return;
    if (const auto path =
            search_.debuginfod().fetch(Debuginfod::Artifact::DebugInfo, search_.kernel_build_id(), "vmlinux"))
      use_first_vmlinux({*path});
  }

  void use_boot_image() {
    Located booted = locate_boot_image(binary_, search_);
    if (booted.names || (booted.problem && (!located_.problem || files().has_given_boot_image())))
      located_ = std::move(booted);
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
    if (std::optional<Problem> problem = refuse_vmlinux(*file, binary_, search_)) {
      located_.problem = std::move(problem);
      return false;
    }
    if (is_anchored(binary_)) located_.origin = ElfAddress(*address_of_global(*file, anchor_of(binary_)));
    located_.image = file;
    return true;
  }

  void use_first_vmlinux(const std::vector<std::string>& places) {
    Candidates candidates(search_.kernel_build_id(), search_, FileRole::Kernel);
    for (const std::string& place : places)
      if (std::shared_ptr<const elf::File> file = candidates.open(place);
          file && file->find_section_of_type(SHT_SYMTAB) && use_vmlinux(file))
        return;
  }

  bool use_kallsyms(const Kallsyms* list) {
    if (!list) return false;
    if (std::optional<Problem> problem = refuse_kallsyms(*list, binary_, search_)) {
      located_.problem = std::move(problem);
      return false;
    }
    const uint64_t shift = shift_of(*list);
    std::unique_ptr<NameSource> names = list->core_names(shift);
    if (located_.image && !has_symbols_at(*names, some_functions_of(*located_.image))) {
      // They are of two builds, and only a build id tells which was recorded.
      if (!binary_.build_id.empty()) return false;
      located_ = {
          .origin = ElfAddress(binary_.load_address.value),
          .problem = Problem{Problem::Kind::Stale,
                             fmt::format("{} and {} are of different kernels; give only the recorded one's",
                                         list->path(), located_.image->path())}};
      return false;
    }
    located_.names = std::move(names);
    if (!located_.image)
      located_.find_code = [&binary = binary_, &search = search_, list, shift] {
        return find_kernel_code(binary, search, *list, shift);
      };
    if (!is_anchored(binary_)) located_.origin = ElfAddress(binary_.load_address.value + shift);
    return true;
  }

  // From the addresses of `list` to ELF addresses. Without an anchor, the list tells where the kernel was.
  uint64_t shift_of(const Kallsyms& list) const {
    if (is_anchored(binary_)) return located_.origin->value - list.address_of(anchor_of(binary_))->value;
    const auto linked = located_.image ? address_of_global(*located_.image, "_stext") : std::nullopt;
    const auto listed = linked ? list.address_of("_stext") : std::nullopt;
    return listed ? *linked - listed->value : 0;
  }

  const BinaryIdentity& binary_;
  const Search& search_;
  Located located_;
};

}  // namespace

Located locate_kernel(const BinaryIdentity& binary, const Search& search) {
  return KernelLocator(binary, search).locate();
}

}  // namespace perfsift::symbols
