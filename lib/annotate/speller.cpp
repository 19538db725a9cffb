#include "annotate/speller.h"

#include <algorithm>

#include "base/format.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "symbols/names.h"

namespace perfsift::annotate {
namespace {

using ReferenceKind = disasm::Reference::Kind;

void append_offset(std::string& out, uint64_t offset) {
  if (offset != 0) append_hex(out.append("+0x"), offset);
}

void append_string_literal(std::string& out, std::string_view text) {
  constexpr size_t longest = 40;
  constexpr std::string_view special = "\n\t\r\"\\";
  constexpr std::string_view escaped = "ntr\"\\";
  out += '"';
  for (const char letter : text.substr(0, longest)) {
    const size_t which = special.find(letter);
    if (which == std::string_view::npos)
      out += letter;
    else
      out.append({'\\', escaped[which]});
  }
  out += text.size() > longest ? "\"..." : "\"";
}

void append_constant(std::string& out, Bytes bytes, std::endian order) {
  constexpr size_t longest = 16;
  const Bytes shown = bytes.first(std::min(bytes.size(), longest));
  std::vector<uint8_t> digits(shown.begin(), shown.end());
  if (order == std::endian::little) std::ranges::reverse(digits);
  const std::string hex = to_hex(digits);
  out.append(bytes.size() > longest ? "=...0x" : "=0x")
      .append(hex, std::min(hex.find_first_not_of('0'), hex.size() - 1));
}

// Compilers number clones and static variables through the whole file: count.3, sum.constprop.0.
void drop_serial_numbers(std::string& name) {
  for (size_t dot = name.find('.', 1); dot != std::string::npos; dot = name.find('.', dot)) {
    const size_t end = std::min(name.find_first_not_of("0123456789", dot + 1), name.size());
    if (end > dot + 1 && (end == name.size() || name[end] == '.' || name[end] == ']'))
      name.erase(dot, end - dot);
    else
      ++dot;
  }
}

}  // namespace

const Spelling& Speller::spell(const Listing& listing, size_t index) {
  const disasm::Function& code = listing.code();
  const isa::Instruction& instruction = code[index];
  spelling_.text.clear();
  spelling_.target.clear();
  spelling_.jump_target = code.jump_target(index);
  const bool has_label = spelling_.jump_target && (options_.labels || options_.stable);
  if (has_label) {
    append_label(spelling_.target, listing, *spelling_.jump_target);
    append_offset(spelling_.target, instruction.target - code[*spelling_.jump_target].address);
  } else {
    name_target(listing, instruction);
  }

  const bool in_place = has_label || options_.stable || (options_.names && !spelling_.jump_target);
  const Bytes bytes = code.bytes(index);
  if (!printer_for(code.binary())
           .print(instruction, bytes, in_place ? std::string_view(spelling_.target) : "", spelling_.text)) {
    spelling_.text.mnemonic = ".byte";
    for (const uint8_t& byte : bytes)
      spelling_.text.operands.append(&byte == bytes.data() ? "0x" : ",0x").append(to_hex({&byte, 1}));
  }
  return spelling_;
}

std::string Speller::name_of(const Subject& subject) {
  if (subject.raw_name.empty()) return symbols::name_by_address(subject.extent.start.value);
  if (!options_.stable) return std::string(names_.spell(subject.function()));
  std::string name;
  append_name(name, subject.raw_name);
  return name;
}

void Speller::append_name(std::string& out, std::string_view raw_name) {
  out += names_.spell(raw_name);
  if (options_.stable) drop_serial_numbers(out);
}

const std::string& Speller::inlined_name(std::string_view raw_name) {
  const auto [entry, added] = inlined_names_.try_emplace(raw_name);
  if (added)
    entry->second = options_.naming.demangle
                        ? symbols::shorten(symbols::demangle_without_parameters(raw_name))
                        : std::string(raw_name);
  return entry->second;
}

void Speller::append_label(std::string& out, const Listing& listing, size_t index) const {
  if (options_.stable)
    append_decimal(out += 'L', listing.label_number(index));
  else
    append_hex(out, listing.code()[index].address -
                        (options_.addresses ? ElfAddress() : listing.code().extent().start));
}

void Speller::name_target(const Listing& listing, const isa::Instruction& instruction) {
  const disasm::Reference reference = listing.references().resolve(instruction);
  std::string& out = spelling_.target;
  const bool is_code = instruction.target_kind == isa::TargetKind::Code;
  switch (reference.kind) {
    case ReferenceKind::Code:
    case ReferenceKind::Data:
    case ReferenceKind::GotSlot: append_symbol(listing, instruction, reference); break;
    case ReferenceKind::String: append_string_literal(out, as_text(reference.bytes)); break;
    case ReferenceKind::Constant:
      append_constant(out, reference.bytes, listing.code().binary().image()->byte_order());
      break;
    case ReferenceKind::Section:
    case ReferenceKind::None:
      if (is_code && !options_.stable) {
        append_hex(out.append("0x"), instruction.target.value);
      } else if (options_.stable && !reference.bytes.empty()) {
        // Whether these bytes look like text or a number depends on where they lie.
        append_string_literal(out, as_text(reference.bytes));
      } else if (reference.kind == ReferenceKind::Section) {
        out += reference.name;
        if (!options_.stable) append_offset(out, reference.offset);
      } else if (options_.stable && instruction.has_certain_target()) {
        out += '?';
      }
      break;
  }
}

void Speller::append_symbol(const Listing& listing, const isa::Instruction& instruction,
                            const disasm::Reference& reference) {
  std::string& out = spelling_.target;
  const bool is_named_by_address =
      reference.symbol != nullptr && reference.symbol->kind == symbols::SymbolKind::Recovered;
  if (options_.stable && is_named_by_address) {
    const elf::Section* section = listing.code().binary().image()->section_at(instruction.target);
    out += section != nullptr ? section->name : "?";
    return;
  }
  append_name(out, reference.name);
  // An offset into code changes with every instruction before it.
  if (!options_.stable || reference.kind != ReferenceKind::Code) append_offset(out, reference.offset);
}

isa::Printer& Speller::printer_for(const symbols::Binary& binary) {
  if (std::exchange(last_binary_, &binary) != &binary) {
    std::unique_ptr<isa::Printer>& printer = printers_[binary.arch()];
    if (!printer) printer = binary.arch()->disassembly->make_printer(options_.syntax);
    last_printer_ = printer.get();
  }
  return *last_printer_;
}

}  // namespace perfsift::annotate
