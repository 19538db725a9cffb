// BTF knows functions and variables by name only, and nothing of locals. So a function's symbol gives its
// prototype, and the data-flow pass follows the parameters from the registers that they arrive in.

#include "typeinfo/btf_source.h"

#include <bpf/btf.h>

#include "base/lazy.h"
#include "elf/file.h"
#include "typeinfo/btf_types.h"

namespace perfsift::typeinfo {
namespace {

// The names that several functions have. BTF may describe only one of those, and does not say which.
class SharedNames {
 public:
  explicit SharedNames(const symbols::Binary& binary) : binary_(binary) {}

  bool contains(std::string_view name) const {
    const auto find_all = [&] {
      HashSet<std::string_view> seen;
      HashSet<std::string_view> repeated;
      seen.reserve(binary_.functions().size());
      for (const symbols::Symbol& function : binary_.functions())
        if (!seen.insert(function.raw_name).second) repeated.insert(function.raw_name);
      return repeated;
    };
    return names_.get(find_all).contains(name);
  }

 private:
  const symbols::Binary& binary_;
  Lazy<HashSet<std::string_view>> names_;
};

class BtfSource final : public Source {
 public:
  BtfSource(const symbols::Binary& binary, std::shared_ptr<const SharedNames> shared_names)
      : binary_(binary), btf_(*binary.btf()), shared_names_(std::move(shared_names)), types_(btf_) {}

  Types& types() override { return types_; }

  std::optional<Function> enter_function(ElfAddress start) override {
    const symbols::Symbol* symbol = binary_.symbol_at(start);
    if (symbol == nullptr || symbol->raw_name.find(".cold") != std::string_view::npos)
      return Function{.describes_locals = false};
    return Function{.describes_locals = false, .entry = symbol->start, .prototype = prototype_of(*symbol)};
  }

  // The compiler's clones, such as f.isra.0, take other parameters than f does, and BTF does not list them.
  const Type* prototype_of(const symbols::Symbol& function) override {
    if (function.raw_name.find('.') != std::string_view::npos || shared_names_->contains(function.raw_name))
      return nullptr;
    const Type& type = types_.at(btf_.find(BTF_KIND_FUNC, function.raw_name));
    return type.kind == Type::Kind::Function ? &type : nullptr;
  }

  Variable variable_of(const symbols::Symbol& symbol) override {
    const auto [variable, offset] = variable_at(symbol.start);
    return variable.type != nullptr && offset == 0 ? variable : variable_named(symbol.raw_name);
  }

  Variable variable_named(std::string_view name) override {
    // BTF may list only per-CPU variables. This array is not one, but every use of another CPU's copy reads
    // it.
    if (name == "__per_cpu_offset") return {&types_.array_of_words(), name};
    return variable_with_id(btf_.find(BTF_KIND_VAR, name));
  }

  std::pair<Variable, uint64_t> variable_at(ElfAddress address) override {
    const uint64_t offset = address - per_cpu_start();
    const auto found = binary_.identity().kind == symbols::BinaryKind::Kernel
                           ? btf_.per_cpu_variable_at(offset)
                           : std::nullopt;
    if (!found) return {};
    return {variable_with_id(found->id), offset - found->offset};
  }

  const Type* task_type() override {
    const uint32_t id = btf_.find(BTF_KIND_STRUCT, "task_struct");
    return id != 0 ? &types_.at(id) : nullptr;
  }

 private:
  // Without the section, per-CPU variables are either linked at 0 or found by their symbols.
  ElfAddress per_cpu_start() {
    if (!per_cpu_start_) {
      const elf::Section* section = binary_.image()->find_section(".data..percpu");
      per_cpu_start_ = section != nullptr ? section->address : ElfAddress();
    }
    return *per_cpu_start_;
  }

  Variable variable_with_id(uint32_t id) {
    const btf_type* entry = btf_.type(id);
    if (entry == nullptr) return {};
    return {&types_.at(id), btf_.text(entry->name_off)};
  }

  const symbols::Binary& binary_;
  const symbols::Btf& btf_;
  std::shared_ptr<const SharedNames> shared_names_;
  BtfTypes types_;
  std::optional<ElfAddress> per_cpu_start_;
};

}  // namespace

SourceFactory btf_source(const symbols::Binary& binary) {
  return [&binary, names = std::make_shared<const SharedNames>(binary)] {
    return std::make_unique<BtfSource>(binary, names);
  };
}

}  // namespace perfsift::typeinfo
