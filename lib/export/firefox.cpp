// Version 48 of the processed format, as defined in src/types/profile.js of
// github.com/firefox-devtools/profiler. The profiler upgrades any older version as it loads it.
// Each table is an object with an array for each column.

#include "export/firefox.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json_writer.h"
#include "base/ordered_writer.h"
#include "export/firefox_frames.h"

namespace perfsift::exports {
namespace {

constexpr double nanoseconds_in_ms = 1e6;

// By CodeKind, with their colours. The grey one is the default, and must be there.
constexpr std::pair<std::string_view, std::string_view> firefox_categories[] = {
    {"User", "yellow"}, {"Kernel", "orange"}, {"JIT", "green"}, {"Other", "grey"}};

using RawJson = JsonWriter::Raw;

using Index = Id<struct FirefoxRow>;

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
  const Stacks& stacks;
  OrderedWriter ordered;
  uint64_t start_time = UINT64_MAX;
  FirefoxFrames frames{stacks};
};

// What a thread keeps from one track to the next.
struct TrackNumbers {
  explicit TrackNumbers(const Document& document)
      : calls(document.stacks.calls().size()),
        sites(document.stacks.code().site_count()),
        functions(document.frames.function_count()),
        symbols(document.frames.symbol_count()),
        resources(document.frames.libraries().size()) {}

  void clear() {
    calls.clear();
    sites.clear();
    functions.clear();
    symbols.clear();
    resources.clear();
  }

  Renumbering<CallId> calls;
  Renumbering<SiteId> sites;
  Renumbering<Id<FirefoxFrames::Function>> functions;
  Renumbering<Id<FirefoxFrames::Symbol>> symbols;
  Renumbering<FirefoxFrames::LibraryId> resources;
};

// The text of one track, which goes out in parts once the tracks before it have.
class TrackText {
 public:
  TrackText(OrderedWriter& ordered, size_t number, std::string& text)
      : ordered_(ordered), number_(number), text_(text), json_(text, number > 0) {}

  JsonWriter& json() { return json_; }
  void flush_if_full() {
    if (text_.size() < full_size_) return;
    ordered_.write_if_next(number_, text_);
    full_size_ = text_.size() + part_size;
  }

 private:
  static constexpr size_t part_size = 64 << 10;

  OrderedWriter& ordered_;
  size_t number_;
  std::string& text_;
  JsonWriter json_;
  size_t full_size_ = part_size;
};

// Writes one table.
template <class Item>
class FirefoxTable {
 public:
  FirefoxTable(TrackText& text, std::string_view name, const std::vector<Item>& items)
      : text_(text), json_(text.json()), items_(items) {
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
      text_.flush_if_full();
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
      text_.flush_if_full();
    }
    for (size_t count = 0; count < items_.size() % block_size; ++count) json_.value(value);
    json_.end_array();
    return *this;
  }
  void finish() { json_.end_object(); }

 private:
  TrackText& text_;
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
  TrackWriter(const Track& track, const Document& document, TrackNumbers& numbers, TrackText& text)
      : track_(track),
        document_(document),
        numbers_(numbers),
        text_(text),
        stacks_(document.stacks),
        code_(stacks_.code()),
        json_(text.json()) {}

  void write() {
    numbers_.clear();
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
  JsonWriter::Fixed milliseconds(uint64_t time) const {
    const uint64_t microseconds = time / 1000 - document_.start_time / 1000;
    return {static_cast<double>(microseconds) / 1000, 3};
  }
  JsonWriter::Fixed end_of(const Sample& sample) const {
    return milliseconds(sample.time + sample.cost.period);
  }
  std::string_view waiting_of(const Sample& sample) const { return stacks_[sample.thread].waiting; }
  uint32_t string_index(std::string_view text) { return strings_.intern(text).index(); }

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
    for (CallId call = stack; call && !numbers_.calls.find(call); call = stacks_[call].caller)
      missing_.push_back(call);
    for (; !missing_.empty(); missing_.pop_back()) numbers_.calls.intern(missing_.back());
    return numbers_.calls.find(stack);
  }

  // The profiler calls weights samples. So they are periods, in units of the event's mean period: the
  // total is then the number of samples, and the shares are those of a report.
  void write_samples() {
    const Cost total = track_.series->total;
    const double mean_period = static_cast<double>(total.period) / static_cast<double>(total.samples);
    std::optional<Cost> last_cost;  // a timer's are all the same
    FirefoxTable table(text_, "samples", track_.samples);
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
    FirefoxTable(text_, "samples", track_.samples)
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
    FirefoxTable(text_, "markers", stretches)
        .column("data", [](const Sample&) { return RawJson{R"({"type":"Wait"})"}; })
        .column("name", [&](const Sample& sample) { return string_index(waiting_of(sample)); })
        .column("startTime", [&](const Sample& sample) { return milliseconds(sample.time); })
        .column("endTime", [&](const Sample& sample) { return end_of(sample); })
        .constant("phase", interval_phase)
        .constant("category", std::size(firefox_categories) - 1)
        .finish();
  }

