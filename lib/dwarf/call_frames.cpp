#include "dwarf/call_frames.h"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "dwarf/frame_guard.h"
#include "dwarf/handle.h"

namespace perfsift::dwarf {
namespace {

using Kind = ValueRule::Kind;

ValueRule expression_rule(Kind kind, std::span<const Dwarf_Op> operations) {
  ValueRule rule{kind};
  for (const Dwarf_Op& operation : operations)
    rule.expression.push_back({operation.atom, operation.number, operation.number2, operation.offset});
  return rule;
}

std::optional<ValueRule> cfa_rule(Dwarf_Frame* frame) {
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0) return std::nullopt;
  if (count == 1 && operations->atom == DW_OP_bregx) {
    return ValueRule{Kind::RegisterPlus, static_cast<uint32_t>(operations->number),
                     static_cast<int64_t>(operations->number2)};
  }
  return expression_rule(Kind::Expression, {operations, count});
}

// libdw turns every rule into an expression. This turns the simple ones back.
ValueRule register_rule(Dwarf_Frame* frame, uint32_t number) {
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* first = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), storage.data(), &first, &count) != 0) return {};
  if (count == 0) return {first ? Kind::Undefined : Kind::Unchanged};

  std::span<const Dwarf_Op> operations(first, count);
  if (first->atom == DW_OP_regx) return {Kind::RegisterPlus, static_cast<uint32_t>(first->number)};
  const bool is_value = operations.back().atom == DW_OP_stack_value;
  if (is_value) operations = operations.first(count - 1);
  if (first != storage.data())
    return expression_rule(is_value ? Kind::Expression : Kind::SavedAtExpression, operations);
  return {is_value ? Kind::CfaPlus : Kind::SavedAtCfa, 0,
          operations.size() > 1 ? static_cast<int64_t>(operations[1].number) : 0};
}

std::optional<FrameRules> read_rules(Dwarf_CFI* table, FrameGuard& guard, ElfAddress address,
                                     std::span<const uint32_t> registers) {
  Dwarf_Frame* found = nullptr;
  if (!table || !guard.allows(address) || dwarf_cfi_addrframe(table, address.value, &found) != 0)
    return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);

  FrameRules rules;
  const int return_register = dwarf_frame_info(frame.get(), nullptr, nullptr, &rules.is_signal_frame);
  std::optional<ValueRule> cfa = cfa_rule(frame.get());
  if (!cfa || return_register < 0) return std::nullopt;
  rules.cfa = std::move(*cfa);
  rules.return_register = return_register;
  rules.return_address = register_rule(frame.get(), return_register);
  rules.registers.reserve(registers.size());
  for (const uint32_t number : registers) rules.registers.push_back(register_rule(frame.get(), number));
  return rules;
}

// libdw uses the search table only if it comes first. gold puts it last, and libdw then sorts every entry
// anew, which takes 70 ms for libLLVM.
ElfView view_of_eh_frame(const elf::File& image, const FrameSections& found) {
  std::vector<NamedSection> sections;
  for (const NamedSection& section : {found.index, found.entries})
    if (!section.bytes.empty()) sections.push_back(section);
  return {image, sections};
}

}  // namespace

struct CallFrames::Tables {
  const elf::File* image;
  std::function<const elf::File*()> debug_file;
  std::optional<ElfView> view;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> eh_frame{nullptr, dwarf_cfi_end};
  std::optional<Handle> debug_frame;
  FrameGuard eh_frame_guard;
  FrameGuard debug_frame_guard;
  bool sought_debug_frame = false;

  Dwarf_CFI* debug_frame_table() {
    if (!std::exchange(sought_debug_frame, true) && !open_debug_frame(image)) open_debug_frame(debug_file());
    return debug_frame ? dwarf_getcfi(debug_frame->get()) : nullptr;
  }

  bool open_debug_frame(const elf::File* file) {
    const FrameSections found = file ? FrameSections::debug_frame(*file) : FrameSections();
    if (found.entries.bytes.empty()) return false;
    debug_frame.emplace(*file, std::span(&found.entries, 1));
    debug_frame_guard = FrameGuard(*file, found);
    return true;
  }
};

CallFrames::CallFrames(const elf::File* image, std::function<const elf::File*()> debug_file)
    : tables_(std::make_unique<Tables>(Tables{image, std::move(debug_file)})) {
  if (!image) return;
  const FrameSections found = FrameSections::eh_frame(*image);
  tables_->view = view_of_eh_frame(*image, found);
  tables_->eh_frame_guard = FrameGuard(*image, found);
  tables_->eh_frame.reset(dwarf_getcfi_elf(tables_->view->get()));
}

CallFrames::~CallFrames() = default;

std::optional<FrameRules> CallFrames::rules_at(ElfAddress address, std::span<const uint32_t> registers) {
  if (auto rules = read_rules(tables_->eh_frame.get(), tables_->eh_frame_guard, address, registers))
    return rules;
  return read_rules(tables_->debug_frame_table(), tables_->debug_frame_guard, address, registers);
}

}  // namespace perfsift::dwarf
