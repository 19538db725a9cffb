// Version 48 of the processed format, as defined in src/types/profile.js of
// github.com/firefox-devtools/profiler. The profiler upgrades any older version as it loads it.
// Each table is an object with an array for each column.

#include "export/firefox.h"

#include <algorithm>

#include "base/hash.h"
#include "export/json_text.h"

namespace perfsift::exports {
namespace {

constexpr double nanoseconds_in_ms = 1e6;

// By CodeKind. The grey one is the default, and must be there.
constexpr std::string_view firefox_categories =
    R"([{"name":"User","color":"yellow","subcategories":["Other"]},)"
    R"({"name":"Kernel","color":"orange","subcategories":["Other"]},)"
    R"({"name":"JIT","color":"green","subcategories":["Other"]},)"
    R"({"name":"Other","color":"grey","subcategories":["Other"]}])";

using Index = Id<struct FirefoxRow>;
using Libraries = Interner<const symbols::Binary*, Index>;

std::string index_or_null(Index index) { return index ? fmt::to_string(index.index()) : "null"; }

// Writes one table.
template <class Item>
class FirefoxTable {
 public:
  FirefoxTable(Output& output, std::string_view name, const std::vector<Item>& items)
      : output_(output), items_(items) {
    output_.write(fmt::format(R"(,"{}":{{"length":{})", name, items.size()));
  }

  FirefoxTable& member(std::string_view name, std::string_view json) {
    output_.write(fmt::format(R"(,"{}":)", name));
    output_.write(json);
    return *this;
  }
  template <class TextOf>
  FirefoxTable& column(std::string_view name, const TextOf& text_of) {
    return member(name, json_array(items_, text_of));
  }
  FirefoxTable& constant(std::string_view name, std::string_view json) {
    return column(name, [json](const Item&) { return json; });
  }
  void finish() { output_.write("}"); }

 private:
  Output& output_;
  const std::vector<Item>& items_;
};

// The samples of one event in one thread.
struct Track {
  const Series* series;
  std::vector<Sample> samples;  // by time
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
      tracks.back().samples.push_back(sample);
    }
  }
  for (Track& track : tracks) std::ranges::stable_sort(track.samples, {}, &Sample::time);
  return tracks;
}

// A track has its own tables, with only what its samples use.
class TrackWriter {
 public:
  TrackWriter(const Stacks& stacks, const Track& track, uint64_t start, Libraries& libraries, Output& output)
      : stacks_(stacks),
        code_(stacks.code()),
        track_(track),
        start_(start),
        libraries_(libraries),
        output_(output) {}

  void write() {
    write_identity();
    write_samples();
    write_stacks();
    write_frames();
    write_functions();
    write_symbols_and_resources();
    output_.write(R"(,"markers":{"length":0,"data":[],"name":[],"startTime":[],"endTime":[],"phase":[],)"
                  R"("category":[]},"stringArray":)");
    output_.write(json_array(strings_.values(), json_string) + "}");
  }

 private:
  using FunctionInBinary = std::pair<FunctionId, const symbols::Binary*>;
  using SymbolInBinary = std::pair<const symbols::Symbol*, FunctionInBinary>;

  double milliseconds(uint64_t time) const { return static_cast<double>(time - start_) / nanoseconds_in_ms; }
  uint32_t string_index(std::string_view text) { return strings_.intern(text).index(); }
  const symbols::Binary* binary_of(SiteId site) const {
    return stacks_.profile()[code_[site].location].binary;
  }
  const profile::Place& place_of(SiteId site) const { return stacks_.profile().place(code_[site].location); }

  void write_identity() {
    const Thread& thread = stacks_[track_.samples.back().thread];
    // The profiler wants one main thread in a process, and no id twice.
    const bool is_first_event = track_.series == &stacks_.series().front();
    const std::string event = stacks_.series().size() > 1 ? fmt::format(" ({})", track_.series->name) : "";
    output_.write(fmt::format(
        R"({{"name":{},"processName":{},"pid":"{}","tid":{},"isMainThread":{},"processType":"default",)"
        R"("processStartupTime":0,"processShutdownTime":null,"registerTime":{},"unregisterTime":null,)"
        R"("pausedRanges":[])",
        json_string(thread.name + event), json_string(thread.process_name), thread.pid,
        is_first_event ? fmt::to_string(thread.tid) : json_string(fmt::to_string(thread.tid) + event),
        is_first_event && thread.pid == thread.tid, milliseconds(track_.samples.front().time)));
  }

