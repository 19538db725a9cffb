// The text of perf script, to the blank: FlameGraph, the Firefox Profiler and others parse it.

#include <fmt/compile.h>
#include <fmt/format.h>

#include "access/sampled_access.h"
#include "base/escape.h"
#include "base/format.h"
#include "base/text.h"
#include "perfdata/data_source.h"
#include "perfdata/time_of_day.h"
#include "script/change_text.h"
#include "script/writer.h"

namespace perfsift::script {
namespace {

using perfdata::Sample;

// Writes the digits of `number` over the text that ends at `end`.
void overwrite_with_digits(char* end, std::unsigned_integral auto number) {
  static constexpr auto pairs = [] {
    std::array<char, 200> table{};
    for (size_t index = 0; index < table.size(); ++index)
      table[index] = static_cast<char>('0' + (index % 2 == 0 ? index / 20 : index / 2 % 10));
    return table;
  }();
  for (; number >= 10; number /= 100) {
    std::memcpy(end -= 2, &pairs[2 * (number % 100)], 2);
    if (number < 100) return;
  }
  end[-1] = static_cast<char>('0' + number);
}

// How a thread's lines start during one second, with zeros where the fraction and the period go.
struct LineStart {
  struct Key {
    uint64_t second = UINT64_MAX;
    profile::NameId name;
    perfdata::EventId event;
    int32_t pid = 0;
    int32_t tid = 0;
    int32_t cpu = 0;
    uint16_t misc = 0;
    uint16_t period_width = 0;

    bool operator==(const Key&) const = default;
  };

  Key key;
  std::string text;
  size_t fraction_end = 0;
  size_t period_end = 0;
};

class TextWriter final : public Writer {
 public:
  explicit TextWriter(Setup& setup) : Writer(setup), header_(setup.session.header()) {
    for (const perfdata::Event& event : header_.events)
      event_width_ = std::max(event_width_, event.name.size());
  }

 private:
  void write_sample(Fields fields, std::string& out) override {
    using enum Field;
    const Sample& sample = resolver().sample();
    const bool with_chain = shows_chain(sample.event);
    write_line_start(sample, fields, with_chain, out);

    constexpr Fields data = {Trace, Addr, DataSource, Weight, InstructionLatency, RetireLatency, Cgroup};
    if (fields.has_any(data)) write_data(sample, fields, out);
    if (with_chain) {
      append_stack(out += '\n', "");
    } else if (fields.has(Ip)) {
      append_sampled_site(out);
    }
    constexpr Fields hardware_state = {InterruptRegisters, UserRegisters, BranchStack,  BranchStackSym,
                                       BranchStackOff,     PhysAddr,      DataPageSize, CodePageSize};
    if (fields.has_any(hardware_state)) write_hardware_state(sample, fields, out);
    out += '\n';
  }

  void write_line_start(const Sample& sample, Fields fields, bool with_chain, std::string& out) {
    constexpr uint64_t least_wide_period = 10'000'000'000;
    const uint64_t time = shown_time(sample.time);
    const LineStart::Key key{
        time / 1'000'000'000,
        resolver().task().name,
        sample.event,
        sample.pid,
        sample.tid,
        sample.cpu,
        fields.has(Field::Misc) ? sample.misc : uint16_t{0},
        static_cast<uint16_t>(sample.period < least_wide_period ? 10
                                                                : fmt::format_int(sample.period).size())};
    LineStart& start = starts_[slot_of(sample)];
    if (start.key != key || fields.has(Field::TimeOfDay)) [[unlikely]] {
      start = {key};
      write_stamp(sample, time, setup().session.machine().name_of(key.name, sample.tid), fields, with_chain,
                  start.text);
      start.fraction_end = start.text.size() - 2;
      if (fields.has(Field::Period)) start.text.append(key.period_width + 1, ' ');
      start.period_end = start.text.size() - 1;
      if (fields.has(Field::Event)) {
        const std::string& name = header_[sample.event].name;
        start.text.append(event_width_ - name.size(), ' ').append(printable(name)).append(": ");
      }
    }
    out += start.text;
    char* line = out.data() + out.size() - start.text.size();
    if (fields.has(Field::Time)) overwrite_with_digits(line + start.fraction_end, fraction_of(time));
    if (fields.has(Field::Period)) overwrite_with_digits(line + start.period_end, sample.period);
  }

