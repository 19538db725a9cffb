#include "symbols/elf_names.h"

#include <elf.h>

#include <map>

#include "base/error.h"
#include "base/lazy.h"
#include "elf/compression.h"
#include "elf/eh_frame.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/symbol_index.h"

namespace perfsift::symbols {
namespace {

elf::SymbolTable table_of(const elf::File& file, uint32_t type) {
  return {file, file.find_section_of_type(type)};
}

// Fedora and others keep the symbols that .dynsym lacks in an xz-compressed ELF file inside the binary.
std::unique_ptr<elf::File> open_mini_debug_info(const elf::File& image) {
  const elf::Section* section = image.find_section(".gnu_debugdata");
  if (!section) return nullptr;
  try {
    return elf::File::from_memory(image.path(), elf::unpack_file(section->stored, image.path()));
  } catch (const Error&) {
    return nullptr;
  }
}

// The last of `sorted` that starts at or before `address`, if it holds it.
template <class Range>
const Range* range_holding(const std::vector<Range>& sorted, ElfAddress address) {
  const auto above = std::ranges::upper_bound(sorted, address, {}, &Range::start);
  return above != sorted.begin() && address - above[-1].start < above[-1].size ? &above[-1] : nullptr;
}

class ElfNames final : public NameSource {
 public:
  ElfNames(const elf::File& image, const elf::File* debug_file, const isa::Arch* arch,
           const NameSource* go_table)
      : image_(image), arch_(arch) {
    const elf::File* named = debug_file && debug_file->find_section_of_type(SHT_SYMTAB) ? debug_file : &image;
    if (!named->find_section_of_type(SHT_SYMTAB)) {
      mini_debug_info_ = open_mini_debug_info(image);
      go_table_ = go_table;
    }
    const elf::SymbolTable full = table_of(mini_debug_info_ ? *mini_debug_info_ : *named, SHT_SYMTAB);
    const elf::SymbolTable dynamic = table_of(image, SHT_DYNSYM);
    tables_.push_back(full);
    // A .symtab that no tool has thinned out repeats all of .dynsym.
    if (mini_debug_info_ || full.size() - full.first_global() < dynamic.size() - dynamic.first_global())
      tables_.push_back(dynamic);
    if (has_stubs() && arch->linkage->longest_stub_among_functions() != 0)
      scattered_stubs_.emplace(image, *arch->linkage, [this](ElfAddress stub, ElfAddress resolver) {
        return name_of_ifunc(stub, resolver);
      });
  }

  std::optional<Symbol> find(ElfAddress address) const override {
    const elf::Section* section = image_.section_at(address);
    if (!section) return find_import(address);
    // What follows a label in data, such as __bss_start, need not belong to it.
    if (!section->is_code())
      return data().find(address, [](ElfAddress start, ElfAddress) { return start + 1; });
    if (has_named_stubs(section)) {
      const NamedStub* stub = range_holding(stubs(), address);
      return stub ? std::optional(symbol_of(*stub)) : std::nullopt;
    }
    if (const NamedStub* stub = scattered_stubs_ ? scattered_stubs_->find(*section, address) : nullptr;
        stub && is_linkers_own(*stub))
      return symbol_of(*stub);
    if (const std::optional<Symbol> symbol = find_in_go_table(address)) return symbol;
    if (const std::optional<Symbol> symbol = find_in_tables(address)) return symbol;
    const elf::FrameRange* frame = range_holding(frames(), address);
    const std::optional<Symbol> recovered = frame ? recover(*frame) : std::nullopt;
    return recovered && recovered->holds(address) ? recovered : std::nullopt;
  }

  bool holds_no_other(const Symbol& symbol) const override {
    if (symbol.kind == SymbolKind::PltStub || go_table_ || scattered_stubs_) return false;
    const elf::Section* section = image_.section_at(symbol.start);
    return section && section->is_code() && section->holds(symbol.end() - 1) &&
           code().next_start(symbol.start) >= symbol.end() &&
           (symbol.kind != SymbolKind::Recovered ||
            end_of_unsized(symbol.start, symbol.end()) == symbol.end());
  }

  std::vector<Symbol> functions() const override {
    std::vector<Symbol> all =
        code().all([this](ElfAddress start, ElfAddress limit) { return end_of_unsized(start, limit); });
    for (const elf::FrameRange& frame : frames())
      if (const std::optional<Symbol> recovered = recover(frame)) all.push_back(*recovered);
    std::erase_if(all, [&](const Symbol& symbol) {
      const elf::Section* section = image_.section_at(symbol.start);
      return symbol.kind == SymbolKind::Data || !section || !section->is_code() || has_named_stubs(section) ||
             find_in_go_table(symbol.start);
    });
    if (go_table_) std::ranges::copy(go_table_->functions(), std::back_inserter(all));
    std::ranges::transform(stubs(), std::back_inserter(all), symbol_of);
    if (scattered_stubs_) add_scattered_stubs(all);
    std::ranges::stable_sort(all, {}, &Symbol::start);
    return all;
  }

  std::string_view unit_of(ElfAddress start) const override { return code().unit_of(start); }
  void preload(const std::stop_token&) const override { code(); }

