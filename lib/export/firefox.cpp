// Version 48 of the processed format, as defined in src/types/profile.js of
// github.com/firefox-devtools/profiler. The profiler upgrades any older version as it loads it.
// Each table is an object with an array for each column.

#include "export/firefox.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json_writer.h"

namespace perfsift::exports {
namespace {

constexpr double nanoseconds_in_ms = 1e6;

// By CodeKind, with their colours. The grey one is the default, and must be there.
constexpr std::pair<std::string_view, std::string_view> firefox_categories[] = {
    {"User", "yellow"}, {"Kernel", "orange"}, {"JIT", "green"}, {"Other", "grey"}};

using RawJson = JsonWriter::Raw;

using Index = Id<struct FirefoxRow>;
using Libraries = Interner<const symbols::Binary*, Index>;

// Numbers the ids that one track uses, in order of first use. It is cleared for the next, since most tracks
// use few of them.
template <class IdType>
class Renumbering {
 public:
  explicit Renumbering(size_t id_count) : indexes_(id_count) {}

  Index find(IdType id) const { return id ? indexes_[id.index()] : Index(); }
  Index intern(IdType id) {
    Index& index = indexes_[id.index()];
    if (!index) {
      index = Index(used_.size());
      used_.push_back(id);
    }
    return index;
  }
  const std::vector<IdType>& used() const { return used_; }
  void clear() {
    for (const IdType id : used_) indexes_[id.index()] = {};
    used_.clear();
  }

 private:
  std::vector<Index> indexes_;
  std::vector<IdType> used_;
};

// What the writers of all tracks have in common.
struct Document {
  void flush_if_full() {
    constexpr size_t piece_size = 64 << 10;
    if (text.size() < piece_size) return;
    output.write(text);
    text.clear();
  }

  const Stacks& stacks;
  Output& output;
  uint64_t start_time = UINT64_MAX;
  Libraries libraries;
  Renumbering<CallId> calls{stacks.calls().size()};
  Renumbering<SiteId> sites{stacks.code().site_count()};
  std::string text;
  JsonWriter json{text};
};

// Writes one table.
template <class Item>
class FirefoxTable {
 public:
  FirefoxTable(Document& document, std::string_view name, const std::vector<Item>& items)
      : document_(document), json_(document.json), items_(items) {
    json_.key(name).begin_object().member("length", items.size());
  }

  FirefoxTable& member(std::string_view name, std::string_view text) {
    json_.member(name, text);
    return *this;
  }
  template <class ValueOf>
  FirefoxTable& column(std::string_view name, const ValueOf& value_of) {
    json_.key(name).begin_array();
    for (const Item& item : items_) {
      json_.value(value_of(item));
      document_.flush_if_full();
    }
    json_.end_array();
    return *this;
  }
  FirefoxTable& constant(std::string_view name, auto value) {
    // Copying a block of equal values is many times quicker than spelling each.
    constexpr size_t block_size = 256;
    std::string block;
    JsonWriter block_json(block);
    for (size_t count = 0; count < block_size && items_.size() >= block_size; ++count)
      block_json.value(value);
    json_.key(name).begin_array();
    for (size_t count = 0; count < items_.size() / block_size; ++count) {
      json_.value(RawJson{block});
      document_.flush_if_full();
    }
    for (size_t count = 0; count < items_.size() % block_size; ++count) json_.value(value);
    json_.end_array();
    return *this;
  }
  void finish() { json_.end_object(); }

 private:
  Document& document_;
  JsonWriter& json_;
  const std::vector<Item>& items_;
};

// The samples of one event in one thread.
struct Track {
  const Series* series;
  std::vector<std::reference_wrapper<const Sample>> samples;  // by time
};

// A thread that changes its name stays one track.
std::vector<Track> find_tracks(const Stacks& stacks) {
  std::vector<Track> tracks;
  for (const Series& series : stacks.series()) {
    const Thread* last = nullptr;
    for (const Sample& sample : series.samples) {
      const Thread& thread = stacks[sample.thread];
      if (last == nullptr || last->pid != thread.pid || last->tid != thread.tid) tracks.push_back({&series});
      last = &thread;
      tracks.back().samples.emplace_back(sample);
    }
  }
  for (Track& track : tracks)
    if (!std::ranges::is_sorted(track.samples, {}, &Sample::time))
      std::ranges::stable_sort(track.samples, {}, &Sample::time);
  return tracks;
}

// A track has its own tables, with only what its samples use.
class TrackWriter {
 public:
  TrackWriter(const Track& track, Document& document)
      : track_(track),
        document_(document),
        stacks_(document.stacks),
        code_(stacks_.code()),
        json_(document.json) {}

