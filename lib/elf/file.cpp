#include "elf/file.h"

#include <elf.h>

#include <deque>

#include "base/file.h"
#include "base/lazy.h"
#include "elf/compression.h"
#include "elf/headers.h"
#include "elf/module_layout.h"
#include "elf/offsets.h"
#include "elf/partial_load.h"
#include "elf/relocations.h"

namespace perfsift::elf {

// The address of zero-filled thread-local data is that of whatever follows it.
bool Section::is_loaded() const { return (flags & SHF_ALLOC) && (type != SHT_NOBITS || !(flags & SHF_TLS)); }
bool Section::is_code() const { return is_loaded() && (flags & SHF_EXECINSTR); }
bool Section::is_got() const {
  return name.starts_with(".got") || name == ".toc" || (!is_code() && (name == ".plt" || name == ".iplt"));
}

struct File::State {
  struct Prepared {
    const Section* relocations = nullptr;
    Lazy<std::vector<uint8_t>> contents;
  };

  std::string path;
  std::optional<MappedFile> mapped;
  std::vector<uint8_t> owned;
  Bytes bytes;
  Headers headers;
  ElfAddress end_address;
  Relocator relocator;
  std::deque<Prepared> prepared;  // one for each section
};

File::File(std::unique_ptr<State> state) : state_(std::move(state)) {
  Headers& headers = state_->headers;
  if (headers.segments.empty()) headers = read_headers(state_->bytes, state_->path);
  state_->prepared.resize(headers.sections.size());
  if (type() == ET_REL) headers.segments = {lay_out_module(headers.sections)};
  for (const Section& section : sections()) {
    if (section.is_loaded()) state_->end_address = std::max(end_address(), section.address + section.size);
    if (type() == ET_REL && section.type == SHT_RELA && section.info < sections().size())
      state_->prepared[section.info].relocations = &section;
  }
}

File::~File() = default;

std::unique_ptr<File> File::open(const std::string& path) { return open(path, MappedFile(path)); }

std::unique_ptr<File> File::open(const std::string& name, MappedFile mapped) {
  if (is_packed_file(mapped.first(EI_NIDENT))) return from_memory(name, unpack_file(mapped.bytes(), name));
  if (!mapped.is_on_disk()) load_all_but_large_sections(mapped, name);
  const Bytes bytes = mapped.unloaded_bytes();
  return from_part(name, std::move(mapped), bytes);
}

std::unique_ptr<File> File::from_part(std::string name, MappedFile archive, Bytes part) {
  auto state = std::make_unique<State>();
  state->path = std::move(name);
  state->mapped.emplace(std::move(archive));
  state->bytes = part;
  return std::unique_ptr<File>(new File(std::move(state)));
}

std::unique_ptr<File> File::from_memory(std::string name, std::vector<uint8_t> bytes) {
  return from_memory(std::move(name), std::move(bytes), {});
}

std::unique_ptr<File> File::from_memory(std::string name, std::vector<uint8_t> bytes, Headers headers) {
  auto state = std::make_unique<State>();
  state->headers = std::move(headers);
  state->path = std::move(name);
  state->owned = std::move(bytes);
  state->bytes = state->owned;
  return std::unique_ptr<File>(new File(std::move(state)));
}

std::unique_ptr<File> File::from_bytes(std::string name, Bytes bytes, Headers headers) {
  auto state = std::make_unique<State>();
  state->headers = std::move(headers);
  state->path = std::move(name);
  state->bytes = bytes;
  return std::unique_ptr<File>(new File(std::move(state)));
}

void File::set_relocator(Relocator relocator) { state_->relocator = std::move(relocator); }

const std::string& File::path() const { return state_->path; }
Bytes File::bytes() const { return state_->bytes; }
uint16_t File::machine() const { return state_->headers.machine; }
uint16_t File::type() const { return state_->headers.type; }
std::endian File::byte_order() const { return state_->headers.byte_order; }
unsigned File::address_size() const { return state_->headers.address_size; }
BuildId File::build_id() const { return state_->headers.build_id; }
std::span<const Section> File::sections() const { return state_->headers.sections; }
std::span<const Segment> File::segments() const { return state_->headers.segments; }
std::optional<ElfAddress> File::frame_index() const { return state_->headers.frame_index; }
ElfAddress File::end_address() const { return state_->end_address; }

const Section* File::find_section(std::string_view name) const {
  for (const Section& section : sections())
    if (section.name == name || (name.starts_with(".debug") && section.name.starts_with(".z") &&
                                 section.name.substr(2) == name.substr(1)))
      return &section;
  return nullptr;
}

const Section* File::find_section_of_type(uint32_t type) const {
  const auto found = std::ranges::find(sections(), type, &Section::type);
  return found == sections().end() ? nullptr : &*found;
}

const Section* File::section(uint64_t index) const {
  return index < sections().size() ? &sections()[index] : nullptr;
}

const Section* File::section_at(ElfAddress address) const {
  for (const Section& section : sections())
    if (section.is_loaded() && section.holds(address)) return &section;
  return nullptr;
}

Bytes File::stored_bytes(const Section& section) const {
  return state_->mapped ? state_->mapped->load(section.stored) : section.stored;
}

Bytes File::contents(const Section& section) const {
  if (stored_bytes(section).empty()) return {};
  const State::Prepared& prepared = state_->prepared[&section - sections().data()];
  // relocate() reads SHT_RELA sections through here, so relocating one of those could deadlock.
  const bool is_relocated = prepared.relocations && state_->relocator && section.type != SHT_RELA;
  if (!is_compressed(section) && !is_relocated) return section.stored;
  return prepared.contents.get([&] {
    std::vector<uint8_t> bytes = is_compressed(section)
                                     ? inflate_section(*this, section)
                                     : std::vector(section.stored.begin(), section.stored.end());
    release(section.stored);
    if (is_relocated) relocate(section, *prepared.relocations, bytes);
    return bytes;
  });
}

void File::relocate(const Section& section, const Section& relocations, std::span<uint8_t> bytes) const {
  std::vector<Relocation> all = read_relocations(*this, relocations);
  if (section.is_code()) std::ranges::stable_sort(all, {}, &Relocation::place);
  const auto target_of = [](const Relocation& one) { return one.symbol.address + one.addend; };
  const auto paired_at = [&](ElfAddress place) -> std::optional<ElfAddress> {
    if (!section.is_code() || !section.holds(place)) return std::nullopt;
    const Relocation* found = relocation_at(all, place);
    return found ? std::optional(target_of(*found)) : std::nullopt;
  };
  for (const Relocation& relocation : all)
    if (const uint64_t offset = relocation.place - section.address; offset < bytes.size())
      state_->relocator(relocation.type, bytes.subspan(offset), relocation.place, target_of(relocation),
                        paired_at(target_of(relocation)));
}

const Segment* File::code_segment_at(ElfAddress address) const {
  for (const Segment& segment : segments())
    if (segment.executable && segment.stores(address)) return &segment;
  return nullptr;
}

std::optional<ElfAddress> File::address_of(FileOffset offset) const {
  for (const Segment& segment : segments())
    if (offset - segment.offset < segment.file_size) return segment.address + (offset - segment.offset);
  for (size_t index = segments().size(); index-- > 0;)
    if (const Segment& segment = segments()[index]; offset - segment.offset < segment.memory_size)
      return segment.address + (offset - segment.offset);
  return std::nullopt;
}

Bytes File::bytes_at(ElfAddress address) const {
  if (type() == ET_REL) {
    const Section* holder = section_at(address);
    return holder && !is_compressed(*holder) ? from_offset(contents(*holder), address - holder->address)
                                             : Bytes();
  }
  for (const Segment& segment : segments()) {
    if (!segment.stores(address)) continue;
    const Bytes stored = from_offset(bytes(), segment.offset.value);
    const Bytes rest = from_offset(stored.first(std::min<uint64_t>(stored.size(), segment.file_size)),
                                   address - segment.address);
    return state_->mapped ? state_->mapped->load(rest) : rest;
  }
  return {};
}

void File::release(Bytes part) const {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes().data());
  if (state_->mapped && offset < bytes().size() && part.size() <= bytes().size() - offset)
    state_->mapped->release(part);
}

}  // namespace perfsift::elf
