#include "script/writer.h"

#include "elf/file.h"
#include "isa/arch.h"
#include "isa/stack_convention.h"

namespace perfsift::script {
namespace {

using perfdata::RecordType;
using profile::Location;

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

Writer::Writer(Setup& setup) : setup_(setup), resolver_(setup.session), speller_(setup.naming) {
  std::vector<Fields> distinct;
  for (const Fields fields : setup.fields) {
    const auto known = std::ranges::find(distinct, fields);
    first_forms_.push_back(2 * static_cast<uint32_t>(known - distinct.begin()));
    if (known == distinct.end()) distinct.push_back(fields);
  }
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
  if (std::exchange(is_warming_up_, false)) {
    resolver_.forget_damage();
    shown_time_ = ShownTime(setup_.options.time_origin);
    std::ranges::fill(event_texts_, "");
    tally_ = {};
  }
  write_records(slice, out);
}

void Writer::write_to_event_outputs() {
  for (size_t event = 0; event < event_texts_.size(); ++event) {
    if (Output* output = setup_.options.event_outputs[event]) output->write(event_texts_[event]);
    event_texts_[event].clear();
  }
}

void Writer::write_records(const profile::Slice& slice, std::string& out) {
  sites_.start_slice();
  std::span<const perfdata::Change> changes = slice.changes;
  for (const perfdata::SampleRef& ref : slice.samples) {
    for (; !changes.empty() && changes.front().moment < ref.moment; changes = changes.subspan(1))
      write_change_if_wanted(changes.front(), out);
    fields_ = setup_.fields[ref.event.index()];
    if (fields_.empty() || !resolver_.visit(ref, slice)) continue;
    first_form_ = first_forms_[ref.event.index()];
    if (fields_.has(Field::Ip)) prefetch_sites({&ref, slice.samples.data() + slice.samples.size()});
    const Selector::Choice choice = selector_.select(shows_chain(ref.event));
    follow_code(choice);
    if (!choice.is_shown) continue;
    has_written_samples_ = true;
    write_sample(fields_, event_texts_.empty() ? out : event_texts_[ref.event.index()]);
  }
  for (const perfdata::Change& change : changes) write_change_if_wanted(change, out);
}

// The first of `rest` is the resolver's sample.
void Writer::prefetch_sites(std::span<const perfdata::SampleRef> rest) {
  constexpr size_t lead = 6;
  if (rest.size() <= 2 * lead) return;
  const uint32_t form = form_at(shows_chain(rest[0].event) ? Position::InChain : Position::Sampled);
  if (const auto farther = resolver_.address_of_later(rest[2 * lead])) sites_.prefetch_recent(*farther, form);
  if (const auto nearer = resolver_.address_of_later(rest[lead])) sites_.prefetch_site(*nearer, form);
}

// Counts the sample's gaps, and finds the texts of its stack.
void Writer::follow_code(Selector::Choice choice) {
  const perfdata::Sample& sample = resolver_.sample();
  const std::span<const profile::FrameAddress> whole = selector_.whole_stack();
  const auto series = 2 * static_cast<size_t>(sample.tid);
  if (choice.counts_gaps) {
    stack_ = whole.empty() ? nullptr : &sites_.stack(whole, form_at(Position::InChain), series);
    const uint32_t form = form_at(whole.empty() ? Position::Sampled : Position::InChain);
    tally_.add(sample.event, sites_.site(resolver_.sampled_address(), form).gaps().own,
               whole.empty() ? profile::StackGaps() : stack_->gaps(), 1);
  }
  const bool is_that_stack = choice.counts_gaps && !whole.empty() && selector_.stack().data() == whole.data();
  if (choice.is_shown && shows_chain(sample.event) && !is_that_stack)
    stack_ = &sites_.stack(selector_.stack(), form_at(Position::InChain), series + 1);
}

void Writer::add_gaps_to(profile::Coverage& coverage) const {
  if (is_warming_up_) return;
  setup_.gaps.add_to(coverage, tally_, [&](perfdata::EventId event) -> const perfdata::Event& {
    return setup_.session.header()[event];
  });
  coverage.damaged_samples += resolver_.damaged_samples();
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

std::string_view Writer::shown_path(const Location& location) const {
  if (!setup_.options.kernel_path || location.binary == nullptr) return binary_path(location);
  const symbols::BinaryKind kind = location.binary->identity().kind;
  const bool is_kernel = kind == symbols::BinaryKind::Kernel || kind == symbols::BinaryKind::Module;
  const elf::File* image = is_kernel ? location.binary->image() : nullptr;
  return image != nullptr ? std::string_view(image->path()) : binary_path(location);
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

Site Writer::site_at(RuntimeAddress address, Fields fields) {
  const profile::LocationId id = resolver_.locate_anywhere(address);
  auto& [known, place] = recent_places_[id.index() % recent_places_.size()];
  if (fields.has(Field::Sym) && std::exchange(known, id) != id) place = find_place(resolver_[id]);
  return make_site(resolver_[id], known == id ? place : profile::Place(), address,
                   std::array<profile::Frame, 1>(), fields);
}

Site Writer::make_site(const Location& where, const profile::Place& place, RuntimeAddress address,
                       std::span<const profile::Frame> frames, Fields fields) {
  const bool is_in_file = !fixed_address(where);
  Site site{where, place, where.role == Location::Role::CutMark ? 0 : address.value};
  if (is_in_file && setup_.addresses == AddressKind::Offset) site.address = where.offset.value;
  if (is_in_file && setup_.addresses == AddressKind::Elf && site.place.address)
    site.address = site.place.symbol != nullptr
                       ? (site.place.symbol->start + site.place.symbol_offset).value
                       : site.place.address->value + (where.role == Location::Role::ReturnAddress ? 1 : 0);

  for (const profile::Frame& frame : frames | std::views::reverse) {
    std::string_view function = where.role == Location::Role::CutMark ? profile::cut_mark_label : "";
    if (frame.is_inlined || has_name(site.place))
      function = speller_.spell(frame.function(where, site.place));
    site.frames.push_back({function, frame.is_inlined,
                           fields.has(Field::SrcLine) ? frame.line(where, site.place) : dwarf::SourceLine()});
  }
  return site;
}

std::optional<SiteKey> Writer::key_of(const profile::FrameAddress& frame, uint32_t form) {
  if (is_warming_up_ && frame.mode() == profile::CpuMode::Kernel) return std::nullopt;
  const Location where = resolver_.find(frame);
  const bool shows_runtime_address = setup_.addresses == AddressKind::Runtime ||
                                     (setup_.addresses == AddressKind::Elf && !find_place(where).address);
  return SiteKey{where, shows_runtime_address ? frame.address : RuntimeAddress(), form};
}

Writer::Result Writer::format(const SiteKey& key, RuntimeAddress address) {
  const Location& where = key.location;
  const Position position = key.form == form_at(Position::Sampled) ? Position::Sampled : Position::InChain;
  const bool needs_place = setup_.shows_names || fields_.has(Field::SrcLine) || setup_.filters.stacks ||
                           (setup_.addresses == AddressKind::Elf && !fixed_address(where));
  const profile::Place place = needs_place ? find_place(where) : profile::Place();
  const bool expands_inlines = position == Position::InChain && fields_.has(Field::Sym);
  const Site site =
      make_site(where, place, address, selector_.visible_frames(where, place, expands_inlines), fields_);
  scratch_.clear();
  write_site(site, fields_, position, scratch_);
  return {setup_.gaps.judge(where, setup_.shows_names ? &place : nullptr, gap_memo_),
          scratch_,
          {site.frames.empty() ? "" : site.frames.back().function, binary_path(where)}};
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
