// The text of perf script, to the blank: FlameGraph, the Firefox Profiler and others parse it.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <charconv>

#include "base/escape.h"
#include "base/format.h"
#include "perfdata/data_source.h"
#include "script/change_text.h"
#include "script/writer.h"

namespace perfsift::script {
namespace {

using perfdata::Sample;

// A text that is made anew only when its key differs from the last.
template <class Key>
class Recent {
 public:
  template <class Make>
  const std::string& get(const Key& key, const Make& make) {
    if (key_ != key) [[unlikely]] {
      key_ = key;
      text_.clear();
      make(text_);
    }
    return text_;
  }

 private:
  std::optional<Key> key_;
  std::string text_;
};

std::string page_size_text(uint64_t size) {
  if (size == 0) return "N/A";
  size_t unit = 0;
  for (; size >= 1024 && unit < 3; ++unit) size /= 1024;
  return fmt::format("{}{}", size, "BKMG"[unit]);
}

bool is_page_fault(const perfdata::Event& event) {
  return event.type == perfdata::EventType::Software &&
         (event.config == 2 || event.config == 5 || event.config == 6);
}

class TextWriter final : public Writer {
 public:
  explicit TextWriter(const Setup& setup) : Writer(setup), header_(setup.session.header()) {
    for (const perfdata::Event& event : header_.events)
      event_width_ = std::max(event_width_, event.name.size());
  }

 private:
  void write_sample(Fields fields, profile::LocationId location, std::string& out) override {
    using enum Field;
    const Sample& sample = resolver().sample();
    const bool with_chain = shows_chain(fields, sample.event);
    const profile::NameId name = resolver().task().name;
    // Up to the fraction of the second, a thread's lines start alike.
    const uint64_t second = sample.time / 1'000'000'000;
    out += starts_[static_cast<uint32_t>(sample.tid) % starts_.size()].get(
        {second, name, sample.event, sample.pid, sample.tid, sample.cpu, fields.has(Misc) ? sample.misc : 0},
        [&](std::string& text) {
          write_start(sample, setup().session.machine().name_of(name, sample.tid), fields, with_chain, text);
        });
    if (fields.has(Time)) write_fraction(sample.time, out);
    out += cause_.get({sample.event, sample.period},
                      [&](std::string& text) { write_cause(sample, fields, text); });

    if (fields.has_any({Trace, Addr, DataSource, Weight, InstructionLatency, RetireLatency, Cgroup}))
      write_data(sample, fields, out);
    if (with_chain) {
      out += '\n';
      for (const profile::Sighting& frame : resolver().stack(setup().options.max_stack))
        out += site_text(resolver().locate(frame), frame.address, Position::InChain);
    } else if (fields.has(Ip)) {
      out += site_text(location, sample.ip, Position::Sampled);
    }
    if (fields.has_any({InterruptRegisters, UserRegisters, BranchStack, BranchStackSym, BranchStackOff,
                        PhysAddr, DataPageSize, CodePageSize}))
      write_hardware_state(sample, fields, out);
    out += '\n';
  }

  void write_change(const perfdata::Change& change, Fields fields, std::string& out) override {
    const profile::Machine& machine = setup().session.machine();
    const perfdata::Stamp& stamp = change.stamp;
    const std::string name =
        stamp.tid > 0 ? machine.name_of(machine.state_at(stamp.pid, stamp.tid, change.moment).name, stamp.tid)
                      : name_at(change);
    write_start(stamp, name, fields, false, out);
    if (fields.has(Field::Time)) write_fraction(stamp.time, out);
    append_printable(out, describe(change));
    out += '\n';
  }