 private:
  const SymbolIndex& code() const {
    return code_.get([&] { return SymbolIndex(tables_, SymbolIndex::Content::Code); });
  }
  const SymbolIndex& data() const {
    return data_.get([&] { return SymbolIndex(tables_, SymbolIndex::Content::Data); });
  }
  const std::vector<elf::FrameRange>& frames() const {
    return frames_.get([&] { return elf::read_frame_ranges(image_); });
  }
  const std::vector<NamedStub>& stubs() const {
    return stubs_.get([&] {
      if (!has_stubs()) return std::vector<NamedStub>();
      return name_plt_stubs(image_, *arch_->linkage, [&](ElfAddress stub, ElfAddress resolver) {
        return name_of_ifunc(stub, resolver);
      });
    });
  }

  bool has_stubs() const { return has(arch_, isa::Capability::Linkage) && image_.type() != ET_REL; }
  std::string name_of_ifunc(ElfAddress stub, ElfAddress resolver) const {
    // mold moves the ifunc's name to the stub, perhaps as "name$plt".
    std::string_view name = code().ifunc_resolved_by(stub);
    name = name.substr(0, name.find('$'));
    if (name.empty()) name = code().ifunc_resolved_by(resolver);
    return name.empty() ? name_by_address(resolver.value) : std::string(name);
  }

  // A function may end in the same instructions. A stub has no symbol, or one such as "__plt_pow".
  bool is_linkers_own(const NamedStub& stub) const {
    const std::optional<Symbol> symbol = find_in_tables(stub.start);
    return !symbol || (symbol->start == stub.start && symbol->raw_name.find("plt") != std::string_view::npos);
  }
  void add_scattered_stubs(std::vector<Symbol>& all) const {
    std::vector<const NamedStub*> found = scattered_stubs_->all();
    std::erase_if(found, [&](const NamedStub* stub) { return !is_linkers_own(*stub); });
    std::ranges::sort(found, {}, &NamedStub::start);
    std::erase_if(all, [&](const Symbol& symbol) {
      return std::ranges::binary_search(found, symbol.start, {}, &NamedStub::start);
    });
    for (const NamedStub* stub : found) all.push_back(symbol_of(*stub));
  }

  static Symbol symbol_of(const NamedStub& stub) {
    return {stub.start, stub.size, stub.name, SymbolKind::PltStub};
  }
  bool has_named_stubs(const elf::Section* section) const { return is_plt(*section) && !stubs().empty(); }

  std::optional<Symbol> find_in_go_table(ElfAddress address) const {
    return go_table_ ? go_table_->find(address) : std::nullopt;
  }
  std::optional<Symbol> find_in_tables(ElfAddress address) const {
    return code().find(address,
                       [this](ElfAddress start, ElfAddress limit) { return end_of_unsized(start, limit); });
  }

  // In a stripped file, the next symbol may be many functions away.
  ElfAddress end_of_unsized(ElfAddress start, ElfAddress limit) const {
    const auto next = std::ranges::upper_bound(frames(), start, {}, &elf::FrameRange::start);
    return next == frames().end() ? limit : std::min(limit, next->start);
  }

  // The start of `frame` up to the first symbol in it, or what the symbol at its start leaves.
  std::optional<Symbol> recover(const elf::FrameRange& frame) const {
    const std::optional<Symbol> named = find_in_tables(frame.start);
    const ElfAddress start = named ? named->end() : frame.start;
    const ElfAddress end = std::min(frame.start + frame.size, code().next_start(start));
    if (start >= end || (named && find_in_tables(start))) return std::nullopt;
    const std::scoped_lock lock(recovered_names_mutex_);
    std::string& name = recovered_names_[start];
    if (name.empty()) name = name_by_address(start.value);
    return Symbol{start, end - start, name, SymbolKind::Recovered};
  }

  // What a module takes from the kernel or from another module.
  std::optional<Symbol> find_import(ElfAddress address) const {
    if (image_.type() != ET_REL) return std::nullopt;
    const elf::SymbolTable table = table_of(image_, SHT_SYMTAB);
    const uint64_t index =
        address.value / elf::module_import_size - image_.end_address().value / elf::module_import_size;
    if (index >= table.size()) return std::nullopt;
    const elf::Symbol symbol = table[index];
    if (symbol.defined || symbol.name.empty()) return std::nullopt;
    return Symbol{symbol.address, elf::module_import_size, symbol.name, SymbolKind::Data};
  }

  const elf::File& image_;
  const isa::Arch* arch_;
  const NameSource* go_table_ = nullptr;  // only where there is no .symtab
  std::unique_ptr<elf::File> mini_debug_info_;
  std::vector<elf::SymbolTable> tables_;
  Lazy<SymbolIndex> code_;
  Lazy<SymbolIndex> data_;
  Lazy<std::vector<elf::FrameRange>> frames_;
  Lazy<std::vector<NamedStub>> stubs_;
  std::optional<ScatteredStubs> scattered_stubs_;
  mutable std::mutex recovered_names_mutex_;
  mutable std::map<ElfAddress, std::string> recovered_names_;
};

}  // namespace

std::unique_ptr<NameSource> make_elf_names(const elf::File& image, const elf::File* debug_file,
                                           const isa::Arch* arch, const NameSource* go_table) {
  return std::make_unique<ElfNames>(image, debug_file, arch, go_table);
}

}  // namespace perfsift::symbols
