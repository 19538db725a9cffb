#include <elf.h>

#include "base/error.h"
#include "base/text.h"
#include "elf/symbols.h"
#include "symbols/candidates.h"
#include "symbols/kcore.h"
#include "symbols/kernel_fit.h"
#include "symbols/locate.h"
#include "symbols/recorded_path.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

// The release that a module was built for, which is the first word of its "vermagic". Empty if it has none.
std::string_view release_of_module(const elf::File& file) {
  constexpr std::string_view key = "vermagic=";
  const elf::Section* section = file.find_section(".modinfo");
  for (const std::string_view item : split(section ? as_text(section->stored) : "", '\0'))
    if (item.starts_with(key)) return item.substr(key.size(), item.find(' ') - key.size());
  return {};
}

// Code as it ran refers to the kernel by address, and not by way of the module's own symbols.
class ModuleAndCore final : public NameSource {
 public:
  ModuleAndCore(std::unique_ptr<NameSource> module, std::unique_ptr<NameSource> core)
      : module_(std::move(module)), core_(std::move(core)) {}

  std::optional<Symbol> find(ElfAddress address) const override {
    const std::optional<Symbol> own = module_->find(address);
    return own ? own : core_->find(address);
  }
  std::vector<Symbol> functions() const override { return module_->functions(); }

 private:
  std::unique_ptr<NameSource> module_;
  std::unique_ptr<NameSource> core_;
};

// One module of a recording. Its ELF addresses count from the start of its code.
class ModuleLocator {
 public:
  ModuleLocator(const BinaryIdentity& binary, const Search& search)
      : binary_(binary),
        search_(search),
        name_(module_name(binary.path)),
        running_id_(search.is_running_kernel() ? search.loaded_build_id(name_) : BuildId()),
        id_(binary.build_id.empty() && search.options().symfs.empty() ? running_id_ : binary.build_id) {}

  Located locate() && {
    Candidates candidates(id_, search_, FileRole::Kernel);
    std::unique_ptr<elf::File> image = candidates.first_with_code(places());
    if (const auto misfit = image && id_.empty() ? find_file_misfit(*image) : std::nullopt) {
      refusal_ = fmt::format("{}: not the module that was recorded ({})", image->path(), *misfit);
      image.reset();
    }
    if (!image || !image->address_of(FileOffset()))
      if (auto names = names_from_kallsyms()) return without_file(std::move(names));
    if (!image)
      if (const auto path = search_.debuginfod().fetch(Debuginfod::Artifact::Executable, binary_.build_id,
                                                       base_name(binary_.path)))
        image = candidates.open(*path);
    if (image) return with_file(std::move(image));

    constexpr std::string_view advice =
        "put the module under a --symfs folder, or give --kallsyms a copy from the recorded boot";
    if (refusal_) return {.problem = Problem{Problem::Kind::Stale, fmt::format("{}; {}", *refusal_, advice)}};
    return {.problem = candidates.problem(fmt::format("{}: not found{}", binary_.path, list_note_), advice)};
  }

 private:
  Located with_file(const std::shared_ptr<const elf::File>& file) const {
    if (!search_.kernel().has_kcore()) return {.image = file};
    const auto find_code = [&binary = binary_, &search = search_, file]() -> Code {
      KernelMemory memory = KernelMemory::copy_of(*file);
      patch_module(memory, search.kernel().kcore(), binary.load_address);
      return {std::move(memory).as_file(file->path())};
    };
    return {.image = file, .find_code = find_code};
  }

  Located without_file(std::unique_ptr<NameSource> names) const {
    if (!search_.kernel().has_kcore()) return {.names = std::move(names), .origin = ElfAddress()};
    const auto find_code = [&binary = binary_, &search = search_]() -> Code {
      const elf::File& kcore = search.kernel().kcore();
      auto memory = module_in_kcore(kcore, binary.load_address, binary.size);
      return memory ? Code{std::move(*memory).as_file(kcore.path())} : Code{};
    };
    auto core = search_.kernel().given_kallsyms()->core_names(-binary_.load_address.value);
    return {.names = std::make_unique<ModuleAndCore>(std::move(names), std::move(core)),
            .origin = ElfAddress(),
            .find_code = find_code};
  }

