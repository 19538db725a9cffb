#include "symbols/binary.h"

#include <elf.h>

#include "base/error.h"
#include "base/lazy.h"
#include "base/text.h"
#include "dwarf/debug_info.h"
#include "isa/arch.h"
#include "symbols/debug_files.h"
#include "symbols/elf_names.h"
#include "symbols/found_symbols.h"
#include "symbols/go_table.h"
#include "symbols/jit_dump.h"
#include "symbols/jit_names.h"
#include "symbols/kernel_btf.h"
#include "symbols/locate.h"
#include "symbols/names.h"
#include "symbols/recorded_path.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

// All that is known of code that the kernel generated is in the recording.
class OneFunction final : public NameSource {
 public:
  explicit OneFunction(const BinaryIdentity& binary) : symbol_{ElfAddress(), binary.size, binary.path} {}

  std::optional<Symbol> find(ElfAddress address) const override {
    return symbol_.holds(address) ? std::optional(symbol_) : std::nullopt;
  }
  std::vector<Symbol> functions() const override { return {symbol_}; }

 private:
  Symbol symbol_;
};

Located locate(const BinaryIdentity& binary, const Search& search) {
  switch (binary.kind) {
    case BinaryKind::File: return locate_file(binary, search);
    case BinaryKind::Vdso: return locate_vdso(binary, search);
    case BinaryKind::Jit: return locate_jit_map(binary, search);
    case BinaryKind::JitDump: return locate_jit_dump(binary, search);
    case BinaryKind::Kernel: return locate_kernel(binary, search);
    case BinaryKind::Module: return locate_module(binary, search);
    case BinaryKind::Bpf: return {.names = std::make_unique<OneFunction>(binary), .origin = ElfAddress()};
    case BinaryKind::Memory: break;
  }
  return {};
}

std::string short_name_of(const BinaryIdentity& binary) {
  if (binary.kind == BinaryKind::Jit) return fmt::format("[JIT] tid {}", binary.pid);
  if (binary.kind == BinaryKind::Module) return "[" + module_name(binary.path) + "]";
  const std::string name(base_name(binary.path));
  // perf inject writes a file for each compilation. As one binary, a method's compilations share a row.
  return is_jitted_file(binary.path) ? name.substr(0, name.rfind('-')) + ".so" : name;
}

bool have_same_code(const elf::File& one, const elf::File& other) {
  return std::ranges::equal(one.segments(), other.segments(),
                            [&](const elf::Segment& a, const elf::Segment& b) {
                              return a.address == b.address &&
                                     std::ranges::equal(one.bytes_at(a.address), other.bytes_at(b.address));
                            });
}

}  // namespace

struct Binary::State {
  State(BinaryIdentity own_identity, const Search& shared_search)
      : identity(std::move(own_identity)), short_name(short_name_of(identity)), search(shared_search) {}

  // Preloading does not count as use: whether it has begun is a race, and warnings must not depend on that.
  State& in_use() {
    if (!is_used.load(std::memory_order_relaxed)) is_used = true;
    return *this;
  }

  const Located& located() const {
    return lazy_located.get([&] {
      if (identity.kind != BinaryKind::File || identity.code_map.size != 0) return locate(identity, search);
      BinaryIdentity with_code = identity;
      with_code.code_map = later_code_map();
      return locate(with_code, search);
    });
  }

  CodeMap later_code_map() const {
    const std::scoped_lock lock(mutex);
    return noted_code_map;
  }

  const GoTable* go_table() const {
    const elf::File* image = identity.kind == BinaryKind::File ? located().image.get() : nullptr;
    return lazy_go_table.get([&] { return image ? GoTable::open(*image) : nullptr; }).get();
  }

  const elf::File* local_debug_file() const {
    if (located().lone_debug_file) return located().lone_debug_file.get();
    const auto& image = located().image;
    return lazy_local_debug_file
        .get([&] { return image ? find_debug_file(*image, identity, search) : nullptr; })
        .get();
  }

  const elf::File* debug_file() const {
    const auto& image = located().image;
    if (!image || local_debug_file() || dwarf::has_dwarf(*image)) return local_debug_file();
    return lazy_fetched_debug_file
        .get([&] { return fetch_debug_file(image->build_id(), short_name, search); })
        .get();
  }

