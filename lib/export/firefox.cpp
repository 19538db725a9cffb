// Version 48 of the processed format, as defined in src/types/profile.js of
// github.com/firefox-devtools/profiler. The profiler upgrades any older version as it loads it.
// Each table is an object with an array for each column.

#include "export/firefox.h"

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"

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
  Output& output;
  uint64_t start_time = UINT64_MAX;
  Libraries libraries;
  Renumbering<CallId> calls{stacks.calls().size()};
  Renumbering<SiteId> sites{stacks.code().site_count()};
};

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
  template <class ValueOf>
  FirefoxTable& column(std::string_view name, const ValueOf& value_of) {
    member(name, "");
    write_json_array(items_, value_of, [&](std::string_view piece) { output_.write(piece); });
    return *this;
  }
  FirefoxTable& constant(std::string_view name, std::string_view json) {
    member(name, "[");
    const std::string item = std::string(json) + ',';
    std::string run = item;
    for (size_t left = items_.size() * item.size(); left > 1;) {
      if (run.size() < 32 << 10) run += run;
      const size_t size = std::min(run.size(), left - 1);  // the last comma stays out
      output_.write(std::string_view(run).substr(0, size));
      left -= size;
    }
    output_.write("]");
    return *this;
  }
  void finish() { output_.write("}"); }

 private:
  Output& output_;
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
        output_(document.output) {}

  void write() {
    document_.calls.clear();
    document_.sites.clear();
    write_identity();
    write_samples();
    write_stacks();
    write_frames();
    write_functions();
    write_symbols_and_resources();
    output_.write(R"(,"markers":{"length":0,"data":[],"name":[],"startTime":[],"endTime":[],"phase":[],)"
                  R"("category":[]},"stringArray":)");
    write_json_array(strings_.values(), json_string, [&](std::string_view piece) { output_.write(piece); });
    output_.write("}");
  }

 private:
  using FunctionInBinary = std::pair<FunctionId, const symbols::Binary*>;
  using SymbolInBinary = std::pair<const symbols::Symbol*, FunctionInBinary>;

  // Valid until the next call.
  std::string_view milliseconds(const Sample& sample) {
    const uint64_t microseconds = sample.time / 1000 - document_.start_time / 1000;
    number_.clear();
    append_fixed(number_, static_cast<double>(microseconds) / 1000, 3);
    return number_;
  }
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
    output_.write(fmt::format(
        R"({{"name":{},"processName":{},"pid":"{}","tid":{},"isMainThread":{},"processType":"default",)"
        R"("processStartupTime":0,"processShutdownTime":null,"registerTime":{},"unregisterTime":null,)"
        R"("pausedRanges":[])",
        json_string(thread.name + event), json_string(thread.process_name), thread.pid,
        is_first_event ? fmt::to_string(thread.tid) : json_string(fmt::to_string(thread.tid) + event),
        is_first_event && thread.pid == thread.tid, milliseconds(track_.samples.front())));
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
    FirefoxTable table(output_, "samples", track_.samples);
    table.column("stack", [&](const Sample& sample) { return stack_index(sample.stack); })
        .column("time", [&](const Sample& sample) { return milliseconds(sample); })
        .member("weightType", R"("samples")")
        .column("weight", [&](const Sample& sample) {
          number_.clear();
          append_fixed(number_,
                       total.period == 0 ? static_cast<double>(sample.cost.samples)
                                         : static_cast<double>(sample.cost.period) / mean_period,
                       6);
          number_.erase(number_.find_last_not_of('0') + 1);
          return std::string_view(number_).substr(0, number_.size() - (number_.ends_with('.') ? 1 : 0));
        });
    // Without it, a thread looks busy while it sleeps between two samples.
    if (track_.series->is_time)
      table.column("threadCPUDelta", [](const Sample& sample) { return sample.cost.period / 1000; });
    table.finish();
  }

  void write_stacks() {
    FirefoxTable(output_, "stackTable", document_.calls.used())
        .column("prefix", [&](CallId call) { return document_.calls.find(stacks_[call].caller); })
        .column("frame", [&](CallId call) { return document_.sites.intern(stacks_[call].site); })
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
      return static_cast<int64_t>(relative.value_or(UINT64_MAX));
    };
    const auto function = [&](SiteId site) {
      return functions_.intern({code_[site].function, binary_of(site)}).index();
    };
    FirefoxTable(output_, "frameTable", document_.sites.used())
        .column("address", address)
        .column("inlineDepth", [&](SiteId site) { return code_[site].inline_depth; })
        .column("category", [&](SiteId site) { return static_cast<int>(code_[code_[site].function].kind); })
        .constant("subcategory", "0")
        .column("func", function)
        .column("nativeSymbol", [&](SiteId site) { return symbol_index(site); })
        .constant("innerWindowID", "0")
        .constant("implementation", "null")
        .column("line",
                [&](SiteId site) { return code_[site].line != 0 ? Index(code_[site].line) : Index(); })
        .constant("column", "null")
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
    const auto library = [&](const symbols::Binary* binary) {
      return document_.libraries.intern(binary).index();
    };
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

  const Track& track_;
  Document& document_;
  const Stacks& stacks_;
  const Code& code_;
  Output& output_;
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

std::string library_json(const symbols::Binary& binary, std::string_view arch) {
  const BuildId id = binary.build_id();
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
      if (const uint64_t step = track.samples[index].get().time - track.samples[index - 1].get().time;
          step > 0)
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
  Document document{stacks, output};
  for (const Track& track : tracks)
    document.start_time = std::min(document.start_time, track.samples.front().get().time);

  output.write(fmt::format(R"({{"meta":{},"threads":[)", meta_json(title, header, tracks)));
  for (const Track& track : tracks) {
    if (&track != &tracks.front()) output.write(",");
    TrackWriter(track, document).write();
  }
  const auto library = [&](const symbols::Binary* binary) { return library_json(*binary, header.arch); };
  output.write(fmt::format("],\"libs\":{}}}\n", json_array(document.libraries.values(), library)));
}

}  // namespace perfsift::exports