  std::vector<std::string> places() const {
    std::vector<std::string> paths;
    if (const size_t suffix = binary_.path.rfind(".ko"); suffix != std::string::npos) {
      const std::string plain = binary_.path.substr(0, suffix) + ".ko";
      paths = {plain, plain + ".zst", plain + ".xz", plain + ".gz", "/usr/lib/debug" + plain};
    }
    if (!id_.empty()) paths.push_back(system_debug_path(id_));

    std::vector<std::string> places = search_.under_symfs(paths);
    if (!id_.empty() || (search_.options().symfs.empty() && search_.is_running_kernel()))
      places.insert(places.end(), paths.begin(), paths.end());
    std::ranges::move(search_.cache_paths(id_, "elf"), std::back_inserter(places));
    return places;
  }

  // Why `file` cannot be the recorded module, where no build id tells.
  std::optional<std::string> find_file_misfit(const elf::File& file) {
    // With versioned symbols, a kernel loads modules that were built for other releases.
    const std::string_view release = release_of_module(file);
    const std::string& recorded = search_.host().os_release;
    const bool must_match =
        !file.find_section("__versions") || binary_.path.find(recorded + "/kernel/") != std::string::npos;
    if (must_match && !release.empty() && !recorded.empty() && release != recorded)
      return fmt::format("it is for the kernel {}, and the recording is of {}", release, recorded);
    const uint64_t code_size = file.segments().empty() ? 0 : file.segments().front().file_size;
    if (binary_.size != 0 && code_size > binary_.size)
      return fmt::format("its code takes {} bytes, and all of the recorded one {}", code_size, binary_.size);

    const std::unique_ptr<NameSource> listed = names_in(search_.kernel().given_kallsyms());
    const elf::SymbolTable table(file, listed ? file.find_section_of_type(SHT_SYMTAB) : nullptr);
    for (size_t index = 0; index < table.size(); ++index) {
      const elf::Symbol symbol = table[index];
      if (symbol.type != STT_FUNC || !symbol.defined || symbol.address.value >= code_size) continue;
      if (const auto found = listed->find(symbol.address); !found || found->start != symbol.address)
        return fmt::format("kallsyms does not have {} where this file has it", symbol.name);
    }
    return std::nullopt;
  }

  // The kernel lists its newest module first, and that usually lies highest. A module's symbols are in no
  // order, so with some of them missing the others would claim their code.
  bool may_be_cut_within(const Kallsyms& list) const {
    return list.last_module() == name_ &&
           std::ranges::any_of(search_.kernel().modules(), [&](const BinaryIdentity* other) {
             return other->load_address < binary_.load_address && !list.has_module(module_name(other->path));
           });
  }

  std::unique_ptr<NameSource> names_in(const Kallsyms* list) {
    const Binary* core = search_.kernel().core();
    if (!list || (core && refuse_kallsyms(*list, core->identity(), search_))) return nullptr;
    std::unique_ptr<NameSource> names = list->module_names(name_, binary_.load_address, binary_.size);
    if (names && !may_be_cut_within(*list)) return names;
    list_note_ = fmt::format(", and {} {}", list->path(),
                             names                     ? "is cut short within its symbols"
                             : list->has_module(name_) ? "is from another boot, which had it elsewhere"
                                                       : "does not list it");
    return nullptr;
  }

  std::unique_ptr<NameSource> names_from_kallsyms() {
    const KernelSearch& kernel = search_.kernel();
    if (kernel.given_kallsyms()) return names_in(kernel.given_kallsyms());
    // A module may have been rebuilt and loaded again at the same address. The cached list has no build ids.
    if (!running_id_.empty() && (binary_.build_id.empty() || running_id_ == binary_.build_id))
      if (auto names = names_in(kernel.running_kallsyms())) return names;
    return names_in(kernel.cached_kallsyms());
  }

  const BinaryIdentity& binary_;
  const Search& search_;
  const std::string name_;
  const BuildId running_id_;
  const BuildId id_;
  std::optional<std::string> refusal_;  // of a file
  std::string list_note_;
};

}  // namespace

Located locate_module(const BinaryIdentity& binary, const Search& search) {
  return ModuleLocator(binary, search).locate();
}

}  // namespace perfsift::symbols
