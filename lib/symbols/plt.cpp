#include "symbols/plt.h"

#include "elf/relocations.h"
#include "symbols/names.h"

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
    for (const std::string_view name : {".rela.plt", ".rel.plt"})
      if (const elf::Section* section = file.find_section(name))
        by_index_ = elf::read_relocations(file, *section);
  }

  const elf::Relocation* of(const isa::PltStub& stub) const {
    if (!stub.slot)
      return stub.relocation_index < by_index_.size() ? &by_index_[stub.relocation_index] : nullptr;
    return elf::relocation_at(by_place_, *stub.slot);
  }

 private:
  std::vector<elf::Relocation> by_place_;
  std::vector<elf::Relocation> by_index_;
};

std::optional<NamedStub> name_stub(const isa::PltStub& stub, const elf::Relocation& relocation,
                                   const isa::Linkage& linkage,
                                   FunctionRef<std::string(ElfAddress, ElfAddress)> name_of) {
  std::string target(relocation.symbol.name);
  if (linkage.relocation_type(relocation.type).kind == isa::RelocationKind::Irelative)
    target = unversioned(name_of(stub.start, ElfAddress(relocation.addend)));
  if (target.empty()) return std::nullopt;
  return NamedStub{stub.start, stub.size, target + "@plt"};
}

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
    if (auto one = name_stub(stub, *relocation, linkage, name_of)) named.push_back(*std::move(one));
  }

  if (const elf::Section* plt = file.find_section(".plt"); plt && is_plt(*plt)) {
    const auto first = std::ranges::lower_bound(named, plt->address, {}, &NamedStub::start);
    const ElfAddress end =
        first != named.end() && plt->holds(first->start) ? first->start : plt->address + plt->size;
    if (end != plt->address) named.insert(first, {plt->address, end - plt->address, ".plt"});
  }
  return named;
}

ScatteredStubs::ScatteredStubs(const elf::File& file, const isa::Linkage& linkage,
                               std::function<std::string(ElfAddress, ElfAddress)> name_of)
    : file_(file),
      linkage_(linkage),
      context_{&file, linkage.global_pointer(file)},
      name_of_(std::move(name_of)) {}

const NamedStub* ScatteredStubs::find(const elf::Section& section, ElfAddress address) const {
  const uint64_t longest = linkage_.longest_stub_among_functions();
  const uint64_t block = address.value / longest * longest;
  const ElfAddress start = std::max(section.address, ElfAddress(block - std::min(block, longest)));
  const Bytes code = file_.bytes_at(start);
  for (const isa::PltStub& stub :
       linkage_.plt_stubs(code.first(std::min<uint64_t>(code.size(), 3 * longest)), start, context_))
    if (address - stub.start < stub.size) return name(stub);
  return nullptr;
}

std::vector<const NamedStub*> ScatteredStubs::all() const {
  std::vector<const NamedStub*> found;
  for (const elf::Section& section : file_.sections())
    if (section.is_code())
      for (const isa::PltStub& stub :
           linkage_.plt_stubs(file_.stored_bytes(section), section.address, context_))
        if (const NamedStub* named = name(stub)) found.push_back(named);
  return found;
}

const NamedStub* ScatteredStubs::name(const isa::PltStub& stub) const {
  const std::vector<elf::Relocation>& slots = slots_.get([&] {
    std::vector<elf::Relocation> all;
    for (const std::string_view table : {".plt", ".iplt"})
      if (const elf::Section* section = file_.find_section(table))
        std::ranges::copy(elf::dynamic_relocations(file_, section->address, section->address + section->size),
                          std::back_inserter(all));
    std::ranges::stable_sort(all, {}, &elf::Relocation::place);
    return all;
  });
  const elf::Relocation* slot = stub.slot ? elf::relocation_at(slots, *stub.slot) : nullptr;
  if (!slot) return nullptr;
  std::optional<NamedStub> named = name_stub(stub, *slot, linkage_, name_of_);
  const std::scoped_lock lock(mutex_);
  return named ? &named_.try_emplace(stub.start, *std::move(named)).first->second : nullptr;
}

}  // namespace perfsift::symbols
