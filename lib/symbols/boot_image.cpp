#include "symbols/boot_image.h"

#include <elf.h>
#include <fmt/compile.h>

#include "base/error.h"
#include "isa/arch.h"
#include "symbols/boot_payload.h"
#include "symbols/name_source.h"
#include "symbols/search.h"

namespace perfsift::symbols {
namespace {

bool holds_bytes(Bytes memory, std::string_view wanted) {
  return !memory.empty() && memmem(memory.data(), memory.size(), wanted.data(), wanted.size()) != nullptr;
}

}  // namespace

BootImage::BootImage(Bytes file, std::string path) : path_(std::move(path)) {
  UnpackedKernel unpacked = unpack_kernel(file, path_);
  memory_.bytes = std::move(unpacked.bytes);
  Bytes constants = memory_.bytes;
  if (as_text(memory_.bytes).starts_with(ELFMAG)) {
    memory_.headers = elf::read_headers(memory_.bytes, path_);
    if (!is_elf() || memory_.headers.type == ET_REL) fail("{}: not a kernel", path_);
    for (const elf::Section& section : memory_.headers.sections)
      if (section.name == ".rodata") constants = section.stored;
  } else {
    // Such kernels reach their own code and data by distance.
    memory_.headers = {
        .machine = unpacked.arch->elf_machine, .type = ET_DYN, .byte_order = unpacked.byte_order};
  }
  symbols_ = BootSymbols::find(constants, memory_.headers.byte_order);
}

// Plain memory also holds the notes of the vDSO, and nothing marks the kernel's own.
bool BootImage::has_build_id(const BuildId& id) const {
  if (is_elf()) return memory_.headers.build_id == id;
  return holds_bytes(memory_.bytes,
                     std::string(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU).append(as_text(id.bytes())));
}

std::optional<std::string> BootImage::find_misfit(const BinaryIdentity& kernel, const Search& search) const {
  const BuildId id = search.kernel_build_id();
  if (!id.empty() && !has_build_id(id)) {
    const BuildId& own = memory_.headers.build_id;
    return fmt::format("not the build that was recorded ({}the recording's {}is {})",
                       own.empty() ? "" : "its build id is " + own.hex() + ", ",
                       own.empty() ? "build id " : "", id.hex());
  }
  if (!kernel.build_id.empty()) return std::nullopt;

  const std::string& release = search.host().os_release;
  if (!release.empty() && !holds_bytes(memory_.bytes, fmt::format("Linux version {} ", release)))
    return fmt::format("not of the recorded release, {}", release);
  const std::optional<int64_t> text = symbols_ ? symbols_->offset_of("_text") : std::nullopt;
  if (!text)
    return "has no symbols that could show that it is the recorded build, and the recording has no build id";
  // Only distances are known, so it is taken to start on the anchor's page.
  const uint64_t start = kernel.load_address.value / 4096 * 4096 - static_cast<uint64_t>(*text);
  return symbols::find_misfit(kernel, search, [&](std::string_view name) -> std::optional<uint64_t> {
    const std::optional<int64_t> offset = symbols_->offset_of(name);
    return offset ? std::optional(start + static_cast<uint64_t>(*offset)) : std::nullopt;
  });
}

std::string BootImage::list_symbols(std::string_view anchor, ElfAddress address) const {
  const std::optional<int64_t> anchor_offset = symbols_ ? symbols_->offset_of(anchor) : std::nullopt;
  std::string list;
  for (size_t index = 0; anchor_offset && index < symbols_->size(); ++index) {
    fmt::format_to(std::back_inserter(list), FMT_COMPILE("{:x}  "),
                   address.value + static_cast<uint64_t>(symbols_->offset(index) - *anchor_offset));
    const size_t type = list.size();
    symbols_->append_text(index, list);
    std::swap(list[type - 1], list[type]);
    list += '\n';
  }
  return list;
}

bool BootImage::agrees_with(const NameSource& names, ElfAddress text) const {
  const std::optional<int64_t> start = symbols_ ? symbols_->offset_of("_text") : std::nullopt;
  const std::optional<int64_t> end = start ? symbols_->offset_of("_etext") : std::nullopt;
  if (!end) return true;
  std::vector<ElfAddress> starts;
  for (size_t index = 0; index < symbols_->size() && symbols_->offset(index) < *end;
       index += symbols_->size() / 2048 + 1)
    if (symbols_->offset(index) >= *start)
      starts.push_back(text + static_cast<uint64_t>(symbols_->offset(index) - *start));
  return has_symbols_at(names, starts);
}

KernelMemory BootImage::place(AddressOfName address_of, const BuildId& id) && {
  const std::optional<uint64_t> text = address_of("_text");
  if (!text) fail("{}: kallsyms has no symbol _text, by which to place it", path_);
  if (is_elf()) {
    move_to(ElfAddress(*text));
  } else {
    memory_.headers.build_id = id;
    if (address_of("_etext").value_or(*text) - *text > memory_.bytes.size()) fail("{}: cut short", path_);
    memory_.headers.segments = {
        {.address = ElfAddress(*text), .file_size = memory_.bytes.size(), .executable = true}};
    memory_.add_kernel_sections(address_of);
  }
  return std::move(memory_);
}

void BootImage::move_to(ElfAddress text) {
  elf::Headers& headers = memory_.headers;
  const ElfAddress linked = headers.segments.front().address;
  const uint64_t shift = text - linked;
  const isa::Arch* arch = isa::find_arch(headers.machine);
  if (arch && arch->boot &&
      !arch->boot->move_kernel(memory_.bytes, shift, [&](ElfAddress place) { return memory_.at(place); }))
    fail("{}: the recorded kernel was moved at boot, and this file lacks the relocations for that", path_);
  // Per-CPU variables may be linked at 0, and then stay there.
  for (elf::Section& section : headers.sections)
    if (section.address >= linked) section.address = section.address + shift;
  for (elf::Segment& segment : headers.segments)
    if (segment.address >= linked) segment.address = segment.address + shift;
}

}  // namespace perfsift::symbols