  static void write_start(const perfdata::Stamp& stamp, std::string_view name, Fields fields, bool with_chain,
                          std::string& out) {
    if (fields.has(Field::Comm)) append_format(out, "{:>{}} ", printable(name), with_chain ? 0 : 16);
    if (fields.has(Field::Pid) && fields.has(Field::Tid)) {
      append_format(out, "{:7}/{:<7} ", stamp.pid, stamp.tid);
    } else if (fields.has_any({Field::Pid, Field::Tid})) {
      append_format(out, "{:7} ", fields.has(Field::Pid) ? stamp.pid : stamp.tid);
    }
    if (fields.has(Field::Cpu)) append_format(out, "[{:03}] ", stamp.cpu);
    if (fields.has(Field::Misc))
      append_format(out, "{:6}", " KUHGg"[static_cast<size_t>(perfdata::mode_of(stamp.misc))]);
    if (fields.has(Field::Time)) append_format(out, "{:5}.", stamp.time / 1'000'000'000);
  }

  void write_fraction(uint64_t time, std::string& out) const {
    // With a leading 1 that is then left off, the zeros are there without padding.
    const auto nanoseconds = static_cast<uint32_t>(time % 1'000'000'000);
    std::array<char, 16> text;
    char* end = fmt::format_to(
        text.data(), FMT_COMPILE("{}: "),
        setup().options.nanoseconds ? 1'000'000'000 + nanoseconds : 1'000'000 + nanoseconds / 1000);
    out.append(text.data() + 1, static_cast<size_t>(end - text.data()) - 1);
  }

  void write_cause(const Sample& sample, Fields fields, std::string& out) const {
    if (fields.has(Field::Period)) append_format(out, "{:10} ", sample.period);
    if (!fields.has(Field::Event)) return;
    const std::string& name = header_[sample.event].name;
    append_printable(out.append(event_width_ - name.size(), ' '), name);
    out += ": ";
  }

  void write_data(const Sample& sample, Fields fields, std::string& out) {
    if (fields.has(Field::Trace)) append_printable(out, resolver().trace_text());
    if (fields.has(Field::Addr)) {
      append_format(out, "{:16x}", sample.data_address.value);
      if (is_page_fault(header_[sample.event])) {
        const Site site =
            site_at(resolver().locate_anywhere(sample.data_address), sample.data_address, fields, false);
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

  void write_site(const Site& site, Fields fields, Position position, std::string& out) override {
    for (const NamedFrame& frame : site.frames) {
      append_format(out, "{}{:16x}", position == Position::InChain ? '\t' : ' ', site.address);
      write_names(site, frame, fields, out);
      if (fields.has(Field::SrcLine)) {
        const bool is_whole = setup().options.full_source_paths && !frame.line.file.empty();
        append_printable(out += "\n  ", is_whole
                                            ? fmt::format("{}:{}", frame.line.file, frame.line.line)
                                            : speller().source_label(site.location, site.place, frame.line));
      }
      if (frame.is_inlined) out += " (inlined)";
      if (position == Position::InChain) out += '\n';
    }
  }

  static void write_function(const Site& site, const NamedFrame& frame, bool with_offset, std::string& out) {
    append_printable(out, frame.function.empty() ? "[unknown]" : frame.function);
    if (with_offset && has_name(site.place)) append_format(out, "+{:#x}", site.place.symbol_offset);
  }

  static void write_names(const Site& site, const NamedFrame& frame, Fields fields, std::string& out) {
    if (fields.has(Field::Sym)) write_function(site, frame, fields.has(Field::SymOff), out += ' ');
    if (frame.is_inlined) return;
    if (fields.has_any({Field::Dso, Field::DsoOff})) {
      append_printable(out += " (", binary_path(site.location));
      if (const auto offset = site.file_offset(); offset && fields.has(Field::DsoOff))
        append_format(out, "+{:#x}", offset->value);
      out += ')';
    }
    if (fields.has(Field::BuildId)) append_format(out, " {:-<1}", site.build_id());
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
    const auto write_number = [&](uint64_t number) {
      std::array<char, 16> digits;
      out.append("0x").append(
          digits.data(),
          static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number, 16).ptr - digits.data()));
    };
    if (fields.has(Field::BranchStack)) {
      write_number(address.value);
    } else if (fields.has(Field::BranchStackSym)) {
      const profile::LocationId location = resolver().locate_anywhere(address);
      const auto [name, is_new] = branch_ends_.try_emplace(location);
      if (is_new) {
        const Site site = site_at(location, address, {Field::Sym}, false);
        write_function(site, site.frames.back(), true, name->second);
      }
      out += name->second;
    } else {
      write_number(resolver()[resolver().locate_anywhere(address)].offset.value);
    }
    if (fields.has(Field::Dso)) {
      append_printable(out += '(', binary_path(resolver()[resolver().locate_anywhere(address)]));
      out += ')';
    }
    out += '/';
  }

  const perfdata::Header& header_;
  size_t event_width_ = 0;
  std::array<Recent<std::tuple<uint64_t, profile::NameId, perfdata::EventId, int32_t, int32_t, int32_t, int>>,
             64>
      starts_;
  Recent<std::pair<perfdata::EventId, uint64_t>> cause_;
  HashMap<profile::LocationId, std::string> branch_ends_;
};

}  // namespace

std::unique_ptr<Writer> make_text_writer(const Setup& setup) { return std::make_unique<TextWriter>(setup); }

}  // namespace perfsift::script