  void write() {
    document_.calls.clear();
    document_.sites.clear();
    write_identity();
    track_.series->has_stretches ? write_stretches() : write_samples();
    write_stacks();
    write_frames();
    write_functions();
    write_symbols_and_resources();
    write_markers();
    json_.key("stringArray").array(strings_.values()).end_object();
  }

 private:
  using FunctionInBinary = std::pair<FunctionId, const symbols::Binary*>;
  using SymbolInBinary = std::pair<const symbols::Symbol*, FunctionInBinary>;

  JsonWriter::Fixed milliseconds(uint64_t time) const {
    const uint64_t microseconds = time / 1000 - document_.start_time / 1000;
    return {static_cast<double>(microseconds) / 1000, 3};
  }
  JsonWriter::Fixed end_of(const Sample& sample) const {
    return milliseconds(sample.time + sample.cost.period);
  }
  std::string_view waiting_of(const Sample& sample) const { return stacks_[sample.thread].waiting; }
  uint32_t string_index(std::string_view text) { return strings_.intern(text).index(); }
  const symbols::Binary* binary_of(SiteId site) const {
    return stacks_.profile()[code_[site].location].binary;
  }
  const profile::Place& place_of(SiteId site) const { return stacks_.profile().place(code_[site].location); }

  void write_identity() {
    const Thread& thread = stacks_[track_.samples.back().get().thread];
    // The profiler wants one main thread in a process, and no id twice.
    const bool is_first_event = track_.series == &stacks_.series().front();
    const std::string event = stacks_.series().size() > 1 ? fmt::format(" ({})", track_.series->name) : "";
    json_.begin_object()
        .member("name", thread.name + event)
        .member("processName", thread.process_name)
        .member("pid", std::to_string(thread.pid))
        .key("tid");
    is_first_event ? json_.value(thread.tid) : json_.value(std::to_string(thread.tid) + event);
    json_.member("isMainThread", is_first_event && thread.pid == thread.tid)
        .member("processType", "default")
        .member("processStartupTime", 0)
        .member("processShutdownTime", std::nullopt)
        .member("registerTime", milliseconds(track_.samples.front().get().time))
        .member("unregisterTime", std::nullopt);
    json_.key("pausedRanges").begin_array().end_array();
  }

  // A stack's prefix must come before it.
  Index stack_index(CallId stack) {
    for (CallId call = stack; call && !document_.calls.find(call); call = stacks_[call].caller)
      missing_.push_back(call);
    for (; !missing_.empty(); missing_.pop_back()) document_.calls.intern(missing_.back());
    return document_.calls.find(stack);
  }

  // The profiler calls weights samples. So they are periods, in units of the event's mean period: the
  // total is then the number of samples, and the shares are those of a report.
  void write_samples() {
    const Cost total = track_.series->total;
    const double mean_period = static_cast<double>(total.period) / static_cast<double>(total.samples);
    std::optional<Cost> last_cost;  // a timer's are all the same
    FirefoxTable table(document_, "samples", track_.samples);
    table.column("stack", [&](const Sample& sample) { return stack_index(sample.stack); })
        .column("time", [&](const Sample& sample) { return milliseconds(sample.time); })
        .member("weightType", "samples")
        .column("weight", [&](const Sample& sample) {
          if (std::exchange(last_cost, sample.cost) == sample.cost) return RawJson{number_};
          number_.clear();
          append_fixed(number_,
                       total.period == 0 ? static_cast<double>(sample.cost.samples)
                                         : static_cast<double>(sample.cost.period) / mean_period,
                       6);
          number_.erase(number_.find_last_not_of('0') + 1);
          if (number_.ends_with('.')) number_.pop_back();
          return RawJson{number_};
        });
    // Without it, a thread looks busy while it sleeps between two samples.
    if (track_.series->is_time)
      table.column("threadCPUDelta", [](const Sample& sample) { return sample.cost.period / 1000; });
    table.finish();
  }

  // A sample stands for the time before it, so each is at the end of its stretch.
  void write_stretches() {
    FirefoxTable(document_, "samples", track_.samples)
        .column("stack", [&](const Sample& sample) { return stack_index(sample.stack); })
        .column("time", [&](const Sample& sample) { return end_of(sample); })
        .member("weightType", "tracing-ms")
        .column("weight",
                [](const Sample& sample) {
                  return JsonWriter::Fixed{static_cast<double>(sample.cost.period) / nanoseconds_in_ms, 6};
                })
        .column(
            "threadCPUDelta",
            [&](const Sample& sample) { return waiting_of(sample).empty() ? sample.cost.period / 1000 : 0; })
        .finish();
  }

