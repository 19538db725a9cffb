#include "typeinfo/dwarf_source.h"

#include <dwarf.h>

#include <array>

#include "dwarf/entries.h"
#include "symbols/names.h"
#include "typeinfo/dwarf_variables.h"

namespace perfsift::typeinfo {
namespace {

using dwarf::Directory;

class DwarfSource final : public Source {
 public:
  DwarfSource(const dwarf::DebugInfo& info, std::shared_ptr<const dwarf::SharedDirectory> all_units)
      : all_units_(std::move(all_units)), reader_(info), types_(reader_, *all_units_) {}

  Types& types() override { return types_; }

  std::optional<Function> enter_function(ElfAddress start) override {
    auto unit = reader_.unit_at(start);
    if (!unit) return std::nullopt;
    if (dwarf_srclang(&*unit) == DW_LANG_Mips_Assembler) return Function{.is_assembly = true};
    const auto entry = reader_.function_at(start);
    if (!entry) return std::nullopt;
    enter_unit(*unit);
    function_ = *entry;
    return read_function(reader_, types_, *entry);
  }

  const Type* prototype_of(const symbols::Symbol& function) override {
    const auto entry = reader_.function_at(function.start);
    return entry ? &types_.at(*entry) : nullptr;
  }

  std::vector<AddressRange> private_scope() override {
    std::vector<AddressRange> ranges;
    // Optimisation at link time moves code between units, as Rust's compiler always does.
    const bool has_moved =
        dwarf::text_of(unit_, DW_AT_name) == "<artificial>" || dwarf_srclang(&unit_) == DW_LANG_Rust;
    if (!has_moved && !dwarf::inherited_attribute(function_, DW_AT_external))
      reader_.for_each_range(unit_, [&](AddressRange range) { ranges.push_back(range); });
    return ranges;
  }

  std::string_view variable_name(TypeId variable) override {
    const auto entry = types_.entry_of(variable);
    return entry ? dwarf::text_of(*entry, DW_AT_name) : "";
  }

  Variable variable_of(const symbols::Symbol& symbol) override {
    return find_variable([&](const Directory& directory) {
      const void* defined = directory.variable_at(symbol.start);
      return defined != nullptr ? defined : directory.variable_named(symbols::unversioned(symbol.raw_name));
    });
  }

  Variable definition_of(const symbols::Symbol& symbol) override {
    return variable_from(reach_entry(reader_, all_units_->get(reader_).variable_at(symbol.start)));
  }

  Variable variable_named(std::string_view name) override {
    return find_variable([&](const Directory& directory) { return directory.variable_named(name); });
  }

  std::pair<Variable, uint64_t> thread_local_at(uint64_t offset) override {
    uint64_t start = 0;
    const Variable variable = find_variable([&](const Directory& directory) -> const void* {
      const auto [entry, entry_start] = directory.thread_local_before(offset);
      const auto candidate = reach_entry(reader_, entry);
      start = entry_start;
      return candidate && offset - start < types_.of(*candidate).size ? entry : nullptr;
    });
    return {variable, offset - start};
  }

  bool unit_relies_on_others() override { return relies_on_others_; }

  bool unit_describes_types() override {
    if (describes_types_) return *describes_types_;
    bool found = false;
    dwarf::walk_below(unit_, [&](Dwarf_Die& entry, size_t) {
      const int tag = dwarf_tag(&entry);
      found = found || tag == DW_TAG_base_type || tag == DW_TAG_formal_parameter;
      return found ? dwarf::Walk::Stop : dwarf::Walk::Enter;
    });
    return *(describes_types_ = found);
  }

 private:
  using Finder = FunctionRef<const void*(const Directory&)>;

  void enter_unit(Dwarf_Die root) {
    if (root.addr == unit_.addr) return;
    unit_ = root;
    own_ = {};
    describes_types_.reset();
    // gcc describes all that a C file uses. That spares a search of the thousands of units of a kernel.
    const std::string_view producer = dwarf::text_of(root, DW_AT_producer);
    relies_on_others_ = !producer.starts_with("GNU C") || producer.starts_with("GNU C++");
  }

  std::optional<Dwarf_Die> find_entry(Finder finder) {
    for (const auto depth : {Directory::Depth::Namespaces, Directory::Depth::Functions}) {
      std::optional<Directory>& own = own_[static_cast<size_t>(depth)];
      if (!own) own.emplace().add_unit(unit_, depth);
      if (const void* found = finder(*own)) return reader_.entry_at(found);
    }
    return relies_on_others_ ? reach_entry(reader_, finder(all_units_->get(reader_))) : std::nullopt;
  }

  Variable find_variable(Finder finder) { return variable_from(find_entry(finder)); }

  Variable variable_from(std::optional<Dwarf_Die> entry) {
    return entry ? Variable{&types_.of(*entry), dwarf::text_of(*entry, DW_AT_name)} : Variable();
  }

  std::shared_ptr<const dwarf::SharedDirectory> all_units_;
  dwarf::Reader reader_;
  DwarfTypes types_;

  Dwarf_Die unit_{};
  Dwarf_Die function_{};
  bool relies_on_others_ = false;
  std::optional<bool> describes_types_;
  std::array<std::optional<Directory>, 2> own_;  // by depth
};

}  // namespace

SourceFactory dwarf_source(const dwarf::DebugInfo& info) {
  return [&info, all_units = std::make_shared<const dwarf::SharedDirectory>()] {
    return std::make_unique<DwarfSource>(info, all_units);
  };
}

}  // namespace perfsift::typeinfo
