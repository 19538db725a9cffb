#include "perf_aliases.h"

#include <algorithm>
#include <iterator>

#include "command.h"
#include "input.h"
#include "parser.h"

namespace perfsift::cmd {
namespace {

using Words = std::vector<std::string>;

Option renamed_to(const std::string& name, std::string names, Words& report) {
  return {std::move(names), "VALUE", "",
          [name, &report](const std::string& value) { report.push_back(name + "=" + value); }};
}

Option passed_on(const std::string& name, std::string names, Words& report) {
  return {std::move(names), "", "", [name, &report](const std::string&) { report.push_back(name); }};
}

// perf mem has options on both sides of "report", and gives those that it does not know to perf report.
std::optional<Words> from_mem(std::span<const std::string> arguments) {
  Words report = {"report", "--mem-mode", "--show-nr-samples"};
  std::string keys;
  std::string types = "load";
  bool shows_data_types = false;
  bool shows_physical = false;
  bool shows_page_sizes = false;
  bool dumps = false;
  const Option options[] = {text("-s,--sort", "KEYS", "", keys),
                            text("-t,--type", "LIST", "", types),
                            flag("-T,--type-profile", "", shows_data_types),
                            flag("-p,--phys-data", "", shows_physical),
                            flag("--data-page-size", "", shows_page_sizes),
                            flag("-D,--dump-raw-samples", "", dumps),
                            renamed_to("--field-separator", "-x,--field-separator", report),
                            renamed_to("--input", "-i,--input", report),
                            renamed_to("--cpu", "-C,--cpu", report),
                            passed_on("--force", "-f,--force", report),
                            passed_on("--hide-unresolved", "-U,--hide-unresolved", report),
                            passed_on("--verbose", "-v,--verbose", report)};
  const Words rest = parse_up_to_command(options, arguments);
  if (rest.empty() || !rest[0].starts_with("rep") || !std::string_view("report").starts_with(rest[0]))
    return std::nullopt;
  std::ranges::move(parse_known(options, std::span(rest).subspan(1)), std::back_inserter(report));
  if (dumps) throw OnlyPerfHas("option", "--dump-raw-samples");

  const std::vector<std::string_view> chosen = split(types, ',');
  const Words known_types = {"load", "store"};
  for (const std::string_view type : chosen)
    if (std::ranges::count(known_types, type) == 0) fail_unknown("--type value", type, known_types);
  if (keys.empty() && shows_data_types) keys = "mem,snoop,tlb,type";
  // A store has no weight.
  if (keys.empty() && std::ranges::count(chosen, "load") == 0)
    keys = "mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked";
  if (shows_physical) keys += keys.empty() ? "+phys_daddr" : ",phys_daddr";
  if (shows_page_sizes) keys += keys.empty() ? "+data_page_size" : ",data_page_size";
  if (!keys.empty()) report.push_back("--sort=" + keys);
  return report;
}

// The options and the files' names are those of perf's flamegraph.py and gecko.py.
std::optional<Words> from_script(std::span<const std::string> arguments) {
  Words report = {"report"};
  const Option input = renamed_to("--input", "-i,--input", report);
  const Option before[] = {input, passed_on("--force", "-f,--force", report)};
  Words rest = parse_up_to_command(before, arguments);
  if (rest.empty() || rest[0].starts_with('-')) return std::nullopt;
  if (rest.size() < 2 || rest[0] != "report" || (rest[1] != "flamegraph" && rest[1] != "gecko"))
    refuse_script(rest[0] == "report" && rest.size() > 1 ? rest[1] : rest[0]);

  const bool is_page = rest[1] == "flamegraph";
  std::string path = is_page ? "flamegraph.html" : "gecko_profile.json";
  const Option of_page[] = {input,
                            text("-o,--output", "FILE", "", path),
                            accepted("--allow-download", "", ""),
                            {"-f,--format", "FORMAT", "",
                             [](const std::string& typed) {
                               if (typed != "html") throw OnlyPerfHas("flame graph format", typed);
                             }},
                            of_perf("--template"),
                            of_perf("--colorscheme")};
  const Option of_profile[] = {input, text("--save-only", "FILE", "", path), of_perf("--user-color"),
                               of_perf("--kernel-color")};
  std::erase(rest, "--");
  std::ranges::move(
      parse_known(is_page ? std::span<const Option>(of_page) : of_profile, std::span(rest).subspan(2)),
      std::back_inserter(report));
  report.insert(report.end(), {is_page ? "--format=flamegraph" : "--format=firefox", "--output=" + path});
  return report;
}

}  // namespace

void refuse_script(const std::string& name) {
  refuse_if_recording(name);
  throw OnlyPerfHas("script", name);
}

std::optional<Words> as_report(std::span<const std::string> words) {
  if (words.empty()) return std::nullopt;
  if (words[0] == "mem") return from_mem(words.subspan(1));
  return words[0] == "script" ? from_script(words.subspan(1)) : std::nullopt;
}

}  // namespace perfsift::cmd
