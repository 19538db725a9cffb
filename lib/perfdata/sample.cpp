#include "perfdata/sample.h"

#include <array>

#include "base/error.h"

namespace perfsift::perfdata {
namespace {

// The shape of the counter values in a sample, in words.
struct CounterLayout {
  explicit CounterLayout(uint64_t read_format)
      : is_group((read_format & 8) != 0),
        has_id((read_format & 4) != 0),
        times(static_cast<size_t>(std::popcount(read_format & 3))),
        per_counter(1 + static_cast<size_t>(std::popcount(read_format & (4 | 16)))) {}

  bool is_group;
  bool has_id;
  size_t times;
  size_t per_counter;
};

Words read_words(ByteReader& reader, uint64_t count, uint64_t words_each = 1) {
  return {reader.array(count, words_each * 8), reader.order()};
}

Words read_branches(ByteReader& reader, const Event& event) {
  constexpr uint64_t with_hardware_index = 1 << 17;
  const uint64_t count = reader.u64();
  if ((event.branch_sample_type & with_hardware_index) != 0) reader.skip(8);
  const Words branches = read_words(reader, count, 3);
  if (event.has_branch_counters) read_words(reader, count);
  return branches;
}

Registers read_registers(ByteReader& reader, uint64_t mask) {
  constexpr uint64_t with_simd = 4;
  const uint64_t abi = reader.u64();
  if (abi == 0) return {};
  const Words values = read_words(reader, static_cast<uint64_t>(std::popcount(mask)));
  if ((abi & with_simd) == 0) return {abi, values};
  const Words sizes = read_words(reader, 4);  // count and words each, of vectors and then of predicates
  const Bytes vectors = read_words(reader, sizes[0], sizes[1]).bytes();
  const Bytes predicates = read_words(reader, sizes[2], sizes[3]).bytes();
  return {abi & ~with_simd, values, {vectors.data(), vectors.size() + predicates.size()}};
}

// The frames end the call chain, after a marker, so that perf shows them too. Where the event has no chain,
// they follow the note.
void read_unwound_stack(Sample& sample, ByteReader note, const Event& event) {
  const uint64_t count = note.u32();
  const uint32_t end = note.u32();
  if (end > static_cast<uint32_t>(StackEnd::OtherStack)) fail("a stack has an unknown end");
  sample.unwound = {{}, static_cast<StackEnd>(end)};
  if (count == 0) return;
  if (!event.has(field::callchain) || event.is_off_cpu_time()) {
    sample.unwound->frames = read_words(note, count);
    return;
  }
  ByteReader chain(sample.callchain.bytes(), note.order(), "a call chain");
  sample.callchain = read_words(chain, sample.callchain.size() - count - 1);
  chain.skip(8);
  sample.unwound->frames = read_words(chain, count);
}

void read_stack(Sample& sample, ByteReader& reader, const Event& event) {
  const Bytes copy = reader.bytes(reader.u64());
  sample.stack = copy.empty() ? copy : copy.first(std::min<uint64_t>(reader.u64(), copy.size()));
  sample.unwound.reset();
  if (sample.stack.empty() && as_text(copy).starts_with(UnwoundStack::magic))
    read_unwound_stack(sample, {copy.subspan(UnwoundStack::magic.size()), reader.order(), "a stack"}, event);
}

// Since perf 6.15, the sample's own fields are those of the BPF program that wrote it.
void decode_off_cpu_raw(Sample& sample, std::endian order) {
  ByteReader reader(sample.raw, order, "a sample");
  sample.pid = reader.read<int32_t>();
  sample.tid = reader.read<int32_t>();
  sample.period = reader.u64();
  sample.callchain = read_words(reader, reader.u64());
  sample.cgroup = reader.u64();
  sample.ip = RuntimeAddress(sample.callchain.size() > 1 ? sample.callchain[1] : 0);  // after the marker
  sample.misc = static_cast<uint16_t>(CpuMode::User);
  sample.raw = {};
}

void decode_tail(Sample& sample, ByteReader& reader, const Event& event) {
  if (event.has(field::read)) sample.counters = read_counters(reader, event);
  if (event.has(field::callchain)) sample.callchain = read_words(reader, reader.u64());
  if (event.has(field::raw)) sample.raw = reader.bytes(reader.u32());
  if (event.has(field::branch_stack)) sample.branch_words = read_branches(reader, event);
  if (event.has(field::regs_user)) sample.user_registers = read_registers(reader, event.user_register_mask);
  if (event.has(field::stack_user)) read_stack(sample, reader, event);
  if (event.has(field::weight_struct)) {
    const uint64_t packed = reader.u64();
    sample.weight = packed & 0xffffffff;
    sample.instruction_latency = static_cast<uint16_t>(packed >> 32);
    sample.retire_latency = static_cast<uint16_t>(packed >> 48);
  } else if (event.has(field::weight)) {
    sample.weight = reader.u64();
  }
  if (event.has(field::data_src)) sample.data_source = reader.u64();
  if (event.has(field::transaction)) reader.skip(8);
  if (event.has(field::regs_intr))
    sample.interrupt_registers = read_registers(reader, event.interrupt_register_mask);
  if (event.has(field::phys_addr)) sample.physical_address = reader.u64();
  if (event.has(field::cgroup)) sample.cgroup = reader.u64();
  if (event.has(field::data_page_size)) sample.data_page_size = reader.u64();
  if (event.has(field::code_page_size)) sample.code_page_size = reader.u64();
  sample.undecoded = reader.rest();
  if (event.has(field::raw) && event.is_off_cpu_time()) decode_off_cpu_raw(sample, reader.order());
}

}  // namespace

std::string_view Branch::type_name() const {
  static constexpr std::array<std::string_view, 15> names = {
      "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",  "SYSCALL",
      "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX"};
  // The one type that is left over says to look in a second field.
  static constexpr std::array<std::string_view, 8> extended = {
      "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"};
  if (const uint64_t type = flags.get(20, 4); type < names.size()) return names[type];
  const uint64_t type = flags.get(26, 4);
  return type < extended.size() ? extended[type] : "";
}

std::string_view Branch::speculation_name() const {
  static constexpr std::array<std::string_view, 4> names = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                                            "SPEC_CORRECT_PATH"};
  return names[flags.get(24, 2)];
}

