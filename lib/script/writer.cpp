#include "script/writer.h"

#include "isa/arch.h"
#include "isa/stack_convention.h"

namespace perfsift::script {
namespace {

using perfdata::RecordType;
using profile::Location;

// Texts are kept in blocks, and dropped all at once when there are too many: JIT code has no end of
// addresses.
constexpr size_t text_block_size = 256 << 10;
constexpr size_t most_text_blocks = 128;

bool is_wanted(RecordType type, const Options& options) {
  switch (type) {
    case RecordType::Mmap:
    case RecordType::Mmap2: return options.map_events;
    case RecordType::Comm:
    case RecordType::Fork:
    case RecordType::Exit: return options.task_events;
    case RecordType::Switch:
    case RecordType::SwitchCpuWide: return options.switch_events;
    case RecordType::Lost: return options.lost_events;
    default: return false;
  }
}

}  // namespace

std::optional<FileOffset> Site::file_offset() const {
  return fixed_address(location) ? std::nullopt : std::optional(location.offset);
}

Writer::Writer(const Setup& setup) : setup_(setup), resolver_(setup.session), speller_(setup.naming) {
  std::vector<Fields> distinct;
  for (const Fields fields : setup.fields) {
    cache_of_event_.push_back(static_cast<size_t>(std::ranges::find(distinct, fields) - distinct.begin()));
    if (cache_of_event_.back() == distinct.size()) distinct.push_back(fields);
  }
  caches_.resize(distinct.size());
  for (size_t event = 0; event < setup.fields.size(); ++event)
    shows_chain_.push_back(setup.fields[event].has(Field::Ip) && setup.options.call_chains &&
                           setup.session.header().events[event].has_call_chains());
}

void Writer::warm_up(const profile::Slice& slice) {
  is_warming_up_ = true;
  std::string unused;
  write_records(slice, unused);
}

void Writer::write(const profile::Slice& slice, std::string& out) {
  if (std::exchange(is_warming_up_, false)) resolver_.forget_damage();
  write_records(slice, out);
}

void Writer::write_records(const profile::Slice& slice, std::string& out) {
  if (texts_.size() > most_text_blocks) {
    caches_.assign(caches_.size(), {});
    by_address_.clear();
    texts_.clear();
  }
  std::span<const perfdata::Change> changes = slice.changes;
  for (const perfdata::SampleRef& ref : slice.samples) {
    for (; !changes.empty() && changes.front().moment < ref.moment; changes = changes.subspan(1))
      write_change_if_wanted(changes.front(), out);
    fields_ = setup_.fields[ref.event.index()];
    if (fields_.empty() || !resolver_.visit(ref, slice) ||
        !selector_.select(shows_chain(ref.event), !is_warming_up_))
      continue;
    has_written_samples_ = true;
    cache_ = &caches_[cache_of_event_[ref.event.index()]];
    write_sample(fields_, out);
  }
  for (const perfdata::Change& change : changes) write_change_if_wanted(change, out);
}

void Writer::write_change_if_wanted(const perfdata::Change& change, std::string& out) {
  if (!is_wanted(change.type, setup_.options)) return;
  const auto [pid, tid] = task_of(change);
  // Samples cannot be understood without the maps from before them, or the kernel's.
  const bool is_map = std::holds_alternative<perfdata::Mmap>(change.what);
  if (!is_map && !setup_.filters.samples.keeps_time_and_cpu(change.stamp)) return;
  if (pid != -1 && !setup_.filters.samples.keeps_task(pid, tid, name_at(change))) return;
  write_change(change, setup_.fields[change.stamp.event.index()], out);
}

std::string Writer::name_at(const perfdata::Change& change) const {
  const auto [pid, tid] = task_of(change);
  const profile::Machine& machine = setup_.session.machine();
  return machine.name_of(machine.state_at(pid, pid == -1 ? 0 : tid, change.moment).name, tid);
}

std::string_view Writer::trace_text() {
  scratch_.clear();
  if (!resolver_.has_trace()) {
    write_trace("", scratch_);
    return scratch_;
  }
  const std::string_view raw = as_text(resolver_.sample().raw);
  if (const std::string* known = traces_.find(raw)) return *known;
  write_trace(resolver_.trace_text(), scratch_);
  return traces_.add(raw, scratch_);
}

Site Writer::site_at(profile::LocationId location, RuntimeAddress address, Fields fields,
                     std::optional<Position> position) {
  const Location& where = resolver_[location];
  const bool is_in_file = !fixed_address(where);
  const bool needs_place = fields.has_any({Field::Sym, Field::SrcLine}) || setup_.filters.stacks ||
                           (is_in_file && setup_.addresses == AddressKind::Elf);
  Site site{where, needs_place ? selector_.place_of(location) : profile::Place(),
            where.role == Location::Role::CutMark ? 0 : address.value};
  if (is_in_file && setup_.addresses == AddressKind::Offset) site.address = where.offset.value;
  if (is_in_file && setup_.addresses == AddressKind::Elf && site.place.address)
    site.address = site.place.symbol != nullptr
                       ? (site.place.symbol->start + site.place.symbol_offset).value
                       : site.place.address->value + (where.role == Location::Role::ReturnAddress ? 1 : 0);

  const std::vector<profile::Frame> frames =
      position ? selector_.visible_frames(location, site.place,
                                          position == Position::InChain && fields.has(Field::Sym))
               : std::vector<profile::Frame>(1);
  for (const profile::Frame& frame : frames | std::views::reverse) {
    std::string_view function = where.role == Location::Role::CutMark ? profile::cut_mark_label : "";
    if (frame.is_inlined || has_name(site.place))
      function = speller_.spell(frame.function(where, site.place));
    site.frames.push_back({function, frame.is_inlined,
                           fields.has(Field::SrcLine) ? frame.line(where, site.place) : dwarf::SourceLine()});
  }
  return site;
}

std::string_view Writer::make_site_text(profile::LocationId location, RuntimeAddress address,
                                        Position position) {
  std::vector<std::string_view>& cached = (*cache_)[static_cast<size_t>(position)];
  const auto format = [&] {
    scratch_.clear();
    write_site(site_at(location, address, fields_, position), fields_, position, scratch_);
    return remember(scratch_);
  };
  const Location& where = resolver_[location];
  if (is_warming_up_ && where.mode == profile::CpuMode::Kernel) return {};
  const bool shows_runtime_address = setup_.addresses == AddressKind::Runtime ||
                                     (setup_.addresses == AddressKind::Elf && !find_place(where).address);
  if (shows_runtime_address && !fixed_address(where)) {
    const auto [entry, is_new] = by_address_.try_emplace({&cached, location.index(), address.value});
    if (is_new) entry->second = format();
    return entry->second;
  }
  if (location.index() >= cached.size()) cached.resize(resolver_.locations().size());
  return cached[location.index()] = format();
}

std::string_view Writer::remember(std::string_view text) {
  if (texts_.empty() || texts_.back().size() + text.size() > texts_.back().capacity())
    texts_.emplace_back().reserve(std::max(text_block_size, text.size()));
  std::string& block = texts_.back();
  return std::string_view(block.append(text)).substr(block.size() - text.size());
}

void for_each_register(const perfdata::Registers& registers, uint64_t mask, const isa::Arch* arch,
                       FunctionRef<void(std::string_view, uint64_t)> visit) {
  for (size_t index = 0; index < registers.values.size(); ++index, mask &= mask - 1) {
    const auto number = static_cast<unsigned>(std::countr_zero(mask));
    visit(has(arch, isa::Capability::Unwinding) ? std::string(arch->unwinding->register_name(number))
                                                : std::to_string(number),
          registers.values[index]);
  }
}

}  // namespace perfsift::script
