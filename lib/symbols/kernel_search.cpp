#include "symbols/kernel_search.h"

#include <elf.h>

#include "base/error.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

std::unique_ptr<Kallsyms> open_kallsyms_if_usable(const std::string& path, Kallsyms::Origin origin) {
  if (!is_regular_file(path)) return nullptr;
  try {
    return std::make_unique<Kallsyms>(FileDescriptor::open(path), origin);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

KernelSearch::KernelSearch(const Search& search) : search_(search) {
  const SearchOptions& options = search.options();
  if (!options.kallsyms.empty())
    given_kallsyms_ =
        std::make_unique<Kallsyms>(FileDescriptor::open(options.kallsyms), Kallsyms::Origin::Copy);
  if (!options.vmlinux.empty()) {
    given_vmlinux_ = elf::File::open(options.vmlinux);
    if (!given_vmlinux_->find_section_of_type(SHT_SYMTAB))
      fail("{}: has no symbols; use the vmlinux of the kernel's build or debug package", options.vmlinux);
  }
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
      if (auto list = open_kallsyms_if_usable(path, Kallsyms::Origin::Copy)) return list;
    return nullptr;
  };
  return cached_kallsyms_.get(open).get();
}

const Kallsyms* KernelSearch::running_kallsyms() const {
  if (!search_.is_running_kernel()) return nullptr;
  return search_.options()
      .running_kallsyms
      ->get([] { return open_kallsyms_if_usable(running_kallsyms_path, Kallsyms::Origin::Kernel); })
      .get();
}

}  // namespace perfsift::symbols
