// A loader for huge pages copies a file's code into anonymous memory at the same address, and a file's .bss
// is anonymous from its second page on. The records say only "//anon" for both, and none marks an unmapping,
// so such memory keeps a link to the file that it replaced or adjoins. Files are opened to settle it only
// when an address there is looked up.

#include "profile/address_space.h"

#include "base/huge_page.h"
#include "elf/file.h"
#include "symbols/jit_dump.h"
#include "symbols/names.h"

namespace perfsift::profile {
namespace {

using symbols::BinaryKind;
using Relation = Mapping::Relation;

// Each look-up asks all of them. A process has one for each runtime in it, and those of its ancestors.
constexpr size_t most_jit_dumps = 8;

bool is_of_kind(const Mapping* mapping, BinaryKind kind) {
  return mapping != nullptr && mapping->binary != nullptr && mapping->binary->identity().kind == kind;
}
bool is_anonymous(const Mapping* mapping) {
  return is_of_kind(mapping, BinaryKind::Jit) || is_of_kind(mapping, BinaryKind::Memory);
}
bool is_loaded_file(const Mapping* mapping) {
  return is_of_kind(mapping, BinaryKind::File) && !mapping->is_injected;
}

// JITs announce the same range again at each mprotect.
void replace_unless_known(MapTree& maps, const Mapping& mapping) {
  const Mapping* known = maps.find(mapping.start);
  const bool is_known = known != nullptr && known->binary == mapping.binary && known->end >= mapping.end &&
                        known->offset_of(mapping.start) == mapping.offset && !known->file && !mapping.file &&
                        known->is_executable >= mapping.is_executable && known->shared == mapping.shared;
  if (mapping.start < mapping.end && !is_known) maps.replace(mapping);
}

Mapping linked(Mapping anonymous, const Mapping& file, Relation relation) {
  anonymous.relation = relation;
  anonymous.file = std::make_shared<const Mapping>(file);
  return anonymous;
}

// A program is never unloaded. A library may be, and a JIT may get its addresses; but a JIT does not keep to
// the bounds of that code, and seldom write-protects it.
bool is_moved_from(const Mapping& anonymous, const Mapping& file, const symbols::Binary* program) {
  if (file.binary == program) return true;
  const bool is_huge = (anonymous.start.value | anonymous.end.value) % huge_page_size == 0;
  const uint64_t slack = is_huge ? huge_page_size - 1 : 0;
  return anonymous.start + slack >= file.start && anonymous.end <= file.end + slack &&
         (is_huge || !anonymous.is_writable);
}

void map_anonymous(MapTree& maps, Mapping mapping, const symbols::Binary* program) {
  const MapTree before = maps;
  // Only code can lie before a file's map.
  for (const Mapping* beside :
       {mapping.is_executable ? before.find(mapping.end) : nullptr, before.find(mapping.start - 1)})
    if (is_loaded_file(beside)) mapping = linked(std::move(mapping), *beside, Relation::Neighbour);

  RuntimeAddress gap = mapping.start;
  for (const Mapping* known = before.first_ending_after(gap); known != nullptr && known->start < mapping.end;
       known = before.first_ending_after(known->end)) {
    const Mapping* file = is_loaded_file(known) && known->is_executable ? known : known->file.get();
    if (file == nullptr && !known->is_injected) continue;
    replace_unless_known(maps, mapping.part(gap, known->start));
    gap = known->end;
    // Injected code lives in anonymous memory, and stays.
    if (file == nullptr) continue;
    const Mapping part =
        mapping.part(std::max(mapping.start, known->start), std::min(mapping.end, known->end));
    if (known->file && known->relation == Relation::Neighbour) {
      maps.replace(linked(part, *file, Relation::Neighbour));
    } else if (!mapping.is_executable && mapping.file) {
      maps.replace(part);  // .bss, over the room that a loader reserved with the code's map
    } else {
      maps.replace(
          linked(part, *file, is_moved_from(mapping, *file, program) ? Relation::Moved : Relation::Replaced));
    }
  }
  replace_unless_known(maps, mapping.part(gap, mapping.end));
}

// For a process that is older than the recording, perf lists the maps by address.
void link_code_before(MapTree& maps, const Mapping& file) {
  const Mapping* before = file.offset != FileOffset() ? maps.find(file.start - 1) : nullptr;
  if (is_of_kind(before, BinaryKind::Jit) && !before->file)
    maps.replace(linked(*before, file, Relation::Neighbour));
}

bool has_segment_at(const Mapping& file, RuntimeAddress address, bool is_code) {
  const elf::File* image = file.binary->image();
  const std::optional<ElfAddress> linked_address = file.binary->elf_address(file.offset_of(address));
  if (image == nullptr || !linked_address) return false;
  return is_code ? image->code_segment_at(*linked_address) != nullptr
                 : image->bytes_at(*linked_address).empty();
}

// A loader keeps the distances between a file's segments, so the map of its code tells where they all are.
std::optional<FileOffset> offset_in_data_of(const Mapping& code, RuntimeAddress address) {
  const elf::File* image = code.binary->image();
  if (image == nullptr) return std::nullopt;
  const auto segments = image->segments();
  const auto mapped = std::ranges::find_if(segments, [&](const elf::Segment& segment) {
    return segment.executable && segment.offset < code.offset_of(code.end) &&
           code.offset < segment.offset + segment.file_size;
  });
  if (mapped == segments.end()) return std::nullopt;
  const ElfAddress linked_address = mapped->address + (code.offset_of(address) - mapped->offset);
  for (const elf::Segment& segment : segments)
    if (!segment.executable && linked_address - segment.address < segment.memory_size)
      return segment.offset + (linked_address - segment.address);
  return std::nullopt;
}

}  // namespace

AddressSpace AddressSpace::fork(Moment moment) const {
  AddressSpace child;
  if (const State* state = states_.latest()) child.states_.set({}, *state, {});
  child.program_ = program_;
  // Without a bound, a long line of forks would take quadratic time.
  constexpr size_t most_ancestors = 8;
  child.jit_maps_.assign(jit_maps_.begin(),
                         jit_maps_.begin() + std::min<ptrdiff_t>(std::ssize(jit_maps_), most_ancestors));
  for (const MappedDump& dump : std::span(jit_dumps_).first(std::min(jit_dumps_.size(), most_jit_dumps)))
    child.jit_dumps_.push_back({dump.binary, {dump.written.from, std::min(dump.written.until, moment)}});
  return child;
}

void AddressSpace::set_own_jit_map(const symbols::Binary& map, LayoutId layout) {
  states_.set({}, {layout, latest()}, {});
  own_jit_map_ = {.end = RuntimeAddress(UINT64_MAX), .binary = &map, .is_executable = true};
  note_jit_map(map);
}

void AddressSpace::note_jit_map(const symbols::Binary& map) {
  if (std::ranges::count(jit_maps_, &map) == 0) jit_maps_.push_back(&map);
}

void AddressSpace::map(const Mapping& mapping, Moment moment, LayoutId layout, Moment oldest_needed) {
  const MapTree before = latest();
  MapTree maps = before;
  if (is_anonymous(&mapping)) {
    if (is_of_kind(&mapping, BinaryKind::Jit)) note_jit_map(*mapping.binary);
    map_anonymous(maps, mapping, program_);
  } else {
    replace_unless_known(maps, mapping);
  }
  if (is_of_kind(&mapping, BinaryKind::JitDump) &&
      std::ranges::count(jit_dumps_, mapping.binary, &MappedDump::binary) == 0 &&
      jit_dumps_.size() < 2 * most_jit_dumps)
    jit_dumps_.insert(jit_dumps_.begin(), {mapping.binary, {moment}});
  if (is_loaded_file(&mapping) && mapping.is_executable) {
    if (program_ == nullptr && !symbols::is_library_name(mapping.binary->short_name()))
      program_ = mapping.binary;
    if (!jit_maps_.empty()) link_code_before(maps, mapping);
  }
  if (maps != before) states_.set(moment, {layout, std::move(maps)}, oldest_needed);
}

const Mapping* AddressSpace::find(RuntimeAddress address, Moment moment) const {
  Interval unused;
  const State* state = states_.at(moment, unused);
  const Mapping* mapping = state != nullptr ? state->maps.find(address) : nullptr;
  const bool may_be_other = mapping != nullptr && (mapping->file || own_jit_map_.binary != nullptr);
  return may_be_other && is_anonymous(mapping) ? look_into(*mapping, address) : mapping;
}

std::optional<Mapping> AddressSpace::find_unrecorded_data(RuntimeAddress address, Moment moment) const {
  constexpr uint64_t reach = uint64_t{1} << 32;
  Interval unused;
  const State* state = states_.at(moment, unused);
  if (state == nullptr) return std::nullopt;
  for (const Mapping* code :
       {state->maps.last_starting_by(address), state->maps.first_ending_after(address)}) {
    if (!is_loaded_file(code) || !code->is_executable ||
        std::min(address - code->start, code->start - address) > reach)
      continue;
    if (const std::optional<FileOffset> offset = offset_in_data_of(*code, address))
      return Mapping{address, address + 1, *offset, code->binary};
  }
  return std::nullopt;
}

std::optional<AddressSpace::DumpedCode> AddressSpace::find_dumped(RuntimeAddress address, Moment moment,
                                                                  const Mapping* mapping) const {
  if (mapping != nullptr && mapping->is_injected) return std::nullopt;
  for (const auto& [binary, written] : jit_dumps_) {
    const symbols::JitDump* dump = moment >= written.from ? binary->jit_dump() : nullptr;
    const auto found =
        dump != nullptr ? dump->find_code(address, std::min(moment, written.until).time) : std::nullopt;
    if (!found) continue;
    // A runtime may log code of its own program, and a library may be loaded where its code has been.
    if (is_loaded_file(mapping) && mapping->time > found->since.value_or(written.from.time))
      return std::nullopt;
    return DumpedCode{binary, found->offset};
  }
  return std::nullopt;
}

const Mapping* AddressSpace::look_into(const Mapping& anonymous, RuntimeAddress address) const {
  const bool is_code = is_of_kind(&anonymous, BinaryKind::Jit);
  if (is_code && own_jit_map_.binary != nullptr && own_jit_map_.binary->lists_jit_code(address))
    return &own_jit_map_;
  if (!anonymous.file || (is_code && anonymous.binary->lists_jit_code(address))) return &anonymous;
  const bool is_file = anonymous.relation == Relation::Neighbour
                           ? has_segment_at(*anonymous.file, address, is_code)
                           : is_code && anonymous.relation == Relation::Moved;
  return is_file ? anonymous.file.get() : &anonymous;
}

LayoutId AddressSpace::layout_at(Moment moment, Interval& valid) const {
  const State* state = states_.at(moment, valid);
  return state != nullptr ? state->layout : LayoutId();
}

}  // namespace perfsift::profile
