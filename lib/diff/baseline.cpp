#include "diff/baseline.h"

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "diff/keys.h"
#include "perfdata/open.h"
#include "report/json.h"

namespace perfsift::diff {
namespace {

using Json = nlohmann::json;

[[noreturn]] void fail_member(std::string_view name, std::string_view expected) {
  fail("damaged baseline: '{}' is missing or is not {}", name, expected);
}

const Json& member_of(const Json& object, std::string_view name, Json::value_t type,
                      std::string_view expected) {
  const auto found = object.find(name);
  if (found == object.end() || found->type() != type) fail_member(name, expected);
  return *found;
}

const Json::array_t& list_in(const Json& object, std::string_view name) {
  return member_of(object, name, Json::value_t::array, "a list").get_ref<const Json::array_t&>();
}

const std::string& text_in(const Json& object, std::string_view name) {
  return member_of(object, name, Json::value_t::string, "a string").get_ref<const std::string&>();
}

bool flag_in(const Json& object, std::string_view name) {
  return member_of(object, name, Json::value_t::boolean, "true or false").get<bool>();
}

std::vector<std::string> texts_in(const Json& object, std::string_view name) {
  const Json::array_t& list = list_in(object, name);
  if (!std::ranges::all_of(list, [](const Json& item) { return item.is_string(); }))
    fail_member(name, "a list of strings");
  return object.at(name).get<std::vector<std::string>>();
}

// Tools that hold numbers as doubles, as jq does, write large ones with an exponent.
uint64_t count_of(const Json& value, std::string_view name) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  const double number = value.is_number_float() ? value.get<double>() : -1;
  if (number < 0 || number >= 0x1p64 || number != std::floor(number)) fail_member(name, "a count");
  return static_cast<uint64_t>(number);
}

uint64_t count_in(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  if (found == object.end()) fail_member(name, "a count");
  return count_of(*found, name);
}

Cost cost_in(const Json& object) { return {count_in(object, "period"), count_in(object, "samples")}; }

void check_version(const Json& document) {
  const auto format = document.find("format");
  if (format == document.end() || *format != "perfsift-report")
    fail("neither a perf recording nor a baseline from perfsift report --format json");
  const uint64_t version = count_in(document, "version");
  if (version > report::json_version)
    fail("the baseline is of version {}, and this perfsift reads version {}; use a newer one", version,
         report::json_version);
  if (version == 0) fail_member("version", "a version");
}

void check_is_whole(const Json& document) {
  std::vector<std::string> cuts = texts_in(document, "filters");
  const auto limit = document.find("percent_limit");
  if (limit == document.end() || !limit->is_number()) fail_member("percent_limit", "a number");
  if (limit->get<double>() > 0) cuts.emplace_back("--percent-limit");
  if (!cuts.empty())
    fail("the baseline lacks what {} left out; save it whole, and give filters to diff",
         fmt::join(cuts, " and "));
}

class EventParser {
 public:
  EventParser(const Json& source, const Run& run, std::span<const std::string> saved_keys, bool is_nested)
      : run_(run),
        saved_keys_(saved_keys),
        is_nested_(is_nested),
        event_{text_in(source, "name"), text_in(source, "measures"), text_in(source, "unit"),
               cost_in(source)},
        names_(run.keys.size()) {
    add_rows(source, 0);
    Cost sum;
    for (const RunRow& row : event_.rows) sum += row.self;
    check_sum("rows", sum, source);
    if (run.has_stacks) add_stacks(source);
    if (source.contains("throttled_samples"))
      event_.throttled_samples = count_in(source, "throttled_samples");
    if (source.contains("coverage"))
      add_coverage(member_of(source, "coverage", Json::value_t::object, "an object"));
  }

  RunEvent result() && { return std::move(event_); }

 private:
  void add_coverage(const Json& coverage) {
    for (const auto& gap : coverage.items()) event_.add_gap(gap.key(), count_of(gap.value(), "coverage"));
  }

  const std::string& name_in(const Json& row, size_t key) const {
    const bool is_renamed = saved_keys_[key] != run_.keys[key] && row.contains(run_.keys[key]);
    return text_in(row, is_renamed ? run_.keys[key] : saved_keys_[key]);
  }

  void add_rows(const Json& parent, size_t level) {
    const size_t end = is_nested_ ? level + 1 : names_.size();
    for (const Json& row : list_in(parent, "rows")) {
      for (size_t key = level; key < end; ++key) names_[key] = name_in(row, key);
      if (end < names_.size()) {
        add_rows(row, end);
        continue;
      }
      if (run_.has_stacks && !by_id_.emplace(count_in(row, "id"), event_.rows.size()).second)
        fail("damaged baseline: two rows have one id");
      if (const Cost self = cost_in(row); run_.has_stacks || self.samples > 0)
        event_.rows.push_back({names_, self});
    }
  }

