#include "perfdata/event.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perfsift::perfdata {
namespace {

constexpr unsigned precise_ip_bit = 15;

SampleLayout layout_of(uint64_t sample_type) {
  SampleLayout layout;
  const auto place = [&](uint64_t bit) {
    if ((sample_type & bit) == 0) return SampleLayout::absent;
    layout.size = static_cast<uint8_t>(layout.size + 8);
    return static_cast<uint8_t>(layout.size - 8);
  };
  const uint8_t identifier = place(field::identifier);
  layout.ip = place(field::ip);
  layout.tid = place(field::tid);
  layout.time = place(field::time);
  layout.addr = place(field::addr);
  layout.id = std::min(identifier, place(field::id));
  place(field::stream_id);
  layout.cpu = place(field::cpu);
  layout.period = place(field::period);
  return layout;
}

// The word at `index` in a list that blanks separate.
std::string word_at(std::string_view words, uint64_t index, std::string_view otherwise) {
  const std::vector<std::string_view> list = split(words, ' ');
  return std::string(index < list.size() ? list[index] : otherwise);
}

std::string cache_event_name(uint64_t config) {
  const std::string cache = word_at("L1-dcache L1-icache LLC dTLB iTLB branch node", config & 0xff, "cache");
  const uint64_t operation = config >> 8 & 0xff;
  if ((config >> 16 & 0xff) == 0) return cache + "-" + word_at("loads stores prefetches", operation, "uses");
  return cache + "-" + word_at("load store prefetch", operation, "use") + "-misses";
}

std::string unmodified_name(const Event& event) {
  switch (event.type) {
    case EventType::Hardware:  // the top half of config picks the PMU of a hybrid CPU
      return word_at(
          "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
          "stalled-cycles-frontend stalled-cycles-backend ref-cycles",
          event.config & 0xffffffff, "unknown-hardware");
    case EventType::Software:
      return word_at(
          "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults "
          "alignment-faults emulation-faults dummy bpf-output cgroup-switches",
          event.config, "unknown-software");
    case EventType::Tracepoint: return fmt::format("tracepoint-{}", event.config);
    case EventType::Cache: return cache_event_name(event.config);
    case EventType::Raw: return fmt::format("raw {:#x}", event.config);
    case EventType::Breakpoint: return fmt::format("mem:{:#x}", event.breakpoint_address);
    case EventType::Derived: return event.name;
  }
  if (!event.pmu.empty()) return fmt::format("{}/config={:#x}/", event.pmu, event.config);
  return fmt::format("pmu{}/config={:#x}/", static_cast<uint32_t>(event.type), event.config);
}

std::string bit_names(uint64_t bits, std::string_view names) {
  std::string text;
  for (unsigned bit = 0; bit < 64; ++bit)
    if ((bits >> bit & 1) != 0) text += (text.empty() ? "" : "|") + word_at(names, bit, std::to_string(bit));
  return text;
}

}  // namespace

Event::Event(Bytes attr, std::endian order) {
  // Fields that an older version lacks read as zero, and those of a newer one are not needed.
  std::array<uint8_t, 112> known{};
  std::ranges::copy(attr.first(std::min(attr.size(), known.size())), known.begin());
  ByteReader reader(known, order, "an event");
  type = EventType{reader.u32()};
  attr_size = reader.u32();
  config = reader.u64();
  period_or_frequency = reader.u64();
  sample_type = reader.u64();
  read_format = reader.u64();
  flags = BitFields(reader.u64(), order);
  reader.skip(8);
  breakpoint_address = reader.u64();
  reader.skip(8);
  branch_sample_type = reader.u64();
  user_register_mask = reader.u64();
  stack_copy_size = reader.u32();
  clock = reader.read<int32_t>();
  interrupt_register_mask = reader.u64();
  reader.skip(4);
  max_stack = reader.u16();
  layout = layout_of(sample_type);
  has_branch_counters = (branch_sample_type >> 19 & 1) != 0;
}

bool Event::has_branch_call_stack() const {
  return has(field::branch_stack) && (branch_sample_type >> 11 & 1) != 0;
}

bool Event::is_dummy() const { return type == EventType::Software && config == 9; }

bool Event::is_bpf_output() const { return type == EventType::Software && config == 10; }

bool Event::is_timer() const { return type == EventType::Software && config <= 1; }

bool Event::asks_for_precision() const { return flags.get(precise_ip_bit, 2) != 0; }

std::string Event::derived_name() const {
  if (type == EventType::Tracepoint) return unmodified_name(*this);
  std::string modifiers;
  if (flags.get(4, 3) != 0) {
    for (const auto& [excluded, letter] : {std::pair{5U, 'k'}, {4U, 'u'}, {6U, 'h'}})
      if (flags.get(excluded) == 0) modifiers += letter;
  }
  modifiers.append(flags.get(precise_ip_bit, 2), 'p');
  if (flags.get(20) != flags.get(19)) modifiers += flags.get(20) != 0 ? 'H' : 'G';
  return unmodified_name(*this) + (modifiers.empty() ? "" : ":" + modifiers);
}

std::string Event::describe() const {
  std::string text = fmt::format(
      "type = {}, size = {}, config = {:#x}, {{ sample_period, sample_freq }} = {}, sample_type = {}",
      static_cast<uint32_t>(type), attr_size, config, period_or_frequency,
      bit_names(sample_type,
                "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
                "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
                "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"));
  if (read_format != 0)
    text +=
        ", read_format = " + bit_names(read_format, "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
  unsigned bit = 0;
  for (const std::string_view flag : split(
           "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm "
           "freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all exclude_host "
           "exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
           "context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id "
           "inherit_thread remove_on_exec sigtrap defer_callchain defer_output",
           ' ')) {
    const unsigned width = bit == precise_ip_bit ? 2 : 1;
    if (flags.get(bit, width) != 0) text += fmt::format(", {} = {}", flag, flags.get(bit, width));
    bit += width;
  }
  if (branch_sample_type != 0) text += fmt::format(", branch_sample_type = {:#x}", branch_sample_type);
  if (user_register_mask != 0) text += fmt::format(", sample_regs_user = {:#x}", user_register_mask);
  if (stack_copy_size != 0) text += fmt::format(", sample_stack_user = {}", stack_copy_size);
  return text;
}

}  // namespace perfsift::perfdata
