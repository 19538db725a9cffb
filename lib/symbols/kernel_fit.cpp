#include "symbols/kernel_fit.h"

#include <elf.h>
#include <fmt/ranges.h>

#include "elf/symbols.h"
#include "symbols/candidates.h"
#include "symbols/recorded_path.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

constexpr uint64_t least_kernel_shift = 4096;

std::string describe_missing_anchor(const BinaryIdentity& kernel) {
  return fmt::format("has no symbol {}, by which the recording places the kernel", anchor_of(kernel));
}

// Older versions of perf count the map's last byte as its end.
bool ends_at_symbol(const BinaryIdentity& kernel, const Search& search) {
  const RuntimeAddress end = kernel.load_address + kernel.size;
  if (kernel.size == 0 || end.value == UINT64_MAX || end.value == UINT32_MAX || end < kernel.load_address)
    return false;
  return std::ranges::none_of(search.kernel().modules(),
                              [&](const BinaryIdentity* module) { return module->load_address - end <= 1; });
}

// Without an anchor the list's addresses are taken as they are, so it must be from the recorded boot.
std::optional<std::string> find_moved_module(const Kallsyms& list, const Search& search) {
  for (const BinaryIdentity* module : search.kernel().modules()) {
    const std::string name = module_name(module->path);
    if (module->load_address != RuntimeAddress() && list.has_module(name) &&
        !list.module_names(name, module->load_address, module->size))
      return fmt::format("is from another boot: it has the module {} at another address", name);
  }
  return std::nullopt;
}

std::optional<std::string> find_list_misfit(const Kallsyms& list, const BinaryIdentity& kernel,
                                            const Search& search) {
  const bool has_id = !kernel.build_id.empty();
  if (list.is_of_running_kernel() && has_id)
    if (const BuildId running = search.loaded_build_id(""); !running.empty() && running != kernel.build_id)
      return fmt::format("is of the running kernel (build id {}), not of the recorded one ({})",
                         running.hex(), kernel.build_id.hex());
  if (is_anchored(kernel) && !list.address_of(anchor_of(kernel))) return describe_missing_anchor(kernel);
  // The kernel's own list is whole, and too slow to read further than the samples need.
  if (list.is_of_running_kernel() && has_id && search.is_running_kernel()) return std::nullopt;
  if (!list.address_of("_etext"))
    return "is cut short: it has no symbol _etext, which ends the kernel's code";
  if (!is_anchored(kernel)) return find_moved_module(list, search);
  return find_misfit(kernel, search, addresses_in(list, 0));
}

}  // namespace

bool is_anchored(const BinaryIdentity& kernel) { return kernel.load_address != RuntimeAddress(); }

std::string_view anchor_of(const BinaryIdentity& kernel) {
  return kernel.anchor.empty() ? std::string_view("_text") : kernel.anchor;
}

std::optional<std::string> find_misfit(const BinaryIdentity& kernel, const Search& search,
                                       AddressOfName address_of) {
  if (!is_anchored(kernel)) return std::nullopt;
  const std::optional<uint64_t> anchor = address_of(anchor_of(kernel));
  if (!anchor) return describe_missing_anchor(kernel);
  const uint64_t recorded = kernel.load_address.value;
  // No kernel moves to the other half of the address space.
  if ((recorded - *anchor) % least_kernel_shift != 0 || (recorded ^ *anchor) >> 63 != 0)
    return fmt::format("is of another kernel: its {} at {:#x} cannot have moved to the recorded {:#x}",
                       anchor_of(kernel), *anchor, recorded);
  if (!ends_at_symbol(kernel, search)) return std::nullopt;

  std::vector<std::string> ends;
  bool has_end_of_data = false;
  // perf takes _end from /proc/kcore if it has read that.
  for (const std::string_view name : {"_etext", "_edata", "_end"}) {
    const std::optional<uint64_t> end = address_of(name);
    if (!end) continue;
    if (*end - *anchor == kernel.size) return std::nullopt;
    if (name != "_end") ends.push_back(fmt::format("{} at {:#x}", name, *end - *anchor));
    has_end_of_data = name != "_etext";
  }
  return fmt::format("is {}of another kernel: the recorded one ends {:#x} bytes after {}, and this has {}",
                     has_end_of_data ? "" : "cut short or ", kernel.size, anchor_of(kernel),
                     ends.empty() ? "no end" : fmt::to_string(fmt::join(ends, " and ")));
}

std::optional<uint64_t> address_of_global(const elf::File& file, std::string_view name) {
  const elf::SymbolTable table(file, file.find_section_of_type(SHT_SYMTAB));
  for (size_t index = table.first_global(); index < table.size(); ++index)
    if (table.without_name(index).size == 0 && table[index].name == name) return table[index].address.value;
  return std::nullopt;
}

std::optional<Problem> refuse_vmlinux(const elf::File& file, const BinaryIdentity& kernel,
                                      const Search& search) {
  constexpr std::string_view advice = "-k needs the image of the recorded kernel";
  if (Candidates candidates(kernel.build_id, search); !candidates.matches(file))
    return candidates.problem({}, advice);
  const auto address_of = [&](std::string_view name) { return address_of_global(file, name); };
  if (!kernel.build_id.empty() && address_of(anchor_of(kernel))) return std::nullopt;
  const std::optional<std::string> misfit = find_misfit(kernel, search, address_of);
  if (!misfit) return std::nullopt;
  return Problem{Problem::Kind::Stale, fmt::format("{}: {}; {}", file.path(), *misfit, advice)};
}

bool has_symbols_at(const NameSource& names, std::span<const ElfAddress> starts) {
  const auto absent = std::ranges::count_if(starts, [&](ElfAddress start) {
    const std::optional<Symbol> symbol = names.find(start);
    return !symbol || symbol->start != start;
  });
  // kallsyms leaves out a few, such as the linker's veneers.
  return static_cast<size_t>(absent) * 50 <= starts.size();
}

std::optional<Problem> refuse_kallsyms(const Kallsyms& list, const BinaryIdentity& kernel,
                                       const Search& search) {
  if (list.hides_addresses())
    return Problem{Problem::Kind::Unreadable,
                   fmt::format("{}: all its addresses are zero; read /proc/kallsyms as root, with the sysctl "
                               "kernel.kptr_restrict below 2",
                               list.path())};
  const std::optional<std::string> misfit = find_list_misfit(list, kernel, search);
  if (!misfit) return std::nullopt;
  return Problem{
      Problem::Kind::Stale,
      fmt::format("{}: {}; give --kallsyms a whole copy of /proc/kallsyms from {}, or give that "
                  "kernel's image with -k",
                  list.path(), *misfit, is_anchored(kernel) ? "the recorded kernel" : "the recorded boot")};
}

}  // namespace perfsift::symbols
