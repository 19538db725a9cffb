#include "script/fields.h"

#include <algorithm>

#include "access/sampled_access.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace perfsift::script {
namespace {

namespace field = perfdata::field;
using perfdata::Event;
using perfdata::EventType;

constexpr FieldInfo field_table[] = {
    {"comm", "The thread's name."},
    {"pid", "The process id.", field::tid},
    {"tid", "The thread id.", field::tid},
    {"cpu", "The CPU.", field::cpu, "--sample-cpu"},
    {"misc",
     "K for the kernel, U for user space, H for a hypervisor, G and g for a guest's kernel and user space."},
    {"tod", "The date and time of day, in the local time zone.", field::time, "-k mono"},
    {"time", "Seconds since the machine started.", field::time, "-T"},
    {"period", "How many events the sample stands for."},
    {"event", "The event's name."},
    {"trace", "A tracepoint's fields."},
    {"addr", "The data address, as recorded or from the registers.", access::with_addresses.sample_fields,
     access::with_addresses.record_option},
    {"data_src", "Where the data came from.", field::data_src, "-d"},
    {"weight", "Usually the cycles that a load took.", field::weight | field::weight_struct, "-W"},
    {"ins_lat", "The cycles that the whole instruction took.", field::weight_struct, "-W"},
    {"retire_lat", "The cycles since the instruction before it retired.", field::weight_struct, "-W"},
    {"cgroup", "The control group.", field::cgroup, "--all-cgroups"},
    {"ip", "The sampled address, or the call chain. The next six fields describe each address.", field::ip},
    {"sym", "The function."},
    {"symoff", "The offset into it."},
    {"dso", "The binary."},
    {"dsoff", "The binary, with the offset into its file."},
    {"buildid", "The binary's build id."},
    {"srcline", "The source line, on a line of its own."},
    {"iregs", "The registers at the interrupt.", field::regs_intr, "-I"},
    {"uregs", "The user registers.", field::regs_user, "--user-regs"},
    {"brstack", "The last branches, as FROM/TO/PREDICTED/IN_TRANSACTION/ABORTED/CYCLES/TYPE/SPECULATION.",
     field::branch_stack, "-b"},
    {"brstacksym", "The same with functions.", field::branch_stack, "-b"},
    {"brstackoff", "The same with offsets into the binaries.", field::branch_stack, "-b"},
    {"phys_addr", "The physical data address.", field::phys_addr, "--phys-data"},
    {"data_page_size", "The size of the data's page.", field::data_page_size, "--data-page-size"},
    {"code_page_size", "The size of the code's page.", field::code_page_size, "--code-page-size"},
};
static_assert(std::size(field_table) == static_cast<size_t>(Field::CodePageSize) + 1);

std::string_view type_name(const Event& event) {
  switch (event.type) {
    case EventType::Hardware:
    case EventType::Cache: return "hw";
    case EventType::Software: return "sw";
    case EventType::Tracepoint: return "trace";
    case EventType::Breakpoint: return "break";
    default: return "raw";
  }
}

Fields default_fields(const Event& event, bool shows_call_chains) {
  using enum Field;
  Fields fields = {Comm, Tid, Cpu, Time, Event};
  fields.set(event.type == EventType::Tracepoint ? Trace : Period);
  if (event.type != EventType::Tracepoint || (shows_call_chains && event.has_call_chains()))
    fields.add({Ip, Sym, SymOff, Dso});
  if (type_name(event) == "raw") fields.add({Addr, DataSource, Weight, InstructionLatency, RetireLatency});
  return fields;
}

Field field_named(std::string_view name) {
  const auto* found = std::ranges::find(field_table, name, &FieldInfo::name);
  if (found != std::end(field_table)) return static_cast<Field>(found - std::begin(field_table));
  refuse_if_only_perf_has("field", name,
                          "bpf-output brcntr brstackdisasm brstackinsn brstackinsnlen callindent disasm "
                          "flags insn insnlen ipc machine_pid metric srccode synth vcpu");
  std::vector<std::string> names;
  for (const FieldInfo& info : field_table) names.emplace_back(info.name);
  fail_unknown("field", name, names);
}

bool can_give(const Event& event, Field wanted) {
  const uint64_t needed = field_table[static_cast<size_t>(wanted)].sample_fields;
  return needed == 0 || event.has(needed);
}

// Applies one -F argument, and notes in `asked` the fields that it names.
void apply_argument(std::string_view argument, std::span<const Event> events, std::vector<Fields>& chosen,
                    Fields& asked) {
  const size_t colon = argument.find(':');
  const std::string_view type = colon == std::string_view::npos ? "" : argument.substr(0, colon);
  const std::vector<std::string> types = {"hw", "sw", "trace", "raw", "break"};
  refuse_if_only_perf_has("event type", type, "synth");
  if (!type.empty() && std::ranges::find(types, type) == types.end()) fail_unknown("event type", type, types);

  const std::vector<std::string_view> items = split(argument.substr(colon + 1), ',');
  const auto is_signed = [](std::string_view item) { return item.starts_with('+') || item.starts_with('-'); };
  const bool changes_defaults = !items.empty() && is_signed(items[0]);
  if (items.empty() && type.empty()) fail("--fields: the list is empty");
  if (!changes_defaults && std::ranges::any_of(items, is_signed))
    fail("--fields: '{}' mixes a list with +field or -field", argument);

  const auto for_those_meant = [&](const auto& change) {
    for (size_t index = 0; index < events.size(); ++index)
      if (type.empty() || type == type_name(events[index])) change(chosen[index]);
  };
  if (!changes_defaults) for_those_meant([](Fields& fields) { fields = {}; });
  for (const std::string_view item : items) {
    const Field named = field_named(item.substr(is_signed(item) ? 1 : 0));
    asked.set(named, !item.starts_with('-'));
    for_those_meant([&](Fields& fields) { fields.set(named, !item.starts_with('-')); });
  }
}

}  // namespace

std::span<const FieldInfo> field_infos() { return field_table; }

void check_fields(const std::string& argument) {
  std::vector<Fields> none;
  Fields asked;
  apply_argument(argument, {}, none, asked);
}

std::vector<Fields> choose_fields(std::span<const std::string> arguments, std::span<const Event> events,
                                  bool shows_call_chains, Fields extra, std::string_view input_name) {
  std::vector<Fields> chosen;
  for (const Event& event : events) chosen.emplace_back(default_fields(event, shows_call_chains)).add(extra);
  Fields asked;
  for (const std::string& argument : arguments) apply_argument(argument, events, chosen, asked);

  for (size_t number = 0; number < std::size(field_table); ++number) {
    const auto field = static_cast<Field>(number);
    if (asked.has(field) &&
        std::ranges::none_of(events, [&](const Event& event) { return can_give(event, field); }))
      fail("{}: the field '{}' was not recorded{}{}", input_name, field_table[number].name,
           field_table[number].record_option.empty() ? "" : "; use perf record ",
           field_table[number].record_option);
    for (size_t index = 0; index < events.size(); ++index)
      if (!can_give(events[index], field)) chosen[index].set(field, false);
  }
  return chosen;
}

}  // namespace perfsift::script