  // A stack's prefix must come before it.
  Index stack_index(CallId stack) {
    for (CallId call = stack; call && !stack_indexes_.contains(call); call = stacks_[call].caller)
      missing_.push_back(call);
    for (; !missing_.empty(); missing_.pop_back()) {
      stack_indexes_.emplace(missing_.back(), calls_.size());
      calls_.push_back(missing_.back());
    }
    return stack ? stack_indexes_.at(stack) : Index();
  }

  // The profiler calls weights samples. So they are periods, in units of the event's mean period: the
  // total is then the number of samples, and the shares are those of a report.
  void write_samples() {
    const Cost total = track_.series->total;
    const double mean_period = static_cast<double>(total.period) / static_cast<double>(total.samples);
    FirefoxTable table(output_, "samples", track_.samples);
    table.column("stack", [&](const Sample& sample) { return stack_index(sample.stack).index(); })
        .column("time", [&](const Sample& sample) { return milliseconds(sample.time); })
        .member("weightType", R"("samples")")
        .column("weight", [&](const Sample& sample) {
          return total.period == 0 ? static_cast<double>(sample.cost.samples)
                                   : static_cast<double>(sample.cost.period) / mean_period;
        });
    // Without it, a thread looks busy while it sleeps between two samples.
    if (track_.series->is_time)
      table.column("threadCPUDelta", [](const Sample& sample) { return sample.cost.period / 1000; });
    table.finish();
  }

  void write_stacks() {
    FirefoxTable(output_, "stackTable", calls_)
        .column("prefix", [&](CallId call) { return index_or_null(stack_index(stacks_[call].caller)); })
        .column("frame", [&](CallId call) { return sites_.intern(stacks_[call].site).index(); })
        .column("category", [&](CallId call) { return static_cast<int>(stacks_.function_of(call).kind); })
        .constant("subcategory", "0")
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
      return relative ? fmt::to_string(*relative) : "-1";
    };
    const auto function = [&](SiteId site) {
      return functions_.intern({code_[site].function, binary_of(site)}).index();
    };
    FirefoxTable(output_, "frameTable", sites_.values())
        .column("address", address)
        .column("inlineDepth", [&](SiteId site) { return code_[site].inline_depth; })
        .column("category", [&](SiteId site) { return static_cast<int>(code_[code_[site].function].kind); })
        .constant("subcategory", "0")
        .column("func", function)
        .column("nativeSymbol", [&](SiteId site) { return index_or_null(symbol_index(site)); })
        .constant("innerWindowID", "0")
        .constant("implementation", "null")
        .column(
            "line",
            [&](SiteId site) { return code_[site].line != 0 ? fmt::to_string(code_[site].line) : "null"; })
        .constant("column", "null")
        .finish();
  }

  void write_functions() {
    const auto resource = [&](const FunctionInBinary& function) {
      return function.second != nullptr ? int64_t{resources_.intern(function.second).index()} : -1;
    };
    const auto file = [&](const FunctionInBinary& function) {
      const std::string_view path = code_[function.first].file;
      return index_or_null(path.empty() ? Index() : strings_.intern(path));
    };
    FirefoxTable(output_, "funcTable", functions_.values())
        .column("name",
                [&](const FunctionInBinary& function) { return string_index(code_[function.first].name); })
        .constant("isJS", "false")
        .constant("relevantForJS", "false")
        .column("resource", resource)
        .column("fileName", file)
        .constant("lineNumber", "null")
        .constant("columnNumber", "null")
        .finish();
  }

  void write_symbols_and_resources() {
    const auto library = [&](const symbols::Binary* binary) { return libraries_.intern(binary).index(); };
    FirefoxTable(output_, "nativeSymbols", symbols_.values())
        .column("libIndex", [&](const SymbolInBinary& symbol) { return library(symbol.second.second); })
        .column("address",
                [](const SymbolInBinary& symbol) {
                  return relative_address(symbol.second.second, symbol.first->start).value_or(0);
                })
        .column("name",
                [&](const SymbolInBinary& symbol) { return string_index(code_[symbol.second.first].name); })
        .column("functionSize", [](const SymbolInBinary& symbol) { return symbol.first->size; })
        .finish();
    constexpr std::string_view library_type = "1";
    FirefoxTable(output_, "resourceTable", resources_.values())
        .column("lib", library)
        .column("name", [&](const symbols::Binary* binary) { return string_index(binary->short_name()); })
        .constant("host", "null")
        .constant("type", library_type)
        .finish();
  }

  const Stacks& stacks_;
  const Code& code_;
  const Track& track_;
  uint64_t start_;
  Libraries& libraries_;
  Output& output_;
  std::vector<CallId> calls_;
  HashMap<CallId, Index> stack_indexes_;
  std::vector<CallId> missing_;
  Interner<SiteId, Index> sites_;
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

