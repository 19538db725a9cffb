// Zydis names instructions as Intel's manual does. objdump differs in its choice among synonyms, in folding
// comparison predicates into the name, and for AT&T syntax in suffixes that give sizes no register gives.

#include "arch/x86/mnemonic.h"

#include <algorithm>

namespace perfsift::arch::x86 {
namespace {

using Synonym = std::pair<std::string_view, std::string_view>;

char size_letter(unsigned bits) { return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q'; }

std::string_view ignored_prefix_name(uint8_t prefix) {
  switch (prefix) {
    case 0x26: return "es ";
    case 0x2e: return "cs ";
    case 0x36: return "ss ";
    case 0x3e: return "ds ";
    case 0x64: return "fs ";
    case 0x65: return "gs ";
    case 0x66: return "data16 ";
    case 0xf2: return "repnz ";
    case 0xf3: return "repz ";
    default: return "";
  }
}

void append_prefixes(std::string& out, const ZydisDecodedInstruction& instruction, Operands operands) {
  static constexpr auto effective = std::to_array<std::pair<ZydisInstructionAttributes, std::string_view>>({
      {ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire "},
      {ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease "},
      {ZYDIS_ATTRIB_HAS_LOCK, "lock "},
      {ZYDIS_ATTRIB_HAS_REP, "rep "},
      {ZYDIS_ATTRIB_HAS_REPE, "repz "},
      {ZYDIS_ATTRIB_HAS_REPNE, "repnz "},
      {ZYDIS_ATTRIB_HAS_NOTRACK, "notrack "},
      {ZYDIS_ATTRIB_HAS_BND, "bnd "},
  });
  for (const auto& prefix : std::span(instruction.raw.prefixes, instruction.raw.prefix_count)) {
    const bool void_segment =
        (prefix.value & 0xe7) == 0x26 && (instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) == 0;
    if (prefix.type == ZYDIS_PREFIX_TYPE_IGNORED || void_segment) out += ignored_prefix_name(prefix.value);
    if (prefix.value == 0x67 && std::ranges::none_of(operands, is_memory))
      out += is_32_bit(instruction) ? "addr16 " : "addr32 ";
  }
  for (const auto& [attribute, name] : effective)
    if ((instruction.attributes & attribute) != 0) out += name;
}

void append_conditional(std::string& out, std::string_view name, size_t stem) {
  static constexpr auto conditions = std::to_array<Synonym>(
      {{"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}});
  const auto* found = std::ranges::find(conditions, name.substr(stem), &Synonym::first);
  out.append(name.substr(0, stem)).append(found != conditions.end() ? found->second : name.substr(stem));
}

// cmpsd $1 is cmpltsd, and vpcmpub $4 is vpcmpnequb.
bool append_comparison(std::string& out, std::string_view name, uint64_t predicate) {
  static constexpr auto floating = std::to_array<std::string_view>(
      {"eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
       "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
       "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
       "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us"});
  size_t stem = 0;
  if (name.starts_with("vcmp") && predicate < 32) stem = 4;
  if (name.starts_with("cmp") && name.size() == 5 && predicate < 8) stem = 3;
  if (name.starts_with("vpcmp") && name.size() <= 7 && predicate < 7 && predicate != 3) stem = 5;
  if (stem != 0) out.append(name.substr(0, stem)).append(floating[predicate]).append(name.substr(stem));
  return stem != 0;
}

bool append_carryless_product(std::string& out, std::string_view name, uint64_t halves) {
  if (!name.ends_with("pclmulqdq") || (halves & ~0x11ULL) != 0) return false;
  out.append(name.substr(0, name.size() - 3))
      .append(halves & 1 ? "hq" : "lq")
      .append(halves & 16 ? "hq" : "lq")
      .append("dq");
  return true;
}

void append_x87(std::string& out, std::string_view name, const Decoder& decoder, Operands operands,
                bool att) {
  const ZydisDecodedInstruction& instruction = decoder.instruction();
  const bool waiting_form = decoder.waits() && name.starts_with("fn") && name != "fnop";
  // AT&T assemblers have always exchanged the plain and reversed forms when the result is not in %st.
  const bool exchanged = att && instruction.raw.modrm.mod == 3 && instruction.opcode >= 0xdc &&
                         (name.starts_with("fsub") || name.starts_with("fdiv"));
  if (waiting_form)
    out.append("f").append(name.substr(2));
  else if (exchanged)
    out.append(name.substr(0, 4))
        .append(name.substr(4).starts_with('r') ? "" : "r")
        .append(name.ends_with('p') ? "p" : "");
  else
    out += name;

  const auto memory = std::ranges::find_if(operands, is_memory);
  if (!att || memory == operands.end()) return;
  if (name.starts_with("fi"))
    out += memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
  else if (!name.starts_with("fb") && memory->size >= 32 && memory->size <= 80)
    out += memory->size == 32 ? "s" : memory->size == 64 ? "l" : "t";
}

void append_size_suffix(std::string& out, std::string_view name, const ZydisDecodedInstruction& instruction,
                        Operands operands) {
  const auto memory = std::ranges::find_if(operands, is_memory);
  if (memory == operands.end()) return;
  // A shift count in %cl is implicit, and says nothing of the size. The accumulator of a mov does.
  const bool has_register = std::ranges::any_of(operands, [&](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
            instruction.mnemonic == ZYDIS_MNEMONIC_MOV);
  });
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_WIDENOP:
      if (!has_register) out += size_letter(memory->size);
      return;
    default: break;
  }
  const bool narrows = name.starts_with("vcvt") && !name.starts_with("vcvtne2") && operands[0].size <= 128 &&
                       memory->element_size > operands[0].element_size && memory->element_count > 1;
  if (name == "crc32" || name.find("si2s") != std::string_view::npos)
    out += size_letter(memory->size);
  else if (narrows || (name.starts_with("vfpclassp") && memory->element_count > 1))
    out += memory->size == 128 ? 'x' : memory->size == 256 ? 'y' : 'z';
}

std::string_view att_synonym(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_CBW: return "cbtw";
    case ZYDIS_MNEMONIC_CWDE: return "cwtl";
    case ZYDIS_MNEMONIC_CDQE: return "cltq";
    case ZYDIS_MNEMONIC_CWD: return "cwtd";
    case ZYDIS_MNEMONIC_CDQ: return "cltd";
    case ZYDIS_MNEMONIC_CQO: return "cqto";
    default: return "";
  }
}

// The names that depend on more than Zydis's mnemonic. False if the instruction has none.
bool append_special(std::string& out, std::string_view name, const ZydisDecodedInstruction& instruction,
                    Operands operands, bool att) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
      if (instruction.raw.imm[0].size != 64 && instruction.raw.disp.size != 64) return false;
      out += "movabs";
      return true;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVZX:
      if (!att || operands.size() != 2) return false;
      out.append(name.substr(0, 4)).append({size_letter(operands[1].size), size_letter(operands[0].size)});
      return true;
    case ZYDIS_MNEMONIC_PUSHAD:
    case ZYDIS_MNEMONIC_POPAD:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
    case ZYDIS_MNEMONIC_POPFQ: out += name.substr(0, name.size() - 1); return true;
    default: break;
  }
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR: append_conditional(out, name, 1); return true;
    case ZYDIS_CATEGORY_SETCC: append_conditional(out, name, 3); return true;
    case ZYDIS_CATEGORY_CMOV: append_conditional(out, name, 4); return true;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_IOSTRINGOP:
      out += name.substr(0, name.size() - 1);
      if (att && !operands.empty() &&
          (name.starts_with("movs") || name.starts_with("cmps") ||
           instruction.meta.category == ZYDIS_CATEGORY_IOSTRINGOP))
        out += size_letter(std::ranges::find_if(operands, is_memory)->size);
      return true;
    default: break;
  }
  if (instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR && att) {
    out.append("l").append(name);
    return true;
  }
  const std::string_view synonym = att ? att_synonym(instruction.mnemonic) : "";
  out += synonym;
  return !synonym.empty();
}

}  // namespace

Operands append_mnemonic(std::string& out, const Decoder& decoder, Operands operands, isa::Syntax syntax) {
  const ZydisDecodedInstruction& instruction = decoder.instruction();
  const ZydisShortString* plain = ZydisMnemonicGetStringWrapped(instruction.mnemonic);
  const std::string_view name(plain->data, plain->size);
  const bool att = syntax != isa::Syntax::Intel;
  if (instruction.raw.prefix_count > 0) append_prefixes(out, instruction, operands);

  if (operands.size() >= 3 && operands.back().type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const uint64_t last = operands.back().imm.value.u;
    if (append_comparison(out, name, last) || append_carryless_product(out, name, last))
      return operands.first(operands.size() - 1);
  }
  if (instruction.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (instruction.opcode & 0xf8) == 0xd8) {
    append_x87(out, name, decoder, operands, att);
  } else if (!append_special(out, name, instruction, operands, att)) {
    out += name;
    if (att) append_size_suffix(out, name, instruction, operands);
  }
  return operands;
}

}  // namespace perfsift::arch::x86
