#include "perfdata/tracepoints.h"

extern "C" {
#include <traceevent/event-parse.h>
}

#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "perfdata/print_format.h"

namespace perfsift::perfdata {
namespace {

// libtraceevent's parser keeps its cursor in globals.
std::mutex& parser_mutex() {
  static std::mutex mutex;
  return mutex;
}

// Empty unless exactly one word starts with `label`: a thread's name may look like a field.
std::optional<std::string> word_after(std::string_view label, std::string_view text) {
  std::vector<std::string_view> words = split(text, ' ');
  std::erase_if(words, [&](std::string_view word) { return !word.starts_with(label); });
  if (words.size() != 1 || words[0] == label) return std::nullopt;
  return std::string(
      words[0].substr(label.size(), words[0].size() - label.size() - (words[0].ends_with(',') ? 1 : 0)));
}

}  // namespace

struct Tracepoints::State {
  struct Tracepoint {
    std::string_view system;
    TraceFormat format;
    bool is_checked = false;
    std::optional<PrintFormat> print_format;  // if libtraceevent has taken it
  };

  State() { trace_seq_init(&text); }
  ~State() {
    trace_seq_destroy(&text);
    tep_free(tep);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the signature is libtraceevent's
  static char* find_function(void* self, unsigned long long* address, char** module) {
    State& state = *static_cast<State*>(self);
    state.function = state.finder(RuntimeAddress(*address));
    if (!state.function) return nullptr;
    *address = state.function->start.value;
    *module = nullptr;
    return state.function->name.data();
  }

  void read_tracing_data(Bytes data) {
    ByteReader start(data, std::endian::native, "the tracing data");
    if (as_text(start.bytes(10)) != "\027\010Dtracing") return;
    start.c_string();  // version
    order = start.u8() != 0 ? std::endian::big : std::endian::little;
    tep_set_file_bigendian(tep, order == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_local_bigendian(tep,
                            std::endian::native == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(tep, start.u8() == 4 ? 4 : 8);

    ByteReader reader(start.rest(), order, "the tracing data");
    reader.u32();                                    // page size
    for (int section = 0; section < 2; ++section) {  // the layouts of ftrace's own pages and records
      reader.c_string();
      reader.skip(reader.u64());
    }
    read_formats(reader, "ftrace");
    for (uint32_t systems = reader.u32(); systems > 0; --systems) read_formats(reader, reader.c_string());
    reader.skip(reader.u32());  // kallsyms
    read_constant_strings(as_text(reader.bytes(reader.u32())));
  }

  void read_formats(ByteReader& reader, std::string_view system) {
    for (uint32_t count = reader.u32(); count > 0; --count)
      if (const auto format = TraceFormat::parse(as_text(reader.bytes(reader.u64()))))
        by_id.try_emplace(format->id, Tracepoint{system, *format});
  }

  // Lines of 0xADDRESS : "text", for fields that point into the kernel.
  void read_constant_strings(std::string_view lines) const {
    while (!lines.empty()) {
      const std::string line(before_nul(bytes_of(take_line(lines))));
      // libtraceevent looks at the last two characters between the quotes.
      if (const size_t quote = line.find('"'); quote != std::string::npos && line.size() - quote >= 4)
        tep_register_print_string(tep, &line[quote], std::strtoull(line.c_str(), nullptr, 16));
    }
  }

  void hand_over(Tracepoint& tracepoint) const {
    tracepoint.is_checked = true;
    std::optional<PrintFormat> checked = PrintFormat::check(tracepoint.format);
    if (!checked) return;
    const std::scoped_lock lock(parser_mutex());
    if (tep_parse_event(tep, checked->text().c_str(), checked->text().size(), "system") == 0)
      tracepoint.print_format = std::move(checked);
  }

  std::string print(uint64_t id, Bytes raw) {
    const auto found = by_id.find(id);
    if (found == by_id.end()) return to_hex(raw);
    Tracepoint& tracepoint = found->second;
    if (!tracepoint.is_checked) hand_over(tracepoint);
    if (!tracepoint.print_format || !tracepoint.print_format->admits(raw, order))
      return tracepoint.format.list_fields(raw, order);

    padded.resize(std::max(padded.size(), raw.size() + PrintFormat::padding));
    std::ranges::copy(raw, padded.begin());
    tep_record record{};
    record.data = padded.data();
    record.size = static_cast<int>(raw.size());
    trace_seq_reset(&text);
    tep_print_event(tep, &text, &record, "%s", TEP_PRINT_INFO);
    std::fill_n(padded.begin(), raw.size(), 0);
    return std::string(trim({text.buffer, text.len}));
  }

  std::endian order = std::endian::native;
  HashMap<uint64_t, Tracepoint> by_id;
  std::vector<uint8_t> padded;
  tep_handle* tep = tep_alloc();
  trace_seq text{};
  FunctionFinder finder;
  std::optional<KernelFunction> function;
};

Tracepoints::Tracepoints(Bytes tracing_data, FunctionFinder finder) : state_(std::make_unique<State>()) {
  state_->finder = std::move(finder);
  if (state_->finder) tep_set_function_resolver(state_->tep, State::find_function, state_.get());
  try {
    state_->read_tracing_data(tracing_data);
  } catch (const Error&) {
    return;  // the formats before the damage still serve
  }
}

Tracepoints::~Tracepoints() = default;

std::string Tracepoints::name(uint64_t id) const {
  const auto found = state_->by_id.find(id);
  return found == state_->by_id.end() ? ""
                                      : fmt::format("{}:{}", found->second.system, found->second.format.name);
}

std::vector<std::string> Tracepoints::field_names(uint64_t id) const {
  std::vector<std::string> names;
  if (const auto found = state_->by_id.find(id); found != state_->by_id.end())
    for (const TraceField& field : found->second.format.fields) names.emplace_back(field.name);
  return names;
}

const TraceField* Tracepoints::find_field(uint64_t id, std::string_view field_name) const {
  const auto found = state_->by_id.find(id);
  return found != state_->by_id.end() ? found->second.format.find(field_name) : nullptr;
}

std::optional<std::string> Tracepoints::field(uint64_t id, std::string_view field_name, Bytes raw) {
  const TraceField* field = find_field(id, field_name);
  if (field == nullptr) return std::nullopt;
  const std::string label = std::string(field_name) + '=';
  if (field->number_in(raw, state_->order) &&
      state_->by_id.at(id).format.print_format.find(label) != std::string_view::npos)
    if (auto printed = word_after(label, format(id, raw))) return printed;
  return field->text_in(raw, state_->order);
}

std::string Tracepoints::format(uint64_t id, Bytes raw) { return state_->print(id, raw); }

}  // namespace perfsift::perfdata
