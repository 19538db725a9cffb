// One JSON object to a line.

#include "base/escape.h"
#include "base/format.h"
#include "base/json.h"
#include "perfdata/data_source.h"
#include "script/change_text.h"
#include "script/writer.h"

namespace perfsift::script {
namespace {

using perfdata::Sample;

void append_text_or_null(std::string& out, std::string_view name, std::string_view text) {
  if (text.empty()) {
    append_key(out, name) += "null";
  } else {
    append_text(out, name, text);
  }
}

// Makes an object or an array of the items from `start` on. The first one's comma becomes its bracket.
void enclose(std::string& out, size_t start, std::string_view brackets) {
  if (out.size() == start) out += ',';
  out[start] = brackets[0];
  out += brackets[1];
}

class JsonLinesWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  // The members that a thread's samples of one event have in common.
  struct Repeated {
    std::tuple<perfdata::EventId, profile::NameId, int32_t, int32_t, int32_t> key;
    std::string who;
    std::string event;
  };

  const Repeated& repeated_for(const Sample& sample, Fields fields) {
    const decltype(Repeated::key) key{sample.event, resolver().task().name, sample.pid, sample.tid,
                                      sample.cpu};
    Repeated& repeated = repeated_[slot_of(sample)];
    if (repeated.key == key) [[likely]]
      return repeated;
    repeated = {key};
    add_who(sample, setup().session.machine().name_of(resolver().task().name, sample.tid), fields,
            repeated.who);
    if (fields.has(Field::Event))
      append_text(repeated.event, "event", setup().session.header()[sample.event].name);
    return repeated;
  }

  void write_sample(Fields fields, std::string& out) override {
    const Sample& sample = resolver().sample();
    const size_t start = out.size();
    const Repeated& repeated = repeated_for(sample, fields);
    out += repeated.who;
    if (fields.has(Field::Time)) append_number(out, "time", sample.time);
    if (fields.has(Field::Misc)) append_text(out, "mode", profile::name_of(sample.mode()));
    if (fields.has(Field::Period)) append_number(out, "period", sample.period);
    out += repeated.event;
    add_data(sample, fields, out);
    if (fields.has(Field::Ip)) out += site_text(selector().sampled(), Position::Sampled);
    if (shows_chain(fields, sample.event)) {
      const size_t list = append_key(out, "stack").size();
      for (const LocatedAddress frame : selector().stack()) out += site_text(frame, Position::InChain);
      enclose(out, list, "[]");
    }
    const perfdata::Event& event = setup().session.header()[sample.event];
    if (fields.has(Field::InterruptRegisters))
      add_registers("iregs", sample.interrupt_registers, event.interrupt_register_mask, out);
    if (fields.has(Field::UserRegisters))
      add_registers("uregs", sample.user_registers, event.user_register_mask, out);
    constexpr Fields branches = {Field::BranchStack, Field::BranchStackSym, Field::BranchStackOff};
    if (fields.has_any(branches)) add_branches(sample, fields, out);
    enclose(out, start, "{}");
    out += '\n';
  }

  void write_change(const perfdata::Change& change, Fields fields, std::string& out) override {
    const size_t start = out.size();
    append_text(out, "record", name_of(change.type));
    perfdata::Stamp stamp = change.stamp;
    std::tie(stamp.pid, stamp.tid) = task_of(change);
    add_who(stamp, name_at(change), fields, out);
    if (fields.has(Field::Time)) append_number(out, "time", stamp.time);
    if (const auto* map = std::get_if<perfdata::Mmap>(&change.what)) {
      append_address(out, "start", map->start.value);
      append_number(out, "size", map->size);
      append_address(out, "offset", map->offset.value);
      append_text(out, "protection", protection_of(*map));
      append_text(out, "dso", map->path);
      append_text_or_null(out, "buildid", map->build_id.hex());
    } else if (const auto* edge = std::get_if<perfdata::TaskEdge>(&change.what)) {
      append_number(out, "parent_pid", edge->parent_pid);
      append_number(out, "parent_tid", edge->parent_tid);
    } else if (const auto* loss = std::get_if<perfdata::Loss>(&change.what)) {
      append_number(out, "lost", loss->count);
    } else {
      const bool is_comm = change.type == perfdata::RecordType::Comm;
      const uint16_t flag = is_comm ? perfdata::misc::comm_exec : perfdata::misc::switch_out;
      append_key(out, is_comm ? "exec" : "out") += (change.stamp.misc & flag) != 0 ? "true" : "false";
    }
    enclose(out, start, "{}");
    out += '\n';
  }

