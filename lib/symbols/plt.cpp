#include "symbols/plt.h"

#include "elf/relocations.h"

namespace perfsift::symbols {
namespace {

constexpr std::array<std::string_view, 4> plt_section_names = {".plt", ".plt.sec", ".plt.got", ".iplt"};

// The relocations that fill the GOT slots of some stubs.
class StubRelocations {
 public:
  StubRelocations(const elf::File& file, std::span<const isa::PltStub> stubs) {
    ElfAddress lowest(UINT64_MAX);
    ElfAddress highest;
    for (const isa::PltStub& stub : stubs) {
      lowest = std::min(lowest, stub.slot.value_or(lowest));
      highest = std::max(highest, stub.slot.value_or(highest));
    }
    by_place_ = elf::dynamic_relocations(file, lowest, highest + 1);
    if (const elf::Section* section = file.find_section(".rela.plt"))
      by_index_ = elf::read_relocations(file, *section);
  }

  const elf::Relocation* of(const isa::PltStub& stub) const {
    if (!stub.slot)
      return stub.relocation_index < by_index_.size() ? &by_index_[stub.relocation_index] : nullptr;
    const auto found = std::ranges::lower_bound(by_place_, *stub.slot, {}, &elf::Relocation::place);
    return found != by_place_.end() && found->place == *stub.slot ? &*found : nullptr;
  }

 private:
  std::vector<elf::Relocation> by_place_;
  std::vector<elf::Relocation> by_index_;
};

}  // namespace

bool is_plt(const elf::Section& section) {
  return section.is_code() && std::ranges::find(plt_section_names, section.name) != plt_section_names.end();
}

std::vector<NamedStub> name_plt_stubs(
    const elf::File& file, const isa::Linkage& linkage,
    FunctionRef<std::string(ElfAddress stub, ElfAddress resolver)> name_of) {
  const isa::Context context{&file, linkage.global_pointer(file)};
  std::vector<isa::PltStub> stubs;
  for (const std::string_view name : plt_section_names)
    if (const elf::Section* section = file.find_section(name); section && is_plt(*section))
      std::ranges::copy(linkage.plt_stubs(section->stored, section->address, context),
                        std::back_inserter(stubs));
  std::ranges::sort(stubs, {}, &isa::PltStub::start);

  const StubRelocations relocations(file, stubs);
  std::vector<NamedStub> named;
  for (const isa::PltStub& stub : stubs) {
    const elf::Relocation* relocation = relocations.of(stub);
    if (!relocation) continue;
    std::string target(relocation->symbol.name);
    if (linkage.relocation_type(relocation->type).kind == isa::RelocationKind::Irelative) {
      target = name_of(stub.start, ElfAddress(relocation->addend));
      target.resize(std::min(target.find('@'), target.size()));  // the version
    }
    if (!target.empty()) named.push_back({stub.start, stub.size, target + "@plt"});
  }

  if (const elf::Section* plt = file.find_section(".plt")) {
    const auto first = std::ranges::lower_bound(named, plt->address, {}, &NamedStub::start);
    const ElfAddress end =
        first != named.end() && plt->holds(first->start) ? first->start : plt->address + plt->size;
    if (end != plt->address) named.insert(first, {plt->address, end - plt->address, ".plt"});
  }
  return named;
}

}  // namespace perfsift::symbols