  // Gathered first, since a table goes through its rows once for each column.
  template <class IdType>
  static auto rows_of(const Renumbering<IdType>& ids, const auto& table) {
    std::vector<std::decay_t<decltype(table[IdType()])>> rows;
    rows.reserve(ids.used().size());
    for (const IdType id : ids.used()) rows.push_back(table[id]);
    return rows;
  }

  void write_stacks() {
    const std::vector<Call> calls = rows_of(numbers_.calls, stacks_);
    FirefoxTable(text_, "stackTable", calls)
        .column("prefix", [&](Call call) { return numbers_.calls.find(call.caller); })
        .column("frame", [&](Call call) { return numbers_.sites.intern(call.site); })
        .column("category", [&](Call call) { return static_cast<int>(document_.frames[call.site].kind); })
        .constant("subcategory", 0)
        .finish();
  }

  void write_frames() {
    using Frame = FirefoxFrames::Frame;
    const std::vector<Frame> frames = rows_of(numbers_.sites, document_.frames);
    FirefoxTable(text_, "frameTable", frames)
        .column("address", [](const Frame& frame) { return frame.address; })
        .column("inlineDepth", [](const Frame& frame) { return frame.inline_depth; })
        .column("category", [](const Frame& frame) { return static_cast<int>(frame.kind); })
        .constant("subcategory", 0)
        .column("func", [&](const Frame& frame) { return numbers_.functions.intern(frame.function); })
        .column("nativeSymbol",
                [&](const Frame& frame) {
                  return frame.symbol ? numbers_.symbols.intern(frame.symbol) : Index();
                })
        .constant("innerWindowID", 0)
        .constant("implementation", std::nullopt)
        .column("line", [](const Frame& frame) { return frame.line != 0 ? Index(frame.line) : Index(); })
        .constant("column", std::nullopt)
        .finish();
  }

  void write_functions() {
    using Row = FirefoxFrames::Function;
    const auto resource = [&](const Row& row) {
      return row.library ? int64_t{numbers_.resources.intern(row.library).index()} : -1;
    };
    const auto file = [&](const Row& row) {
      const std::string_view path = code_[row.function].file;
      return path.empty() ? Index() : strings_.intern(path);
    };
    const std::vector<Row> functions = rows_of(numbers_.functions, document_.frames);
    FirefoxTable(text_, "funcTable", functions)
        .column("name", [&](const Row& row) { return string_index(code_[row.function].name); })
        .constant("isJS", false)
        .constant("relevantForJS", false)
        .column("resource", resource)
        .column("fileName", file)
        .constant("lineNumber", std::nullopt)
        .constant("columnNumber", std::nullopt)
        .finish();
  }

  void write_symbols_and_resources() {
    using Row = FirefoxFrames::Symbol;
    const std::vector<Row> symbols = rows_of(numbers_.symbols, document_.frames);
    FirefoxTable(text_, "nativeSymbols", symbols)
        .column("libIndex", [](const Row& row) { return row.outermost.library; })
        .column("address", [](const Row& row) { return row.address; })
        .column("name", [&](const Row& row) { return string_index(code_[row.outermost.function].name); })
        .column("functionSize", [](const Row& row) { return row.size; })
        .finish();
    constexpr int library_type = 1;
    FirefoxTable(text_, "resourceTable", numbers_.resources.used())
        .column("lib", [](FirefoxFrames::LibraryId library) { return library; })
        .column("name",
                [&](FirefoxFrames::LibraryId library) {
                  return string_index(document_.frames.libraries()[library.index()]->short_name());
                })
        .constant("host", std::nullopt)
        .constant("type", library_type)
        .finish();
  }

  const Track& track_;
  const Document& document_;
  TrackNumbers& numbers_;
  TrackText& text_;
  const Stacks& stacks_;
  const Code& code_;
  JsonWriter& json_;
  std::string number_;
  std::vector<CallId> missing_;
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

void write_firefox(std::string_view title, const Stacks& stacks, const Workers& workers, Output& output) {
  const perfdata::Header& header = stacks.profile().header();
  const std::vector<Track> tracks = find_tracks(stacks);
  // Hundreds of short-lived processes may lie between two tracks that are worth a thread each.
  constexpr size_t most_early_bytes = 16 << 20;
  Document document{stacks, OrderedWriter(output, most_early_bytes)};
  for (const Track& track : tracks)
    document.start_time = std::min(document.start_time, track.samples.front().get().time);

  std::string text;
  JsonWriter json(text);
  write_meta(json.begin_object().key("meta"), title, header, tracks);
  json.key("threads").begin_array();
  output.write(std::exchange(text, {}));
  PerWorker<TrackNumbers> numbers(workers);
  workers.for_each(tracks.size(), [&](size_t index, unsigned worker) {
    document.ordered.write(index, [&](std::string& piece) {
      TrackText track_text(document.ordered, index, piece);
      TrackWriter(tracks[index], document, numbers.get(worker, document), track_text).write();
    });
  });
  json.end_array().key("libs").begin_array();
  for (const symbols::Binary* binary : document.frames.libraries()) write_library(json, *binary, header.arch);
  json.end_array().end_object();
  output.write(text += '\n');
}

}  // namespace perfsift::exports
