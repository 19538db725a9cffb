// One JSON object to a line.

#include "base/json_writer.h"
#include "access/sampled_access.h"
#include "perfdata/data_source.h"
#include "script/change_text.h"
#include "script/writer.h"

namespace perfsift::script {
namespace {

using perfdata::Sample;

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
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
    JsonWriter who(repeated.who);
    add_who(sample, setup().session.machine().name_of(resolver().task().name, sample.tid), fields, who);
    if (fields.has(Field::Event))
      JsonWriter(repeated.event).member("event", setup().session.header()[sample.event].name);
    return repeated;
  }

  void write_sample(Fields fields, std::string& out) override {
    const Sample& sample = resolver().sample();
    JsonWriter json(out);
    json.begin_object();
    const Repeated& repeated = repeated_for(sample, fields);
    json.value(JsonWriter::Raw{repeated.who});
    add_times(sample.time, fields, json);
    if (fields.has(Field::Misc)) json.member("mode", profile::name_of(sample.mode()));
    if (fields.has(Field::Period)) json.member("period", sample.period);
    json.value(JsonWriter::Raw{repeated.event});
    add_data(sample, fields, json);
    if (fields.has(Field::Ip)) {
      site_.clear();
      append_sampled_site(site_);
      json.value(JsonWriter::Raw{site_});
    }
    if (shows_chain(sample.event)) {
      json.key("stack").begin_array();
      append_stack(out, ",");
      json.end_array();
    }
    const perfdata::Event& event = setup().session.header()[sample.event];
    if (fields.has(Field::InterruptRegisters))
      add_registers("iregs", sample.interrupt_registers, event.interrupt_register_mask, json);
    if (fields.has(Field::UserRegisters))
      add_registers("uregs", sample.user_registers, event.user_register_mask, json);
    constexpr Fields branches = {Field::BranchStack, Field::BranchStackSym, Field::BranchStackOff};
    if (fields.has_any(branches)) add_branches(sample, fields, json);
    json.end_object();
    out += '\n';
  }

  void write_change(const perfdata::Change& change, Fields fields, std::string& out) override {
    JsonWriter json(out);
    json.begin_object().member("record", name_of(change.type));
    perfdata::Stamp stamp = change.stamp;
    std::tie(stamp.pid, stamp.tid) = task_of(change);
    add_who(stamp, name_at(change), fields, json);
    add_times(stamp.time, fields, json);
    if (const auto* map = std::get_if<perfdata::Mmap>(&change.what)) {
      json.member("start", JsonWriter::Hex{map->start.value});
      json.member("size", map->size);
      json.member("offset", JsonWriter::Hex{map->offset.value});
      json.member("protection", protection_of(*map));
      json.member("dso", map->path);
      json.member("buildid", unless_empty(map->build_id.hex()));
    } else if (const auto* edge = std::get_if<perfdata::TaskEdge>(&change.what)) {
      json.member("parent_pid", edge->parent_pid);
      json.member("parent_tid", edge->parent_tid);
    } else if (const auto* loss = std::get_if<perfdata::Loss>(&change.what)) {
      json.member("lost", loss->count);
    } else {
      const bool is_comm = change.type == perfdata::RecordType::Comm;
      const uint16_t flag = is_comm ? perfdata::misc::comm_exec : perfdata::misc::switch_out;
      json.member(is_comm ? "exec" : "out", (change.stamp.misc & flag) != 0);
      if (!is_comm) json.member("preempt", (change.stamp.misc & perfdata::misc::switch_preempt) != 0);
    }
    json.end_object();
    out += '\n';
  }

  static void add_who(const perfdata::Stamp& stamp, std::string_view name, Fields fields, JsonWriter& json) {
    if (fields.has(Field::Comm)) json.member("comm", name);
    if (fields.has(Field::Pid)) json.member("pid", stamp.pid);
    if (fields.has(Field::Tid)) json.member("tid", stamp.tid);
    if (fields.has(Field::Cpu)) json.member("cpu", stamp.cpu);
  }

  void add_times(uint64_t time, Fields fields, JsonWriter& json) {
    if (fields.has(Field::TimeOfDay))
      json.member("tod", static_cast<uint64_t>(time_of_day(time).time_since_epoch().count()));
    if (fields.has(Field::Time)) json.member("time", shown_time(time));
  }