  uint32_t fraction_of(uint64_t time) const {
    const auto nanoseconds = static_cast<uint32_t>(time % 1'000'000'000);
    return setup().options.nanoseconds ? nanoseconds : nanoseconds / 1000;
  }

  void write_change(const perfdata::Change& change, Fields fields, std::string& out) override {
    const profile::Machine& machine = setup().session.machine();
    const perfdata::Stamp& stamp = change.stamp;
    const std::string name =
        stamp.tid > 0 ? machine.name_of(machine.state_at(stamp.pid, stamp.tid, change.moment).name, stamp.tid)
                      : name_at(change);
    const uint64_t time = shown_time(stamp.time);
    write_stamp(stamp, time, name, fields, false, out);
    if (fields.has(Field::Time)) overwrite_with_digits(&out[out.size() - 2], fraction_of(time));
    append_printable(out, describe(change));
    out += '\n';
  }

  // With zeros for the fraction of the second.
  void write_stamp(const perfdata::Stamp& stamp, uint64_t time, std::string_view name, Fields fields,
                   bool with_chain, std::string& out) const {
    if (fields.has(Field::Comm)) append_format(out, "{:>{}} ", printable(name), with_chain ? 0 : 16);
    if (fields.has(Field::Pid) && fields.has(Field::Tid)) {
      append_format(out, "{:7}/{:<7} ", stamp.pid, stamp.tid);
    } else if (fields.has_any({Field::Pid, Field::Tid})) {
      append_format(out, "{:7} ", fields.has(Field::Pid) ? stamp.pid : stamp.tid);
    }
    if (fields.has(Field::Cpu)) append_format(out, "[{:03}] ", stamp.cpu);
    if (fields.has(Field::Misc))
      append_format(out, "{:6}", " KUHGg"[static_cast<size_t>(perfdata::mode_of(stamp.misc))]);
    if (fields.has(Field::TimeOfDay))
      out.append(perfdata::time_of_day_text(time_of_day(stamp.time), setup().options.nanoseconds)) += ' ';
    if (fields.has(Field::Time))
      append_format(out, "{:5}.{:0{}}: ", time / 1'000'000'000, 0, setup().options.nanoseconds ? 9 : 6);
  }

  void write_data(const Sample& sample, Fields fields, std::string& out) {
    if (fields.has(Field::Trace)) out += trace_text();
    if (fields.has(Field::Addr)) {
      const RuntimeAddress address = access::data_address(resolver().view());
      append_format(out, "{:16x}", address.value);
      if (access::is_page_fault(header_[sample.event])) {
        const Site site = site_at(address, fields);
        write_names(site, site.frames.back(), fields, out);
      }
    }
    if (fields.has(Field::DataSource)) {
      const size_t start = out.size();
      append_format(out, "{:16x} {}", sample.data_source,
                    perfdata::DataSource(sample.data_source).describe());
      constexpr size_t usual_width = 93;
      out.resize(std::max(out.size(), start + usual_width), ' ');
    }
    if (fields.has(Field::Weight)) append_format(out, "{:16}", sample.weight);
    if (fields.has(Field::InstructionLatency)) append_format(out, "{:16}", sample.instruction_latency);
    if (fields.has(Field::RetireLatency)) append_format(out, "{:16}", sample.retire_latency);
    if (fields.has(Field::Cgroup))
      append_printable(out += ' ', setup().session.machine().cgroup_path(sample.cgroup));
  }

  void write_trace(std::string_view trace, std::string& out) override { append_printable(out, trace); }

  void write_site(const Site& site, Fields fields, Position position, std::string& out) override {
    for (const NamedFrame& frame : site.frames) {
      append_hex(out += position == Position::InChain ? '\t' : ' ', site.address, 16);
      write_names(site, frame, fields, out);
      if (fields.has(Field::SrcLine))
        append_printable(out += "\n  ", speller().source_label(site.location, site.place, frame.line));
      if (frame.is_inlined) out += " (inlined)";
      if (position == Position::InChain) out += '\n';
    }
  }

  static void write_function(const Site& site, const NamedFrame& frame, bool with_offset, std::string& out) {
    append_printable(out, frame.function.empty() ? "[unknown]" : frame.function);
    if (with_offset && has_name(site.place)) append_hex(out += "+0x", site.place.symbol_offset);
  }

  void write_names(const Site& site, const NamedFrame& frame, Fields fields, std::string& out) const {
    if (fields.has(Field::Sym)) write_function(site, frame, fields.has(Field::SymOff), out += ' ');
    if (frame.is_inlined) return;
    if (fields.has_any({Field::Dso, Field::DsoOff})) {
      append_printable(out += " (", shown_path(site.location));
      if (const auto offset = site.file_offset(); offset && fields.has(Field::DsoOff))
        append_format(out, "+{:#x}", offset->value);
      out += ')';
    }
    if (fields.has(Field::BuildId)) append_format(out, " {:-<1}", binary_build_id(site.location));
  }

  void write_hardware_state(const Sample& sample, Fields fields, std::string& out) {
    const perfdata::Event& event = header_[sample.event];
    if (fields.has(Field::InterruptRegisters))
      write_registers(sample.interrupt_registers, event.interrupt_register_mask, out);
    if (fields.has(Field::UserRegisters))
      write_registers(sample.user_registers, event.user_register_mask, out);
    if (fields.has_any({Field::BranchStack, Field::BranchStackSym, Field::BranchStackOff}))
      for (size_t index = 0; index < sample.branch_count(); ++index)
        write_branch(sample.branch(index), fields, out);
    if (fields.has(Field::PhysAddr)) append_format(out, "{:16x}", sample.physical_address);
    if (fields.has(Field::DataPageSize)) append_format(out, " {}", page_size_text(sample.data_page_size));
    if (fields.has(Field::CodePageSize)) append_format(out, " {}", page_size_text(sample.code_page_size));
  }

  void write_registers(const perfdata::Registers& registers, uint64_t mask, std::string& out) {
    if (registers.abi == 0) return;
    append_format(out, " ABI:{} ", registers.abi);
    for_each_register(registers, mask, setup().session.arch(), [&](std::string_view name, uint64_t value) {
      append_format(out, "{:>5}:{:#x} ", name, value);
    });
  }

  void write_branch(const perfdata::Branch& branch, Fields fields, std::string& out) {
    if (fields.has(Field::BranchStack) || !fields.has(Field::BranchStackSym)) out += ' ';
    write_branch_end(branch.from, fields, out);
    write_branch_end(branch.to, fields, out);
    std::array<char, 80> text;
    char* end = fmt::format_to(text.data(), FMT_COMPILE("{}/{}/{}/{}/{}/{} "),
                               branch.mispredicted() ? 'M'
                               : branch.predicted()  ? 'P'
                                                     : '-',
                               branch.in_transaction() ? 'X' : '-', branch.aborted() ? 'A' : '-',
                               branch.cycles(), branch.type_name(), branch.speculation_name());
    out.append(text.data(), static_cast<size_t>(end - text.data()));
  }

  void write_branch_end(RuntimeAddress address, Fields fields, std::string& out) {
    if (fields.has(Field::BranchStack)) {
      append_hex(out += "0x", address.value);
    } else if (fields.has(Field::BranchStackSym)) {
      const profile::LocationId location = resolver().locate_anywhere(address);
      const auto [name, is_new] = branch_ends_.try_emplace(location);
      if (is_new) {
        const Site site = site_at(address, {Field::Sym});
        write_function(site, site.frames.back(), true, name->second);
      }
      out += name->second;
    } else {
      append_hex(out += "0x", resolver()[resolver().locate_anywhere(address)].offset.value);
    }
    if (fields.has(Field::Dso)) {
      append_printable(out += '(', shown_path(resolver()[resolver().locate_anywhere(address)]));
      out += ')';
    }
    out += '/';
  }

  const perfdata::Header& header_;
  size_t event_width_ = 0;
  std::array<LineStart, slot_count> starts_;
  HashMap<profile::LocationId, std::string> branch_ends_;
};

}  // namespace

std::unique_ptr<Writer> make_text_writer(Setup& setup) { return std::make_unique<TextWriter>(setup); }

}  // namespace perfsift::script
