#include "symbols/kernel_btf.h"

#include "symbols/recorded_path.h"
#include "symbols/running_kernel.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

Bytes section_of(const Binary& binary, std::string_view name) {
  const elf::Section* section = binary.image() ? binary.image()->find_section(name) : nullptr;
  return section ? section->stored : Bytes();
}

std::string read_running_btf(const std::string& name, const Search& search) {
  const std::string path = running_btf_path(name);
  std::string bytes = search.file_host().read(path, [&] { return running_btf(name); });
  if (!bytes.empty()) search.file_host().keep(path, FileRole::Btf);
  return bytes;
}

std::unique_ptr<Btf> find_module_btf(const Binary& module, const Search& search) {
  // A module that was built apart from the kernel brings along what its ids count on from.
  if (!section_of(module, ".BTF.base").empty()) {
    std::shared_ptr<const Btf> base = Btf::open(section_of(module, ".BTF.base"));
    return base ? Btf::open(section_of(module, ".BTF"), std::move(base)) : nullptr;
  }
  const std::string name = module_name(module.identity().path);
  const BuildId& id = module.identity().build_id;
  std::string running;
  if (section_of(module, ".BTF").empty() && search.is_running_kernel() && !id.empty() &&
      id == search.loaded_build_id(name))
    running = read_running_btf(name, search);
  const Bytes bytes = running.empty() ? section_of(module, ".BTF") : bytes_of(running);
  const Binary* core = bytes.empty() ? nullptr : search.kernel().core();
  // The kernel outlives its modules' use of it.
  return core && core->btf() ? Btf::open(bytes, {std::shared_ptr<void>(), core->btf()}) : nullptr;
}

}  // namespace

std::unique_ptr<Btf> find_kernel_btf(const Binary& binary, const Search& search) {
  const BinaryKind kind = binary.identity().kind;
  if (kind == BinaryKind::Module) return find_module_btf(binary, search);
  if (kind != BinaryKind::Kernel) return nullptr;
  if (const Bytes bytes = section_of(binary, ".BTF"); !bytes.empty()) return Btf::open(bytes);
  return search.is_running_kernel() ? Btf::open(bytes_of(read_running_btf("vmlinux", search))) : nullptr;
}

}  // namespace perfsift::symbols
