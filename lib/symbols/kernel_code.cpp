#include "symbols/kernel_code.h"

#include <unistd.h>

#include "base/error.h"
#include "symbols/boot_image.h"
#include "symbols/kcore.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

constexpr std::string_view image_advice =
    "give the recorded kernel's boot image (vmlinuz) or vmlinux with -k";

std::vector<std::string> boot_image_places(const Search& search) {
  if (search.kernel().has_given_boot_image()) return {search.options().vmlinux};
  const std::string& release = search.host().os_release;
  if (release.empty() || !search.options().vmlinux.empty()) return {};
  const std::vector<std::string> paths = {"/boot/vmlinuz-" + release,
                                          "/lib/modules/" + release + "/vmlinuz",
                                          "/usr/lib/modules/" + release + "/vmlinuz",
                                          "/boot/Image-" + release,
                                          "/boot/image-" + release,
                                          "/boot/vmlinux-" + release};
  std::vector<std::string> places = search.under_symfs(paths);
  const std::string& symfs = search.options().symfs;
  if (!symfs.empty()) places.push_back(symfs + "/vmlinuz-" + release);
  if (symfs.empty() || !search.kernel_build_id().empty())
    places.insert(places.end(), paths.begin(), paths.end());
  return places;
}

// Tries `use` on each boot image of the recorded kernel until it does not throw. Otherwise gives why the
// first was refused, which is empty if there is none.
std::optional<Problem> use_boot_image(const BinaryIdentity& kernel, const Search& search,
                                      FunctionRef<void(BootImage&, const std::string& path)> use) {
  const FileHost& host = search.file_host();
  std::optional<Problem> refusal;
  for (const std::string& path : boot_image_places(search)) {
    if (!host.exists(path)) continue;
    Problem problem{Problem::Kind::Stale};
    try {
      std::optional<BootImage> image;
      const auto open = [&] { image.emplace(host.map_or_fail(path).bytes(), path); };
      const std::string misfit = host.ask(topic::boot_image_misfit, path, [&] {
        if (access(path.c_str(), R_OK) != 0)
          fail("{}: you may not read it; copy it as root, and name the copy with -k", path);
        open();
        return image->find_misfit(kernel, search).value_or("");
      });
      if (misfit.empty()) {
        host.keep(path, FileRole::Kernel);
        if (!image) open();
        use(*image, path);
        return std::nullopt;
      }
      problem.message = fmt::format("{}: {}; {}", path, misfit, image_advice);
    } catch (const Error& error) {
      problem = {Problem::Kind::Unreadable, error.what()};
    }
    if (!refusal) refusal = std::move(problem);
  }
  return refusal;
}

}  // namespace

Code find_kernel_code(const BinaryIdentity& kernel, const Search& search, const Kallsyms& list,
                      uint64_t shift) {
  const auto address_of = addresses_in(list, shift);
  const elf::File* kcore = shift == 0 && search.kernel().has_kcore() ? &search.kernel().kcore() : nullptr;
  Code code;
  const std::optional<Problem> refusal =
      use_boot_image(kernel, search, [&](BootImage& image, const std::string& path) {
        if (!image.agrees_with(*list.core_names(shift), ElfAddress(address_of("_text").value_or(0))))
          fail("{} is of another build than {}, so the kernel's names may be wrong; {}", list.path(), path,
               kernel.build_id.empty() ? "give only the recorded kernel's" : "leave it out");
        KernelMemory memory = std::move(image).place(address_of, kernel.build_id);
        if (kcore) patch_kernel(memory, *kcore, 0);
        code.image = std::move(memory).as_file(path);
      });
  if (code.image) return code;
  if (std::optional<KernelMemory> memory = kcore ? kernel_in_kcore(*kcore, address_of) : std::nullopt) {
    memory->headers.build_id = kernel.build_id;
    return {std::move(*memory).as_file(kcore->path())};
  }
  if (refusal) return {.why_absent = refusal->message};
  if (const auto& vmlinux = search.kernel().given_vmlinux())
    if (const std::optional<Problem> problem = refuse_vmlinux(*vmlinux, kernel, search))
      return {.why_absent = problem->message};
  return {.why_absent = fmt::format("its code is not at hand; {}", image_advice)};
}

Code find_patched_code(const std::shared_ptr<const elf::File>& vmlinux, const Search& search,
                       uint64_t shift) {
  KernelMemory memory = KernelMemory::copy_of(*vmlinux);
  patch_kernel(memory, search.kernel().kcore(), shift);
  return {std::move(memory).as_file(vmlinux->path())};
}

Located locate_boot_image(const BinaryIdentity& kernel, const Search& search) {
  Located located{.origin = ElfAddress(kernel.load_address.value)};
  located.problem = use_boot_image(kernel, search, [&](BootImage& image, const std::string& path) {
    std::string text = image.list_symbols(anchor_of(kernel), *located.origin);
    if (text.empty())
      fail("{}: has no symbols that can be read; give a copy of the kernel's /proc/kallsyms with --kallsyms",
           path);
    const auto list = std::make_shared<const Kallsyms>(path, std::move(text));
    Code code;
    try {
      code.image = std::move(image).place(addresses_in(*list, 0), kernel.build_id).as_file(path);
    } catch (const Error& error) {
      code.why_absent = error.what();
    }
    located.names = list->core_names(0);
    // This keeps the list alive for the names.
    located.find_code = [list, code] { return code; };
  });
  return located;
}

}  // namespace perfsift::symbols
