#include "typeinfo/dwarf_variables.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/entries.h"

namespace perfsift::typeinfo {
namespace {

struct PartLocation {
  Term term;
  bool is_in_memory = true;
};

std::optional<PartLocation> start_of_part(const Dwarf_Op& first, const std::optional<Term>& frame_base) {
  const auto based = [](uint64_t base, uint64_t offset, bool is_in_memory) {
    return PartLocation{{.base = static_cast<uint32_t>(base), .offset = static_cast<int32_t>(offset)},
                        is_in_memory};
  };
  if (first.atom >= DW_OP_reg0 && first.atom <= DW_OP_reg31) return based(first.atom - DW_OP_reg0, 0, false);
  if (first.atom >= DW_OP_breg0 && first.atom <= DW_OP_breg31)
    return based(first.atom - DW_OP_breg0, first.number, true);
  if (first.atom == DW_OP_call_frame_cfa) return based(Term::cfa, 0, true);
  if (first.atom == DW_OP_fbreg && frame_base)
    return based(frame_base->base, frame_base->offset + first.number, true);
  return std::nullopt;
}

// Empty for an expression that is more than a register, constants and one load.
std::optional<PartLocation> read_part(std::span<const Dwarf_Op> operations,
                                      const std::optional<Term>& frame_base) {
  std::optional<PartLocation> part =
      operations.empty() ? std::nullopt : start_of_part(operations[0], frame_base);
  for (size_t next = 1; part && next < operations.size(); ++next) {
    Term& term = part->term;
    int64_t& sum = term.is_loaded ? term.addend : term.offset;
    const Dwarf_Op& operation = operations[next];
    const auto constant = dwarf::pushed_constant(operation);
    const uint8_t following = next + 1 < operations.size() ? operations[next + 1].atom : 0;
    if (operation.atom == DW_OP_plus_uconst) {
      sum += static_cast<int32_t>(operation.number);
    } else if (constant && (following == DW_OP_plus || following == DW_OP_minus)) {
      sum += int64_t{static_cast<int32_t>(*constant)} * (following == DW_OP_plus ? 1 : -1);
      ++next;
    } else if (operation.atom == DW_OP_deref && !term.is_loaded) {
      term.is_loaded = true;
    } else if (operation.atom == DW_OP_stack_value) {
      part->is_in_memory = false;
    } else if (operation.atom != DW_OP_GNU_uninit) {
      return std::nullopt;
    }
  }
  return part;
}

class VariableReader {
 public:
  VariableReader(dwarf::Reader& reader, DwarfTypes& types) : reader_(reader), types_(types) {}

  Function read(Dwarf_Die function) {
    if (Dwarf_Attribute base; dwarf_attr(&function, DW_AT_frame_base, &base)) {
      const std::vector<dwarf::LocationEntry> entries = reader_.locations(base);
      const auto part = entries.size() == 1 ? read_part(entries[0].operations, std::nullopt) : std::nullopt;
      if (part && !part->term.is_loaded) frame_base_ = part->term;
    }
    reader_.for_each_range(function,
                           [&](AddressRange range) { found_.entry = found_.entry.value_or(range.start); });
    scopes_ = {function};
    dwarf::walk_below(function, [&](Dwarf_Die& entry, size_t depth) {
      scopes_.resize(depth + 1);
      switch (dwarf_tag(&entry)) {
        case DW_TAG_formal_parameter:
        case DW_TAG_variable: add_variable(entry); return dwarf::Walk::Skip;
        case DW_TAG_call_site:
          add_call(entry, DW_AT_call_return_pc, DW_AT_call_origin);
          return dwarf::Walk::Skip;
        case DW_TAG_GNU_call_site:
          add_call(entry, DW_AT_low_pc, DW_AT_abstract_origin);
          return dwarf::Walk::Skip;
        case DW_TAG_lexical_block:
        case DW_TAG_inlined_subroutine:
        case DW_TAG_GNU_formal_parameter_pack:
          scopes_.push_back(dwarf::has_code(entry) ? entry : scopes_.back());
          return dwarf::Walk::Enter;
        default: return dwarf::Walk::Skip;
      }
    });
    std::ranges::stable_sort(found_.calls, {}, &CallSite::return_address);
    return std::move(found_);
  }

 private:
  void add_call(Dwarf_Die& site, unsigned address_attribute, unsigned callee_attribute) {
    Dwarf_Attribute attribute;
    ElfAddress address;
    const auto callee = dwarf::target_of(site, callee_attribute);
    if (callee && dwarf_formaddr(dwarf_attr(&site, address_attribute, &attribute), &address.value) == 0)
      found_.calls.push_back({address, id_of(*callee)});
  }

  void add_variable(Dwarf_Die& variable) {
    Dwarf_Attribute location;
    if (!dwarf_attr(&variable, DW_AT_location, &location)) return;
    const Type& type = types_.of(variable);
    if (type.kind == Type::Kind::Integer || type.kind == Type::Kind::Float || type.kind == Type::Kind::Void)
      return;
    for (const dwarf::LocationEntry& entry : reader_.locations(location)) {
      if (entry.range.end != ElfAddress(UINT64_MAX))
        add_parts(variable, type, entry.range, entry.operations);
      else
        reader_.for_each_range(
            scopes_.back(), [&](AddressRange range) { add_parts(variable, type, range, entry.operations); });
    }
  }

  void add_parts(Dwarf_Die variable, const Type& type, AddressRange range,
                 std::span<const Dwarf_Op> operations) {
    for (uint64_t offset = 0; !operations.empty();) {
      const auto end = std::ranges::find(operations, DW_OP_piece, &Dwarf_Op::atom);
      const auto length = static_cast<size_t>(end - operations.begin());
      if (std::ranges::count(operations.first(length), DW_OP_bit_piece, &Dwarf_Op::atom) != 0) return;
      const uint64_t size = end != operations.end() ? static_cast<uint32_t>(end->number) : type.size;
      if (const auto part = read_part(operations.first(length), frame_base_))
        found_.bindings.push_back(
            {range, &type, offset, size, part->term, part->is_in_memory, id_of(variable)});
      offset += size;
      operations = operations.subspan(std::min(length + 1, operations.size()));
    }
  }

  dwarf::Reader& reader_;
  DwarfTypes& types_;
  std::optional<Term> frame_base_;
  std::vector<Dwarf_Die> scopes_;  // by depth, the innermost one that has code
  Function found_;
};

}  // namespace

Function read_function(dwarf::Reader& reader, DwarfTypes& types, Dwarf_Die function) {
  return VariableReader(reader, types).read(function);
}

}  // namespace perfsift::typeinfo