  std::unique_ptr<dwarf::DebugInfo> open_debug_info() const {
    const elf::File* image = located().image.get();
    const elf::File* file = image && dwarf::has_dwarf(*image) ? image : debug_file();
    if (!file) return nullptr;
    return dwarf::DebugInfo::open(*file, (image ? image : file)->path(),
                                  [this](const std::string& path, const BuildId& id) {
                                    return find_dwarf_supplement(path, id, search);
                                  });
  }

  const Code& code() const {
    return lazy_code.get([&] {
      try {
        return located().find_code ? located().find_code() : Code{located().image};
      } catch (const Error& error) {
        return Code{.why_absent = error.what()};
      }
    });
  }

  const isa::Arch* arch() const { return code().image ? isa::find_arch(*code().image) : nullptr; }

  const NameSource* names() const { return located().names ? located().names.get() : image_names(); }

  const NameSource* image_names() const {
    const Located& found = located();
    if (!found.image && !found.lone_debug_file) return nullptr;
    const auto make = [&] {
      if (!found.image) return make_elf_names(*found.lone_debug_file, nullptr, nullptr, nullptr);
      // Names alone are worth a download only when the binary has none.
      const bool has_names =
          found.image->find_section_of_type(SHT_SYMTAB) || found.image->find_section(".gnu_debugdata");
      return make_elf_names(*found.image, has_names || go_table() ? local_debug_file() : debug_file(),
                            isa::find_arch(*found.image),
                            found.image->find_section_of_type(SHT_SYMTAB) ? nullptr : go_table());
    };
    return lazy_elf_names.get(make).get();
  }

  const BinaryIdentity identity;
  const std::string short_name;
  const Search& search;
  std::atomic<bool> is_used = false;
  mutable std::mutex mutex;
  CodeMap noted_code_map;
  Lazy<Located> lazy_located;
  Lazy<Code> lazy_code;
  Lazy<isa::Context> lazy_code_context;
  Lazy<std::unique_ptr<Btf>> lazy_btf;
  Lazy<std::unique_ptr<GoTable>> lazy_go_table;
  Lazy<std::unique_ptr<SourceMap>> lazy_source_map;
  Lazy<std::unique_ptr<elf::File>> lazy_local_debug_file;
  Lazy<std::unique_ptr<elf::File>> lazy_fetched_debug_file;
  Lazy<std::unique_ptr<NameSource>> lazy_elf_names;
  Lazy<std::vector<Symbol>> lazy_functions;
  Lazy<std::unique_ptr<dwarf::DebugInfo>> lazy_debug_info;
  FoundSymbols found_symbols;
};

Binary::Binary(BinaryIdentity identity, const Search& search)
    : state_(std::make_unique<State>(std::move(identity), search)) {}
Binary::~Binary() = default;

const BinaryIdentity& Binary::identity() const { return state_->identity; }
const std::string& Binary::short_name() const { return state_->short_name; }

BuildId Binary::build_id() const {
  if (!identity().build_id.empty() && identity().kind != BinaryKind::Vdso) return identity().build_id;
  const Located& located = state_->in_use().located();
  return located.image ? located.image->build_id() : located.build_id;
}

std::optional<ElfAddress> Binary::elf_address(FileOffset offset) const {
  const Located& located = state_->in_use().located();
  if (located.lone_debug_file) {
    const elf::Section* section = located.lone_debug_file->section_at(*located.origin + offset.value);
    if (!section || !section->is_code()) return std::nullopt;
  }
  if (located.origin) return *located.origin + offset.value;
  return located.image ? located.image->address_of(offset) : std::nullopt;
}

const Symbol* Binary::symbol_at(ElfAddress address, JitLines lines) const {
  if (const Symbol* known = state_->found_symbols.at(address)) return known;
  const NameSource* names = state_->in_use().names();
  if (!names) return nullptr;
  const JitMap* jit_map = state_->located().jit_map;
  if (jit_map && lines.oldest == 0) return jit_map->last_line_at(address);
  std::optional<Symbol> symbol = jit_map ? jit_map->find(address, lines) : names->find(address);
  // kallsyms has no sizes, so only a vmlinux can tell a variable from the unnamed data after it.
  const bool is_data = symbol && symbol->kind == SymbolKind::Data;
  if (is_data && state_->located().image && state_->located().names)
    symbol = state_->image_names()->find(address);
  if (!symbol) return nullptr;
  const Symbol* kept = state_->found_symbols.keep(*symbol);
  if (!is_data && state_->found_symbols.has_index() && names->holds_no_other(*symbol))
    state_->found_symbols.index(*kept, address);
  return kept;
}

