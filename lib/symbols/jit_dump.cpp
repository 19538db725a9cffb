#include "symbols/jit_dump.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "elf/headers.h"
#include "isa/arch.h"

namespace perfsift::symbols {
namespace {

Symbol symbol_of(const JitFunction& function) {
  return {ElfAddress(function.stored.value), function.size, function.name};
}

}  // namespace

JitDump::JitDump(const std::string& path, MappedFile file, Circumstances circumstances)
    : path_(path),
      file_(std::move(file)),
      records_(in_context(path, [&] { return JitRecords(file_.bytes()); })),
      // Loads alone need at most one entry for each byte of the dump.
      placements_(in_context(
          path, [&] { return JitPlacements(std::move(records_.placements), 4 * file_.bytes().size()); })),
      is_dated_(circumstances.has_same_clock && !records_.counts_cycles),
      lacks_end_(!records_.damage.empty() || (circumstances.is_being_written && !records_.is_closed)),
      has_lines_(std::ranges::any_of(records_.functions,
                                     [](const JitFunction& each) { return !each.lines.empty(); })) {
  if (records_.machine == EM_NONE) records_.machine = circumstances.machine;
  file_.release(file_.bytes());
}

std::optional<JitDump::Found> JitDump::find_code(RuntimeAddress address, uint64_t time) const {
  // Where the runtime has replaced code before, it is likely to have done so again in the part that is lost.
  const bool knows_time = is_dated_ && (!lacks_end_ || time <= records_.last_time);
  const JitPlacements::Placement* placement =
      knows_time ? placements_.at(address, time) : only_placement(address);
  if (placement == nullptr || !placement->stored) return std::nullopt;
  return Found{*placement->stored + (address - placement->start),
               is_dated_ ? std::optional(placement->time) : std::nullopt};
}

// Null unless `address` has only ever held one function.
const JitPlacements::Placement* JitDump::only_placement(RuntimeAddress address) const {
  std::span<const uint32_t> history = placements_.history_of(address);
  if (!is_dated_ && history.size() == 2 && !placements_[history[1]].stored) history = history.first(1);
  return history.size() == 1 ? &placements_[history[0]] : nullptr;
}

JitPlacements::Period JitDump::period_at(uint64_t time) const {
  if (!is_dated_) return {};
  JitPlacements::Period period = placements_.period_at(time);
  if (lacks_end_ && time > records_.last_time) period.from = records_.last_time + 1;
  if (lacks_end_ && time <= records_.last_time && records_.last_time < period.until)
    period.until = records_.last_time + 1;
  return period;
}

JitDump::Target JitDump::true_target(ElfAddress from, ElfAddress target) const {
  const JitFunction* function = function_at(from);
  if (function == nullptr) return {target, false};
  if (symbol_of(*function).holds(target)) return {target};
  const RuntimeAddress address = function->first_address + (target.value - function->stored.value);
  if (const JitPlacements::Placement* placement = placements_.at(address, function->time);
      placement != nullptr && placement->stored)
    return {ElfAddress(placement->stored->value + (address - placement->start))};
  return {ElfAddress(address.value), address.value >= file_.bytes().size()};
}

std::string JitDump::why_unlisted() const {
  if (records_.counts_cycles)
    return path_ +
           ": its times are the CPU's counter, so code at a reused address cannot be told apart; "
           "unset JITDUMP_USE_ARCH_TIMESTAMP, and record with -k mono";
  if (!is_dated_)
    return path_ +
           ": the recording has another clock, so code at a reused address cannot be told apart; "
           "record with -k mono";
  return path_ + (lacks_end_ ? ": the part that was read does not list their code"
                             : ": it does not list their code; the runtime may not log code of that kind");
}

std::string JitDump::damage() const {
  if (!lacks_end_) return "";
  return fmt::format(
      "{}: {}, so later code has no name, or that of the code that it replaced; read the recording once the "
      "runtime has exited normally",
      path_, records_.damage.empty() ? "still being written" : records_.damage);
}

std::unique_ptr<elf::File> JitDump::make_image() const {
  const uint64_t size = file_.bytes().size();
  const isa::Arch* arch = isa::find_arch(records_.machine);
  const unsigned address_size = arch != nullptr ? arch->address_size : 8;
  const JitFrames& frames = frames_.get([&] { return JitFrames(records_, address_size, ElfAddress(size)); });
  // The tables are not loaded, or the run-time addresses that true_target() gives might seem to lie in them.
  const auto table = [](std::string_view name, ElfAddress address, Bytes bytes) {
    return elf::Section{
        .name = name, .type = SHT_PROGBITS, .address = address, .size = bytes.size(), .stored = bytes};
  };
  return elf::File::from_bytes(path_, file_.bytes(),
                               {.machine = records_.machine,
                                .type = ET_DYN,
                                .byte_order = records_.byte_order,
                                .address_size = address_size,
                                .sections = {table(".eh_frame", frames.entries_address, frames.entries),
                                             table(".eh_frame_hdr", frames.index_address, frames.index)},
                                .segments = {{.file_size = size, .executable = true, .memory_size = size}}});
}

const JitFunction* JitDump::function_at(ElfAddress address) const {
  const auto next =
      std::ranges::upper_bound(records_.functions, FileOffset(address.value), {}, &JitFunction::stored);
  return next != records_.functions.begin() && symbol_of(next[-1]).holds(address) ? &next[-1] : nullptr;
}

std::optional<Symbol> JitDump::find(ElfAddress address) const {
  const JitFunction* function = function_at(address);
  return function != nullptr ? std::optional(symbol_of(*function)) : std::nullopt;
}

std::vector<Symbol> JitDump::functions() const {
  std::vector<Symbol> symbols(records_.functions.size());
  std::ranges::transform(records_.functions, symbols.begin(), symbol_of);
  return symbols;
}

const std::vector<JitRecords::Line>& JitDump::lines_of(const JitFunction& function) const {
  const std::scoped_lock lock(mutex_);
  auto& lines = lines_[&function];
  if (!lines) lines = std::make_unique<std::vector<JitRecords::Line>>(records_.lines_of(function));
  return *lines;
}

dwarf::SourceLine JitDump::line_at(ElfAddress address) const {
  const JitFunction* function = function_at(address);
  if (function == nullptr || function->lines.empty()) return {};
  const std::vector<JitRecords::Line>& lines = lines_of(*function);
  const auto next =
      std::ranges::upper_bound(lines, address.value - function->stored.value, {}, &JitRecords::Line::offset);
  return next != lines.begin() ? next[-1].position : dwarf::SourceLine();
}

std::vector<dwarf::SourceFrame> JitDump::frames_at(ElfAddress address) const {
  const dwarf::SourceLine line = line_at(address);
  if (line.file.empty()) return {};
  return {{.position = line}};
}

std::vector<dwarf::SourceSpan> JitDump::spans_in(ElfAddress start, ElfAddress end) const {
  std::vector<dwarf::SourceSpan> spans;
  const JitFunction* function = function_at(start);
  if (function == nullptr) return spans;
  const Symbol code = symbol_of(*function);
  const std::vector<JitRecords::Line>& lines = lines_of(*function);
  for (size_t index = 0; index < lines.size(); ++index) {
    const ElfAddress from = std::max(start, code.start + lines[index].offset);
    const ElfAddress until =
        std::min(end, index + 1 < lines.size() ? code.start + lines[index + 1].offset : code.end());
    if (from >= until || lines[index].position.file.empty()) continue;
    if (!spans.empty() && spans.back().end == from &&
        spans.back().innermost.position == lines[index].position)
      spans.back().end = until;
    else
      spans.push_back({.start = from, .end = until, .innermost = {.position = lines[index].position}});
  }
  return spans;
}

}  // namespace perfsift::symbols