std::optional<uint64_t> register_value(const Words& values, uint64_t mask, unsigned number) {
  const auto place = static_cast<size_t>(std::popcount(mask & ((uint64_t{1} << number) - 1)));
  if ((mask >> number & 1) == 0 || place >= values.size() || values[place] == withheld_register)
    return std::nullopt;
  return values[place];
}

bool Sample::decode_rest(const uint8_t* record, const Event& of, std::endian order) {
  ByteReader reader(record_at(record, order).body, order, "a sample");
  try {
    reader.skip(of.layout.size);
    decode_tail(*this, reader, of);
  } catch (const Error&) {
    return false;
  }
  return true;
}

Branch Sample::branch(size_t index) const {
  return {RuntimeAddress(branch_words[3 * index]), RuntimeAddress(branch_words[3 * index + 1]),
          BitFields(branch_words[3 * index + 2], branch_words.order())};
}

Words read_counters(ByteReader& reader, const Event& event) {
  const CounterLayout layout(event.read_format);
  if (!layout.is_group) return read_words(reader, layout.times + layout.per_counter);
  const uint64_t count = reader.u64();
  reader.skip(layout.times * 8);
  return read_words(reader, count, layout.per_counter);
}

void for_each_counter(const Words& words, const Event& event, FunctionRef<void(uint64_t, uint64_t)> visit) {
  const CounterLayout layout(event.read_format);
  if (!layout.has_id) return;
  if (!layout.is_group) {
    visit(words[1 + layout.times], words[0]);
    return;
  }
  for (size_t first = 0; first < words.size(); first += layout.per_counter)
    visit(words[first + 1], words[first]);
}

}  // namespace perfsift::perfdata