  // Each wait is a marker too, which the profiler draws with its length.
  void write_markers() {
    std::vector<std::reference_wrapper<const Sample>> stretches;
    if (track_.series->has_stretches)
      std::ranges::copy_if(track_.samples, std::back_inserter(stretches),
                           [&](const Sample& sample) { return !waiting_of(sample).empty(); });
    constexpr int interval_phase = 1;
    FirefoxTable(document_, "markers", stretches)
        .column("data", [](const Sample&) { return RawJson{R"({"type":"Wait"})"}; })
        .column("name", [&](const Sample& sample) { return string_index(waiting_of(sample)); })
        .column("startTime", [&](const Sample& sample) { return milliseconds(sample.time); })
        .column("endTime", [&](const Sample& sample) { return end_of(sample); })
        .constant("phase", interval_phase)
        .constant("category", std::size(firefox_categories) - 1)
        .finish();
  }

  void write_stacks() {
    FirefoxTable(document_, "stackTable", document_.calls.used())
        .column("prefix", [&](CallId call) { return document_.calls.find(stacks_[call].caller); })
        .column("frame", [&](CallId call) { return document_.sites.intern(stacks_[call].site); })
        .column("category", [&](CallId call) { return static_cast<int>(stacks_.function_of(call).kind); })
        .constant("subcategory", 0)
        .finish();
  }

  // Addresses count from the start of a binary's first segment. Empty for code that is in no file.
  static std::optional<uint64_t> relative_address(const symbols::Binary* binary,
                                                  std::optional<ElfAddress> address) {
    if (!address || binary->identity().kind != symbols::BinaryKind::File || binary->image() == nullptr ||
        binary->image()->segments().empty())
      return std::nullopt;
    return *address - binary->image()->segments().front().address;
  }

  Index symbol_index(SiteId site) {
    const symbols::Symbol* symbol = place_of(site).symbol;
    if (symbol == nullptr || !relative_address(binary_of(site), symbol->start)) return {};
    const SiteId outermost = code_.sites_of(code_[site].location).front();
    return symbols_.intern({symbol, {code_[outermost].function, binary_of(site)}});
  }

  void write_frames() {
    const auto address = [&](SiteId site) {
      const auto relative = relative_address(binary_of(site), place_of(site).address);
      return static_cast<int64_t>(relative.value_or(UINT64_MAX));
    };
    const auto function = [&](SiteId site) {
      return functions_.intern({code_[site].function, binary_of(site)}).index();
    };
    FirefoxTable(document_, "frameTable", document_.sites.used())
        .column("address", address)
        .column("inlineDepth", [&](SiteId site) { return code_[site].inline_depth; })
        .column("category", [&](SiteId site) { return static_cast<int>(code_[code_[site].function].kind); })
        .constant("subcategory", 0)
        .column("func", function)
        .column("nativeSymbol", [&](SiteId site) { return symbol_index(site); })
        .constant("innerWindowID", 0)
        .constant("implementation", std::nullopt)
        .column("line",
                [&](SiteId site) { return code_[site].line != 0 ? Index(code_[site].line) : Index(); })
        .constant("column", std::nullopt)
        .finish();
  }

  void write_functions() {
    const auto resource = [&](const FunctionInBinary& function) {
      return function.second != nullptr ? int64_t{resources_.intern(function.second).index()} : -1;
    };
    const auto file = [&](const FunctionInBinary& function) {
      const std::string_view path = code_[function.first].file;
      return path.empty() ? Index() : strings_.intern(path);
    };
    FirefoxTable(document_, "funcTable", functions_.values())
        .column("name",
                [&](const FunctionInBinary& function) { return string_index(code_[function.first].name); })
        .constant("isJS", false)
        .constant("relevantForJS", false)
        .column("resource", resource)
        .column("fileName", file)
        .constant("lineNumber", std::nullopt)
        .constant("columnNumber", std::nullopt)
        .finish();
  }

  void write_symbols_and_resources() {
    const auto library = [&](const symbols::Binary* binary) {
      return document_.libraries.intern(binary).index();
    };
    FirefoxTable(document_, "nativeSymbols", symbols_.values())
        .column("libIndex", [&](const SymbolInBinary& symbol) { return library(symbol.second.second); })
        .column("address",
                [](const SymbolInBinary& symbol) {
                  return relative_address(symbol.second.second, symbol.first->start).value_or(0);
                })
        .column("name",
                [&](const SymbolInBinary& symbol) { return string_index(code_[symbol.second.first].name); })
        .column("functionSize", [](const SymbolInBinary& symbol) { return symbol.first->size; })
        .finish();
    constexpr int library_type = 1;
    FirefoxTable(document_, "resourceTable", resources_.values())
        .column("lib", library)
        .column("name", [&](const symbols::Binary* binary) { return string_index(binary->short_name()); })
        .constant("host", std::nullopt)
        .constant("type", library_type)
        .finish();
  }

