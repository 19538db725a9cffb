#include "perfdata/tracepoints.h"

extern "C" {
#include <traceevent/event-parse.h>
}

#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace perfsift::perfdata {
namespace {

// libtraceevent's parser keeps its cursor in globals.
std::mutex& parser_mutex() {
  static std::mutex mutex;
  return mutex;
}

void parse_formats(tep_handle* tep, ByteReader& reader, const std::string& system) {
  for (uint32_t count = reader.u32(); count > 0; --count) {
    const std::string format(as_text(reader.bytes(reader.u64())));
    tep_parse_event(tep, format.c_str(), format.size(), system.c_str());
  }
}

void parse_tracing_data(tep_handle* tep, Bytes data) {
  ByteReader start(data, std::endian::native, "the tracing data");
  if (as_text(start.bytes(10)) != "\027\010Dtracing") return;
  start.c_string();  // version
  const bool is_big = start.u8() != 0;
  tep_set_file_bigendian(tep, is_big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_local_bigendian(tep, std::endian::native == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_long_size(tep, start.u8() == 4 ? 4 : 8);

  ByteReader reader(start.rest(), is_big ? std::endian::big : std::endian::little, "the tracing data");
  reader.u32();                                    // page size
  for (int section = 0; section < 2; ++section) {  // the layouts of ftrace's own pages and records
    reader.c_string();
    reader.skip(reader.u64());
  }
  parse_formats(tep, reader, "ftrace");
  for (uint32_t systems = reader.u32(); systems > 0; --systems)
    parse_formats(tep, reader, std::string(reader.c_string()));
  reader.skip(reader.u32());  // kallsyms
  const std::string constant_strings(as_text(reader.bytes(reader.u32())));
  tep_parse_printk_formats(tep, constant_strings.c_str());
}

// libtraceevent trusts the sizes in formats and records.
bool fields_fit(tep_event& event, Bytes raw) {
  for (const tep_format_field* field = event.format.fields; field != nullptr; field = field->next) {
    const auto end = static_cast<size_t>(field->offset) + static_cast<size_t>(field->size);
    if (field->offset < 0 || field->size < 0 || end > raw.size()) return false;
    if ((field->flags & TEP_FIELD_IS_DYNAMIC) == 0) continue;
    const uint64_t place = tep_read_number(event.tep, &raw[static_cast<size_t>(field->offset)], field->size);
    const uint64_t start = (place & 0xffff) + ((field->flags & TEP_FIELD_IS_RELATIVE) != 0 ? end : 0);
    if (start + (place >> 16 & 0xffff) > raw.size()) return false;
  }
  return true;
}

}  // namespace

struct Tracepoints::State {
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

  std::string print(uint64_t id, Bytes raw) {
    tep_event* event = tep_find_event(tep, static_cast<int>(id));
    if (event == nullptr || raw.size() < 8 || !fields_fit(*event, raw)) return to_hex(raw);
    // Strings in the record need not end in it.
    std::vector<uint8_t> terminated(raw.size() + 8);
    std::ranges::copy(raw, terminated.begin());
    tep_record record{};
    record.data = terminated.data();
    record.size = static_cast<int>(raw.size());
    trace_seq_reset(&text);
    tep_print_event(tep, &text, &record, "%s", TEP_PRINT_INFO);
    return std::string(trim({text.buffer, text.len}));
  }

  tep_handle* tep = tep_alloc();
  trace_seq text{};
  FunctionFinder finder;
  std::optional<KernelFunction> function;
  HashMap<std::string, std::string> printed;  // by raw bytes, which start with the id and often repeat
};

Tracepoints::Tracepoints(Bytes tracing_data, FunctionFinder finder) : state_(std::make_unique<State>()) {
  state_->finder = std::move(finder);
  if (state_->finder) tep_set_function_resolver(state_->tep, State::find_function, state_.get());
  const std::scoped_lock lock(parser_mutex());
  try {
    parse_tracing_data(state_->tep, tracing_data);
  } catch (const Error&) {
    return;  // the formats before the damage still serve
  }
}

Tracepoints::~Tracepoints() = default;

std::string Tracepoints::name(uint64_t id) const {
  const tep_event* event = tep_find_event(state_->tep, static_cast<int>(id));
  return event == nullptr ? "" : fmt::format("{}:{}", event->system, event->name);
}

std::string_view Tracepoints::format(uint64_t id, Bytes raw) {
  constexpr size_t most_remembered = 1 << 14;
  auto& printed = state_->printed;
  if (const auto known = printed.find(as_text(raw)); known != printed.end()) return known->second;
  if (printed.size() >= most_remembered) printed.clear();
  return printed.emplace(as_text(raw), state_->print(id, raw)).first->second;
}

}  // namespace perfsift::perfdata
