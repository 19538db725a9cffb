#include "symbols/kernel_search.h"

#include <elf.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/boot_payload.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

std::unique_ptr<Kallsyms> open_kallsyms(const std::string& path, Kallsyms::Origin origin,
                                        const FileHost& host) {
  const bool is_running =
      host.ask_whether(topic::is_running_kallsyms, path, [&] { return is_running_kallsyms(path); });
  return host.accept(path, FileRole::KernelSymbols,
                     [&] { return std::make_unique<Kallsyms>(host.open(path), origin, is_running); });
}

std::unique_ptr<Kallsyms> open_kallsyms_if_usable(const std::string& path, Kallsyms::Origin origin,
                                                  const FileHost& host) {
  if (!host.is_file(path)) return nullptr;
  try {
    return open_kallsyms(path, origin, host);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

KernelSearch::KernelSearch(const Search& search) : search_(search) {
  const SearchOptions& options = search.options();
  if (!options.kallsyms.empty())
    given_kallsyms_ = open_kallsyms(options.kallsyms, Kallsyms::Origin::Copy, search.file_host());
  if (const std::string folder = folder_of(options.kallsyms);
      folder.ends_with("kcore_dir/") && search.file_host().is_file(folder + "kcore"))
    kcore_path_ = folder + "kcore";
  if (!options.vmlinux.empty()) open_given_image(options.vmlinux);
}

void KernelSearch::open_given_image(const std::string& path) {
  MappedFile file = search_.file_host().map_or_fail(path);
  search_.file_host().keep(path, FileRole::Kernel);
  const bool is_elf = as_text(file.first(SELFMAG)) == ELFMAG;
  if (!is_elf && is_boot_image(file.bytes())) {
    has_given_boot_image_ = true;
    return;
  }
  UnpackedKernel unpacked;
  if (!is_elf) unpacked = unpack_kernel(file.bytes(), path);
  if (!unpacked.arch)
    given_vmlinux_ = unpacked.bytes.empty() ? elf::File::open(path, std::move(file))
                                            : elf::File::from_memory(path, std::move(unpacked.bytes));
  if (given_vmlinux_ && given_vmlinux_->find_section_of_type(SHT_SYMTAB)) return;
  // A stripped vmlinux holds what a boot image does. Every kernel has a section for its parameters.
  if (given_vmlinux_ && !given_vmlinux_->find_section("__param"))
    fail("{}: has no symbols; use the kernel's boot image, or the vmlinux of its build or debug package",
         path);
  given_vmlinux_.reset();
  has_given_boot_image_ = true;
}

const elf::File& KernelSearch::kcore() const {
  const auto open = [&] {
    std::unique_ptr<elf::File> file =
        elf::File::open(kcore_path_, search_.file_host().map_or_fail(kcore_path_));
    const size_t size = file->bytes().size();
    for (const elf::Segment& segment : file->segments())
      if (segment.offset.value > size || segment.file_size > size - segment.offset.value)
        fail("{}: cut short; without it, the code is shown as the kernel's files store it", kcore_path_);
    return file;
  };
  return *kcore_.get([&] { return search_.file_host().accept(kcore_path_, FileRole::Kernel, open); });
}

void KernelSearch::add(const Binary& binary) {
  const std::scoped_lock lock(mutex_);
  if (binary.identity().kind == BinaryKind::Kernel && !core_) core_ = &binary;
  if (binary.identity().kind == BinaryKind::Module) modules_.push_back(&binary.identity());
}

const Binary* KernelSearch::core() const {
  const std::scoped_lock lock(mutex_);
  return core_;
}

std::vector<const BinaryIdentity*> KernelSearch::modules() const {
  const std::scoped_lock lock(mutex_);
  return modules_;
}

const Kallsyms* KernelSearch::cached_kallsyms() const {
  const auto open = [&]() -> std::unique_ptr<Kallsyms> {
    for (const std::string& path : search_.cache_paths(search_.kernel_build_id(), "kallsyms"))
      if (auto list = open_kallsyms_if_usable(path, Kallsyms::Origin::Copy, search_.file_host())) return list;
    return nullptr;
  };
  return cached_kallsyms_.get(open).get();
}

const Kallsyms* KernelSearch::running_kallsyms() const {
  if (!search_.is_running_kernel()) return nullptr;
  return search_.options()
      .running_kallsyms
      ->get([&] {
        return open_kallsyms_if_usable(running_kallsyms_path, Kallsyms::Origin::Kernel, search_.file_host());
      })
      .get();
}

}  // namespace perfsift::symbols