  void add_stacks(const Json& source) {
    Cost sum;
    for (const Json& frame : list_in(source, "stacks")) {
      if (!frame.is_array() || frame.size() < 4) fail_member("stacks", "a list of frames");
      const uint64_t depth = count_of(frame[0], "stacks");
      const auto row = by_id_.find(count_of(frame[1], "stacks"));
      if (row == by_id_.end() || depth > (event_.stacks.empty() ? 0 : event_.stacks.back().depth + 1))
        fail("damaged baseline: a frame of its stacks has no row or no caller");
      const Cost cost{count_of(frame[3], "stacks"), count_of(frame[2], "stacks")};
      event_.stacks.push_back({static_cast<uint32_t>(depth), row->second, cost});
      sum += cost;
    }
    check_sum("stacks", sum, source);
  }

  void check_sum(std::string_view what, Cost sum, const Json& source) const {
    // Beyond 2^53, a tool that holds numbers as doubles has rounded each.
    const uint64_t total = count_in(source, "total");
    if (std::max(sum.period, total) - std::min(sum.period, total) > (total < 1ULL << 53 ? 0 : total >> 30))
      fail("damaged baseline: the {} of {} add up to {}, and its total is {}", what, event_.name, sum.period,
           total);
  }

  const Run& run_;
  std::span<const std::string> saved_keys_;
  bool is_nested_;
  RunEvent event_;
  Names names_;
  HashMap<uint64_t, uint32_t> by_id_;
};

report::Provenance provenance_in(const Json& document) {
  report::Provenance provenance{.recordings = count_in(document, "recordings"),
                                .recorded_samples = count_in(document, "recorded_samples"),
                                .lost_samples = count_in(document, "lost_samples"),
                                .is_damaged = flag_in(document, "damaged"),
                                .arch = text_in(document, "arch"),
                                .cpu = text_in(document, "cpu"),
                                .warnings = texts_in(document, "warnings")};
  const Json& settings = member_of(document, "settings", Json::value_t::object, "an object");
  for (const auto& setting : settings.items())
    provenance.settings[setting.key()] = text_in(settings, setting.key());
  return provenance;
}

Json parse_json(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("it is in UTF-16, and a baseline must be in UTF-8");
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) fail("damaged baseline: its JSON is cut short");
    fail("damaged baseline: it is not JSON at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    fail("damaged baseline: a number is too large");
  }
}

// Early baselines call a tracepoint's field by its own name even where a row has a member of that name, such
// as `id`. A JSON parser would keep only the second of the two, so the field gets today's name in the text.
// It is the first such member of its row's line that holds a string.
std::string with_field_renamed(std::string_view text, std::string_view saved, std::string_view name) {
  const std::string old_member = fmt::format(R"("{}":")", saved);
  std::string renamed;
  for (const std::string_view line : split(text, '\n')) {
    const size_t at = line.find(old_member);
    renamed += at == std::string_view::npos ? std::string(line)
                                            : fmt::format(R"({}"{}":"{})", line.substr(0, at), name,
                                                          line.substr(at + old_member.size()));
    renamed += '\n';
  }
  return renamed;
}

Run run_in(std::string_view text, bool wants_stacks) {
  Json document = parse_json(text);
  constexpr size_t most_keys = 100;
  check_version(document);
  check_is_whole(document);
  Run run{.provenance = provenance_in(document)};
  const std::vector<std::string> saved_keys = texts_in(document, "keys");
  if (saved_keys.size() > most_keys) fail_member("keys", "a list of sort keys");
  sort::Keys known_keys;
  std::string renamed;
  for (const std::string& saved : saved_keys) {
    const sort::Key& key = key_named(saved, known_keys);
    run.keys.emplace_back(key.name);
    if (key.is_trace_field() && key.name != saved) text = renamed = with_field_renamed(text, saved, key.name);
  }
  if (!renamed.empty()) document = parse_json(renamed);
  const bool is_nested = flag_in(document, "hierarchy");
  const Json::array_t& events = list_in(document, "events");
  run.has_stacks =
      wants_stacks && std::ranges::all_of(events, [](const Json& event) { return event.contains("stacks"); });
  for (const Json& event : events)
    run.events.push_back(EventParser(event, run, saved_keys, is_nested && !run.keys.empty()).result());
  return run;
}

}  // namespace

std::optional<std::string> read_if_baseline(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return std::nullopt;
  // A named pipe cannot be opened twice without losing its writer, so its name must tell.
  const bool is_descriptor = path == "-" || path.starts_with("/dev/") || path.starts_with("/proc/");
  if (!is_descriptor && std::filesystem::is_fifo(path, ignored) && !path.ends_with(".json"))
    return std::nullopt;

  const FileDescriptor file = path == "-" ? FileDescriptor(dup(STDIN_FILENO), perfdata::display_name(path))
                                          : FileDescriptor::open(path);
  constexpr std::string_view starts = "{[ \t\r\n\xef\xfe\xff";  // the last three are of byte-order marks
  if (starts.find(file.peek(1)[0]) == std::string_view::npos) return std::nullopt;
  return file.read_all();
}

Run parse_baseline(std::string_view text, std::string name, bool wants_stacks) {
  try {
    Run run = run_in(text, wants_stacks);
    run.name = std::move(name);
    return run;
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

std::string as_saved(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) return std::string(text);
  std::string quoted;
  append_json_string(quoted, text);
  return Json::parse(quoted).get<std::string>();
}

}  // namespace perfsift::diff