std::span<const Symbol> Binary::functions() const {
  const NameSource* names = state_->in_use().names();
  return state_->lazy_functions.get([&] { return names ? names->functions() : std::vector<Symbol>(); });
}

std::string_view Binary::unit_of(ElfAddress start) const {
  const NameSource* names = state_->in_use().names();
  return names ? names->unit_of(start) : "";
}

bool Binary::lists_jit_code(RuntimeAddress address) const {
  const JitMap* map = state_->located().jit_map;
  return map && map->last_line_at(ElfAddress(address.value));
}

const JitHistory* Binary::jit_history() const { return state_->located().jit_history.get(); }
const JitDump* Binary::jit_dump() const { return state_->in_use().located().jit_dump; }

void Binary::note_code_map(const CodeMap& map) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->noted_code_map.size == 0) state_->noted_code_map = map;
}

bool Binary::was_mapped_as_code() const {
  return identity().code_map.size != 0 || state_->later_code_map().size != 0;
}

void Binary::preload(const std::stop_token& stop) const {
  if (stop.stop_requested()) return;
  if (const NameSource* names = state_->names()) names->preload(stop);
}

const elf::File* Binary::image() const { return state_->in_use().code().image.get(); }
std::string_view Binary::why_no_image() const { return state_->in_use().code().why_absent; }
bool Binary::is_program() const {
  return identity().kind == BinaryKind::File &&
         (!is_library_name(short_name()) || (image() && image()->type() == ET_EXEC));
}

const elf::File* Binary::debug_file() const { return state_->in_use().debug_file(); }
const isa::Arch* Binary::arch() const { return state_->in_use().arch(); }

const isa::Context& Binary::code_context() const {
  return state_->in_use().lazy_code_context.get([&] {
    return isa::Context{image(), has(arch(), isa::Capability::Linkage)
                                     ? arch()->linkage->global_pointer(*image())
                                     : std::nullopt};
  });
}

const dwarf::DebugInfo* Binary::debug_info() const {
  return state_->in_use().lazy_debug_info.get([&] { return state_->open_debug_info(); }).get();
}

const Btf* Binary::btf() const {
  return state_->in_use().lazy_btf.get([&] { return find_kernel_btf(*this, state_->search); }).get();
}

const GoTable* Binary::go_table() const { return state_->in_use().go_table(); }

const SourceMap* Binary::source_map() const {
  if (const JitDump* dump = jit_dump()) return dump->has_lines() ? dump : nullptr;
  return state_->in_use()
      .lazy_source_map.get([&] { return make_source_map(debug_info(), go_table()); })
      .get();
}

const FileHost& Binary::file_host() const { return state_->search.file_host(); }

bool Binary::is_loaded() const { return state_->is_used; }
const std::optional<Problem>& Binary::problem() const { return state_->in_use().located().problem; }

bool is_same_code(const Binary& one, const Binary& other) {
  const BinaryIdentity& a = one.identity();
  const BinaryIdentity& b = other.identity();
  if (a.kind != b.kind || a.path != b.path) return false;
  if (!a.build_id.empty() && !b.build_id.empty()) return a.build_id == b.build_id;
  if (a.kind != BinaryKind::File && a.kind != BinaryKind::Vdso) return false;
  if (one.build_id() != other.build_id()) return false;
  if (!one.build_id().empty()) return true;
  // Two packs may each have a file of their own at one path.
  if (one.image() && other.image())
    return one.image()->path() == other.image()->path() &&
           ((!one.file_host().is_pack() && !other.file_host().is_pack()) ||
            have_same_code(*one.image(), *other.image()));
  return !one.image() && !other.image() && a.kind == BinaryKind::File && a.file.is_same_as(b.file);
}

}  // namespace perfsift::symbols