  const Track& track_;
  Document& document_;
  const Stacks& stacks_;
  const Code& code_;
  JsonWriter& json_;
  std::string number_;
  std::vector<CallId> missing_;
  Interner<FunctionInBinary, Index> functions_;
  Interner<SymbolInBinary, Index> symbols_;
  Interner<const symbols::Binary*, Index> resources_;
  Interner<std::string_view, Index> strings_;
};

// The build id's first 16 bytes, read as a little-endian GUID, and an age of 0.
std::string breakpad_id(const BuildId& id) {
  std::array<uint8_t, 16> guid{};
  std::ranges::copy(id.bytes().first(std::min(id.bytes().size(), guid.size())), guid.begin());
  std::reverse(guid.begin(), guid.begin() + 4);
  std::swap(guid[4], guid[5]);
  std::swap(guid[6], guid[7]);
  return fmt::format("{:02X}0", fmt::join(guid, ""));
}

void write_library(JsonWriter& json, const symbols::Binary& binary, std::string_view arch) {
  const BuildId id = binary.build_id();
  json.begin_object()
      .member("arch", arch)
      .member("name", binary.short_name())
      .member("debugName", binary.short_name())
      .member("path", binary.identity().path)
      .member("debugPath", binary.identity().path)
      .member("breakpadId", breakpad_id(id))
      .member("codeId", id.empty() ? std::nullopt : std::optional(id.hex()))
      .end_object();
}

// The time between two samples of a busy thread, in milliseconds.
double sampling_interval(std::span<const Track> tracks) {
  std::vector<uint64_t> steps;
  for (const Track& track : tracks)
    for (size_t index = 1; index < track.samples.size(); ++index)
      if (const uint64_t step = track.samples[index].get().time - track.samples[index - 1].get().time;
          step > 0)
        steps.push_back(step);
  if (steps.empty()) return 1;
  const auto median = steps.begin() + static_cast<ptrdiff_t>(steps.size() / 2);
  std::ranges::nth_element(steps, median);
  return static_cast<double>(*median) / nanoseconds_in_ms;
}

void write_meta(JsonWriter& json, std::string_view title, const perfdata::Header& header,
                std::span<const Track> tracks) {
  json.begin_object()
      .member("version", 29)
      .member("preprocessedProfileVersion", 48)
      .member("product", title)
      .member("importedFrom", "perfsift")
      .member("interval", sampling_interval(tracks))
      .member("startTime", 0)
      .member("processType", 0)
      .member("stackwalk", 1)
      .member("symbolicated", true);
  json.key("markerSchema").begin_array();
  if (!tracks.empty() && tracks[0].series->has_stretches)
    json.value(RawJson{
        R"({"name":"Wait","display":["marker-chart","marker-table","timeline-overview"],"data":[]})"});
  json.end_array();
  json.member("usesOnlyOneStackType", true)
      .member("doesNotUseFrameImplementation", true)
      .member("sourceCodeIsNotOnSearchfox", true);
  json.key("sampleUnits").begin_object().member("time", "ms").member("eventDelay", "ms");
  json.member("threadCPUDelta", RawJson{R"("\u00b5s")"}).end_object();
  json.key("categories").begin_array();
  for (const auto& [name, colour] : firefox_categories) {
    json.begin_object().member("name", name).member("color", colour);
    json.key("subcategories").begin_array().value("Other").end_array().end_object();
  }
  json.end_array()
      .member("oscpu", "Linux " + header.os_release)
      .member("CPUName", header.cpu_description)
      .member("logicalCPUs", header.cpus_online)
      .member("arguments", fmt::format("{}", fmt::join(header.command_line, " ")))
      .end_object();
}

}  // namespace

void write_firefox(std::string_view title, const Stacks& stacks, Output& output) {
  const perfdata::Header& header = stacks.profile().header();
  const std::vector<Track> tracks = find_tracks(stacks);
  Document document{stacks, output};
  for (const Track& track : tracks)
    document.start_time = std::min(document.start_time, track.samples.front().get().time);

  JsonWriter& json = document.json;
  write_meta(json.begin_object().key("meta"), title, header, tracks);
  json.key("threads").begin_array();
  for (const Track& track : tracks) TrackWriter(track, document).write();
  json.end_array().key("libs").begin_array();
  for (const symbols::Binary* binary : document.libraries.values()) write_library(json, *binary, header.arch);
  json.end_array().end_object();
  output.write(document.text += '\n');
}

}  // namespace perfsift::exports
