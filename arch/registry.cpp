#include <algorithm>
#include <array>

#include "elf/file.h"
#include "isa/arch.h"

// One line per folder. Each defines `const isa::Arch& plugin()` in the namespace of its name.
#define PERFSIFT_FOR_EACH_PLUGIN(DO) \
  DO(aarch64)                        \
  DO(ppc64le)                        \
  DO(riscv64)                        \
  DO(s390x)                          \
  DO(x86_32)                         \
  DO(x86_64)

#define PERFSIFT_DECLARE_PLUGIN(name) \
  namespace perfsift::arch::name {    \
  const isa::Arch& plugin();          \
  }
#define PERFSIFT_LIST_PLUGIN(name) &arch::name::plugin,

PERFSIFT_FOR_EACH_PLUGIN(PERFSIFT_DECLARE_PLUGIN)

namespace perfsift::isa {
namespace {

constexpr std::array plugins = {PERFSIFT_FOR_EACH_PLUGIN(PERFSIFT_LIST_PLUGIN)};

}  // namespace

const Arch* find_arch(const elf::File& file) {
  const Arch* arch = find_arch(file.machine());
  return arch != nullptr && (arch->accepts == nullptr || arch->accepts(file)) ? arch : nullptr;
}

const Arch* find_arch(uint16_t elf_machine) {
  for (const auto plugin : plugins)
    if (plugin().elf_machine == elf_machine) return &plugin();
  return nullptr;
}

const Arch* find_arch(std::string_view uname_machine) {
  for (const auto plugin : plugins)
    if (std::ranges::count(plugin().names, uname_machine) > 0) return &plugin();
  return nullptr;
}

std::vector<const Arch*> all_arches() {
  std::vector<const Arch*> all(plugins.size());
  std::ranges::transform(plugins, all.begin(), [](const auto plugin) { return &plugin(); });
  return all;
}

}  // namespace perfsift::isa