  static void add_who(const perfdata::Stamp& stamp, std::string_view name, Fields fields, std::string& out) {
    if (fields.has(Field::Comm)) append_text(out, "comm", name);
    if (fields.has(Field::Pid)) append_number(out, "pid", stamp.pid);
    if (fields.has(Field::Tid)) append_number(out, "tid", stamp.tid);
    if (fields.has(Field::Cpu)) append_number(out, "cpu", stamp.cpu);
  }

  void add_data(const Sample& sample, Fields fields, std::string& out) {
    if (fields.has(Field::Trace)) out += trace_text();
    if (fields.has(Field::Addr)) append_address(out, "addr", sample.data_address.value);
    if (fields.has(Field::DataSource))
      append_text(out, "data_src", perfdata::DataSource(sample.data_source).describe());
    if (fields.has(Field::Weight)) append_number(out, "weight", sample.weight);
    if (fields.has(Field::InstructionLatency)) append_number(out, "ins_lat", sample.instruction_latency);
    if (fields.has(Field::RetireLatency)) append_number(out, "retire_lat", sample.retire_latency);
    if (fields.has(Field::Cgroup))
      append_text(out, "cgroup", setup().session.machine().cgroup_path(sample.cgroup));
    if (fields.has(Field::PhysAddr)) append_address(out, "phys_addr", sample.physical_address);
    if (fields.has(Field::DataPageSize)) append_number(out, "data_page_size", sample.data_page_size);
    if (fields.has(Field::CodePageSize)) append_number(out, "code_page_size", sample.code_page_size);
  }

  void write_trace(std::string_view trace, std::string& out) override {
    append_text_or_null(out, "trace", trace);
  }

  void write_site(const Site& site, Fields fields, Position position, std::string& out) override {
    for (const NamedFrame& frame : site.frames) {
      if (position == Position::InChain) out += ',';
      const size_t start = out.size();
      append_address(out, "ip", site.address);
      if (fields.has(Field::Sym)) append_text_or_null(out, "sym", frame.function);
      if (fields.has(Field::SymOff) && has_name(site.place))
        append_number(out, "symoff", site.place.symbol_offset);
      if (fields.has_any({Field::Dso, Field::DsoOff}))
        append_text_or_null(out, "dso", site.location.binary != nullptr ? binary_path(site.location) : "");
      if (fields.has(Field::DsoOff) && site.file_offset())
        append_address(out, "dsoff", site.file_offset()->value);
      if (fields.has(Field::BuildId)) append_text_or_null(out, "buildid", binary_build_id(site.location));
      if (fields.has(Field::SrcLine) && !frame.line.file.empty()) {
        append_text(out, "srcfile", frame.line.file);
        append_number(out, "srcline", frame.line.line);
      }
      if (frame.is_inlined) append_key(out, "inlined") += "true";
      if (position == Position::InChain) enclose(out, start, "{}");
    }
  }

  void add_registers(std::string_view name, const perfdata::Registers& registers, uint64_t mask,
                     std::string& out) {
    const size_t start = append_key(out, name).size();
    for_each_register(
        registers, mask, setup().session.arch(),
        [&](std::string_view register_name, uint64_t value) { append_address(out, register_name, value); });
    enclose(out, start, "{}");
  }

  void add_branches(const Sample& sample, Fields fields, std::string& out) {
    const size_t list = append_key(out, "brstack").size();
    for (size_t index = 0; index < sample.branch_count(); ++index) {
      const perfdata::Branch branch = sample.branch(index);
      const size_t start = (out += ',').size();
      for (const auto& [end, address] :
           {std::pair<std::string, RuntimeAddress>{"from", branch.from}, {"to", branch.to}}) {
        const profile::LocationId location = resolver().locate_anywhere(address);
        append_address(out, end,
                       fields.has(Field::BranchStackOff) ? resolver()[location].offset.value : address.value);
        if (fields.has(Field::BranchStackSym))
          append_text_or_null(out, end + "_sym",
                              site_at(location, address, {Field::Sym}).frames.back().function);
      }
      append_key(out, "mispredicted") += branch.mispredicted() ? "true"
                                         : branch.predicted()  ? "false"
                                                               : "null";
      append_number(out, "cycles", branch.cycles());
      enclose(out, start, "{}");
    }
    enclose(out, list, "[]");
  }

  std::array<Repeated, slot_count> repeated_;
};

}  // namespace

std::unique_ptr<Writer> make_json_writer(const Setup& setup) {
  return std::make_unique<JsonLinesWriter>(setup);
}

}  // namespace perfsift::script
