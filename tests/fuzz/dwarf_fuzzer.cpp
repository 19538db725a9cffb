// The DWARF of an ELF file: lines, inline frames, and call-frame rules by unwinding with them.
#include <array>

#include "dwarf/debug_info.h"
#include "elf/file.h"
#include "harness.h"
#include "unwind/unwinder.h"

namespace perfsift::fuzz {
namespace {

constexpr size_t most_functions = 16;

void read_lines(const dwarf::DebugInfo& info, const symbols::Symbol& function) {
  info.line_at(function.start);
  const std::vector<dwarf::SourceSpan> spans = info.spans_in(function.start, function.end());
  for (size_t index = 0; index < spans.size(); index += spans.size() / 8 + 1) {
    const dwarf::SourceSpan& span = spans[index];
    expect(function.start <= span.start && span.start < span.end && span.end <= function.end(),
           "a span lies in its function");
    info.frames_at(span.start);
  }
}

// The file is mapped at 0. Registers and stack point in turn into the code and into the stack.
void unwind_from(unwind::Unwinder& unwinder, const symbols::Binary& binary, uint64_t code, bool is_swapped) {
  const std::endian order = binary.image()->byte_order();
  const uint64_t size = binary.image()->bytes().size();
  std::array<uint8_t, 64 * 8> words{};
  for (size_t index = 0; index < 64; ++index)
    store<uint64_t>(&words[index * 8], index % 2 == (is_swapped ? 1 : 0) ? code + index : size + index * 8,
                    order);
  std::vector<RuntimeAddress> frames;
  const unwind::Snapshot snapshot{order, UINT64_MAX, words, words};
  const auto find = [&](RuntimeAddress address) {
    return unwind::CodePlace{address.value < size ? &binary : nullptr, FileOffset(address.value)};
  };
  unwinder.unwind(snapshot, find, frames);
  unwinder.caller_in_link_register(snapshot, RuntimeAddress(code), find);
}

}  // namespace

void try_input(Bytes input) {
  symbols::BinarySet binaries(jailed_search(), {});
  const symbols::Binary& binary = store_binary(binaries, input);
  if (binary.arch() == nullptr) return;
  const std::span<const symbols::Symbol> functions =
      binary.functions().last(std::min(binary.functions().size(), most_functions));
  if (const dwarf::DebugInfo* info = binary.debug_info())
    for (const symbols::Symbol& function : functions) read_lines(*info, function);

  unwind::Unwinder unwinder(*binary.arch());
  for (const symbols::Symbol& function : functions) {
    const Bytes code = binary.image()->bytes_at(function.start);
    if (code.empty()) continue;
    const auto offset = static_cast<uint64_t>(code.data() - binary.image()->bytes().data());
    for (const bool is_swapped : {false, true}) unwind_from(unwinder, binary, offset, is_swapped);
  }
}

}  // namespace perfsift::fuzz