std::string library_json(const symbols::Binary& binary, std::string_view arch) {
  const BuildId id = build_id_of(&binary);
  return fmt::format(R"({{"arch":{0},"name":{1},"debugName":{1},"path":{2},"debugPath":{2},)"
                     R"("breakpadId":"{3}","codeId":{4}}})",
                     json_string(arch), json_string(binary.short_name()), json_string(binary.identity().path),
                     breakpad_id(id), id.empty() ? "null" : json_string(id.hex()));
}

// The time between two samples of a busy thread, in milliseconds.
double sampling_interval(std::span<const Track> tracks) {
  std::vector<uint64_t> steps;
  for (const Track& track : tracks)
    for (size_t index = 1; index < track.samples.size(); ++index)
      if (const uint64_t step = track.samples[index].time - track.samples[index - 1].time; step > 0)
        steps.push_back(step);
  if (steps.empty()) return 1;
  const auto median = steps.begin() + static_cast<ptrdiff_t>(steps.size() / 2);
  std::ranges::nth_element(steps, median);
  return static_cast<double>(*median) / nanoseconds_in_ms;
}

std::string meta_json(std::string_view title, const perfdata::Header& header, std::span<const Track> tracks) {
  return fmt::format(
      R"({{"version":29,"preprocessedProfileVersion":48,"product":{},"importedFrom":"perfsift",)"
      R"("interval":{},"startTime":0,"processType":0,"stackwalk":1,"symbolicated":true,"markerSchema":[],)"
      R"("usesOnlyOneStackType":true,"doesNotUseFrameImplementation":true,"sourceCodeIsNotOnSearchfox":true,)"
      R"("sampleUnits":{{"time":"ms","eventDelay":"ms","threadCPUDelta":"\u00b5s"}},"categories":{},)"
      R"("oscpu":{},"CPUName":{},"logicalCPUs":{},"arguments":{}}})",
      json_string(title), sampling_interval(tracks), firefox_categories,
      json_string("Linux " + header.os_release), json_string(header.cpu_description), header.cpus_online,
      json_string(fmt::format("{}", fmt::join(header.command_line, " "))));
}

}  // namespace

void write_firefox(std::string_view title, const Stacks& stacks, Output& output) {
  const perfdata::Header& header = stacks.profile().header();
  const std::vector<Track> tracks = find_tracks(stacks);
  uint64_t start = UINT64_MAX;
  for (const Track& track : tracks) start = std::min(start, track.samples.front().time);

  output.write(fmt::format(R"({{"meta":{},"threads":[)", meta_json(title, header, tracks)));
  Libraries libraries;
  for (const Track& track : tracks) {
    if (&track != &tracks.front()) output.write(",");
    TrackWriter(stacks, track, start, libraries, output).write();
  }
  const auto library = [&](const symbols::Binary* binary) { return library_json(*binary, header.arch); };
  output.write(fmt::format("],\"libs\":{}}}\n", json_array(libraries.values(), library)));
}

}  // namespace perfsift::exports