  void add_data(const Sample& sample, Fields fields, JsonWriter& json) {
    if (fields.has(Field::Trace)) json.value(JsonWriter::Raw{trace_text()});
    if (fields.has(Field::Addr))
      json.member("addr", JsonWriter::Hex{access::data_address(resolver().view()).value});
    if (fields.has(Field::DataSource))
      json.member("data_src", perfdata::DataSource(sample.data_source).describe());
    if (fields.has(Field::Weight)) json.member("weight", sample.weight);
    if (fields.has(Field::InstructionLatency)) json.member("ins_lat", sample.instruction_latency);
    if (fields.has(Field::RetireLatency)) json.member("retire_lat", sample.retire_latency);
    if (fields.has(Field::Cgroup))
      json.member("cgroup", setup().session.machine().cgroup_path(sample.cgroup));
    if (fields.has(Field::PhysAddr)) json.member("phys_addr", JsonWriter::Hex{sample.physical_address});
    if (fields.has(Field::DataPageSize)) json.member("data_page_size", sample.data_page_size);
    if (fields.has(Field::CodePageSize)) json.member("code_page_size", sample.code_page_size);
  }

  void write_trace(std::string_view trace, std::string& out) override {
    JsonWriter(out).member("trace", unless_empty(trace));
  }

  void write_site(const Site& site, Fields fields, Position position, std::string& out) override {
    JsonWriter json(out);
    for (const NamedFrame& frame : site.frames) {
      if (position == Position::InChain) json.begin_object();
      json.member("ip", JsonWriter::Hex{site.address});
      if (fields.has(Field::Sym)) json.member("sym", unless_empty(frame.function));
      if (fields.has(Field::SymOff) && has_name(site.place)) json.member("symoff", site.place.symbol_offset);
      if (fields.has_any({Field::Dso, Field::DsoOff}))
        json.member("dso", unless_empty(site.location.binary != nullptr ? shown_path(site.location) : ""));
      if (fields.has(Field::DsoOff) && site.file_offset())
        json.member("dsoff", JsonWriter::Hex{site.file_offset()->value});
      if (fields.has(Field::BuildId)) json.member("buildid", unless_empty(binary_build_id(site.location)));
      if (fields.has(Field::SrcLine) && !frame.line.file.empty()) {
        json.member("srcfile", frame.line.file);
        json.member("srcline", frame.line.line);
      }
      if (frame.is_inlined) json.member("inlined", true);
      if (position == Position::InChain) json.end_object();
    }
  }

  void add_registers(std::string_view name, const perfdata::Registers& registers, uint64_t mask,
                     JsonWriter& json) {
    json.key(name).begin_object();
    for_each_register(registers, mask, setup().session.arch(),
                      [&](std::string_view register_name, uint64_t value) {
                        json.member(register_name, JsonWriter::Hex{value});
                      });
    json.end_object();
  }

  void add_branches(const Sample& sample, Fields fields, JsonWriter& json) {
    json.key("brstack").begin_array();
    for (size_t index = 0; index < sample.branch_count(); ++index) {
      const perfdata::Branch branch = sample.branch(index);
      const auto add_end = [&](const auto& name, const auto& symbol_name, RuntimeAddress address) {
        const profile::LocationId location = resolver().locate_anywhere(address);
        json.member(name,
                    JsonWriter::Hex{fields.has(Field::BranchStackOff) ? resolver()[location].offset.value
                                                                      : address.value});
        if (fields.has(Field::BranchStackSym))
          json.member(symbol_name, unless_empty(site_at(address, {Field::Sym}).frames.back().function));
      };
      json.begin_object();
      add_end("from", "from_sym", branch.from);
      add_end("to", "to_sym", branch.to);
      const bool is_known = branch.mispredicted() || branch.predicted();
      json.member("mispredicted", is_known ? std::optional(branch.mispredicted()) : std::nullopt);
      json.member("cycles", branch.cycles());
      json.end_object();
    }
    json.end_array();
  }

  std::array<Repeated, slot_count> repeated_;
  std::string site_;
};

}  // namespace

std::unique_ptr<Writer> make_json_writer(Setup& setup) { return std::make_unique<JsonLinesWriter>(setup); }

}  // namespace perfsift::script
