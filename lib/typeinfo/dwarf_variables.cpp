#include "typeinfo/dwarf_variables.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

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

// The number of operations up to the last sum of a register and an index that is scaled to words; 0 if
// there is none. gcc describes array[index] so, and may spell out how the index is computed.
size_t length_of_element_address(std::span<const Dwarf_Op> operations, unsigned word_size) {
  for (size_t end = operations.size(); end > 4; --end)
    if (operations[end - 1].atom == DW_OP_plus && operations[end - 2].atom >= DW_OP_breg0 &&
        operations[end - 2].atom <= DW_OP_breg31 && operations[end - 3].atom == DW_OP_shl &&
        operations[end - 4].atom == (word_size == 8 ? DW_OP_lit3 : DW_OP_lit2))
      return end;
  return 0;
}

// Empty for an expression that is more than a register, an index of words, constants and one load.
std::optional<PartLocation> read_part(std::span<const Dwarf_Op> operations,
                                      const std::optional<Term>& frame_base, unsigned word_size) {
  if (operations.empty()) return std::nullopt;
  const size_t element = length_of_element_address(operations, word_size);
  std::optional<PartLocation> part = start_of_part(operations[element != 0 ? element - 2 : 0], frame_base);
  if (part) part->term.is_indexed = element != 0;
  for (size_t next = std::max<size_t>(element, 1); part && next < operations.size(); ++next) {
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

bool is_plain_register(const Binding& binding) {
  const Term& term = binding.term;
  return !binding.is_in_memory && !term.is_loaded && !term.is_indexed && term.offset == 0;
}

class VariableReader {
 public:
  VariableReader(dwarf::Reader& reader, DwarfTypes& types) : reader_(reader), types_(types) {}

  Function read(Dwarf_Die function) {
    if (Dwarf_Attribute base; dwarf_attr(&function, DW_AT_frame_base, &base)) {
      const std::vector<dwarf::LocationEntry> entries = reader_.locations(base);
      const auto part = entries.size() == 1
                            ? read_part(entries[0].operations, std::nullopt, types_.pointer_size())
                            : std::nullopt;
      if (part && !part->term.is_loaded && !part->term.is_indexed) frame_base_ = part->term;
    }
    reader_.for_each_range(function,
                           [&](AddressRange range) { found_.entry = found_.entry.value_or(range.start); });
    scopes_ = {function};
    dwarf::walk_below(function, [&](Dwarf_Die& entry, size_t depth) {
      scopes_.resize(depth + 1);
      while (!void_pointers_.empty() && void_pointers_.back().depth > scopes_.size())
        void_pointers_.pop_back();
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
  struct VoidPointer {
    size_t depth = 0;  // of its scope
    Binding binding;
  };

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
    const size_t first = found_.bindings.size();
    for (const dwarf::LocationEntry& entry : reader_.locations(location)) {
      if (entry.range.end != ElfAddress(UINT64_MAX))
        add_parts(variable, type, entry.range, entry.operations);
      else
        reader_.for_each_range(
            scopes_.back(), [&](AddressRange range) { add_parts(variable, type, range, entry.operations); });
    }
    if (type.kind != Type::Kind::Pointer || first == found_.bindings.size()) return;
    if (const Type& target = types_.target(type); target.kind == Type::Kind::Void) {
      for (const Binding& binding : std::span(found_.bindings).subspan(first))
        if (is_plain_register(binding)) void_pointers_.push_back({scopes_.size(), binding});
    } else if (target.is_record() && !void_pointers_.empty() && is_in_inner_block()) {
      confine_cast(first);
    }
  }

  // gcc wraps the whole body of an inlined function in a block.
  bool is_in_inner_block() {
    return scopes_.size() > 1 && dwarf_tag(&scopes_.back()) == DW_TAG_lexical_block &&
           dwarf_tag(&scopes_[scopes_.size() - 2]) != DW_TAG_inlined_subroutine;
  }

  // A block may cast a void pointer from outside it, and the next block may use that memory as another type.
  // gcc lets the variable's location run on past its block. The variable has the bindings from `first` on.
  void confine_cast(size_t first) {
    const std::vector<Binding> own(found_.bindings.begin() + static_cast<ptrdiff_t>(first),
                                   found_.bindings.end());
    std::vector<Binding> sources;
    for (const VoidPointer& pointer : void_pointers_) {
      const Binding& source = pointer.binding;
      const auto is_copy = [&](const Binding& cast) {
        return is_plain_register(cast) && cast.term.base == source.term.base &&
               cast.range.start < source.range.end && source.range.start < cast.range.end;
      };
      if (pointer.depth < scopes_.size() && std::ranges::any_of(own, is_copy)) sources.push_back(source);
    }
    if (sources.empty()) return;
    std::vector<AddressRange> block;
    reader_.for_each_range(scopes_.back(), [&](AddressRange range) { block.push_back(range); });
    std::ranges::sort(block, {}, &AddressRange::start);

    const auto add_within = [&](Binding binding, ElfAddress start, ElfAddress end) {
      binding.range = {std::max(binding.range.start, start), std::min(binding.range.end, end)};
      if (binding.range.start < binding.range.end) found_.bindings.push_back(binding);
    };
    found_.bindings.resize(first);
    for (const Binding& cast : own)
      for (const AddressRange range : block) add_within(cast, range.start, range.end);
    for (Binding ended : sources) {
      ended.type = own[0].type;
      ended.is_ended_cast = true;
      ElfAddress outside = ended.range.start;
      for (const AddressRange range : block)
        add_within(ended, std::exchange(outside, range.end), range.start);
      add_within(ended, outside, ended.range.end);
    }
  }

  void add_parts(Dwarf_Die variable, const Type& type, AddressRange range,
                 std::span<const Dwarf_Op> operations) {
    for (uint64_t offset = 0; !operations.empty();) {
      const auto end = std::ranges::find(operations, DW_OP_piece, &Dwarf_Op::atom);
      const auto length = static_cast<size_t>(end - operations.begin());
      if (std::ranges::count(operations.first(length), DW_OP_bit_piece, &Dwarf_Op::atom) != 0) return;
      const uint64_t size = end != operations.end() ? static_cast<uint32_t>(end->number) : type.size;
      if (const auto part = read_part(operations.first(length), frame_base_, types_.pointer_size()))
        found_.bindings.push_back(
            {range, &type, offset, size, part->term, part->is_in_memory, id_of(variable)});
      offset += size;
      operations = operations.subspan(std::min(length + 1, operations.size()));
    }
  }

  dwarf::Reader& reader_;
  DwarfTypes& types_;
  std::optional<Term> frame_base_;
  std::vector<Dwarf_Die> scopes_;           // by depth, the innermost one that has code
  std::vector<VoidPointer> void_pointers_;  // those in registers, of the open scopes
  Function found_;
};

}  // namespace

Function read_function(dwarf::Reader& reader, DwarfTypes& types, Dwarf_Die function) {
  return VariableReader(reader, types).read(function);
}

}  // namespace perfsift::typeinfo
