#include "profile/coverage.h"

#include <fmt/format.h>

#include <algorithm>

#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::profile {
namespace {

constexpr size_t most_binaries_named = 5;

struct BinaryShare {
  double share;
  std::string text;
};

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share) {
  return share > 0 && share < 0.0005 ? "under 0.1%" : fmt::format("{:.1f}%", 100 * share);
}

void sort_by_share(std::vector<BinaryShare>& binaries) {
  std::ranges::sort(binaries, [](const BinaryShare& a, const BinaryShare& b) {
    return std::tie(b.share, a.text) < std::tie(a.share, b.text);
  });
}

double total_share(std::span<const BinaryShare> binaries) {
  double total = 0;
  for (const BinaryShare& binary : binaries) total += binary.share;
  return total;
}

void describe_reading(const perfdata::Reader& reader, const Coverage& coverage,
                      std::vector<std::string>& lines) {
  std::ranges::move(reader.damage(), std::back_inserter(lines));
  const perfdata::Statistics statistics = reader.statistics();
  if (const uint64_t damaged = statistics.damaged_records + coverage.damaged_samples; damaged > 0)
    lines.push_back(fmt::format("damaged records were skipped: {}", damaged));
  if (const uint64_t lost = statistics.lost_samples(); lost > 0) {
    uint64_t all = lost;
    for (const auto& event : statistics.events) all += event.samples;
    lines.push_back(fmt::format(
        "{} of the samples ({}) were lost while recording; raise perf record's -m or lower its -F",
        percent(share_of(lost, all)), lost));
  }
  if (std::ranges::all_of(statistics.events, [](const auto& event) { return event.samples == 0; })) {
    lines.emplace_back("it has no samples");
  } else if (coverage.samples == 0 && coverage.has_seen_samples) {
    lines.emplace_back("the filters leave no samples");
  }
  if (statistics.trace_bytes > 0)
    lines.push_back(
        fmt::format("{} bytes of hardware trace were skipped; perf inject --itrace turns them into samples",
                    statistics.trace_bytes));
}

std::map<const symbols::Binary*, uint64_t> unlisted_jit_samples(const Coverage& coverage) {
  std::map<const symbols::Binary*, uint64_t> by_map;
  for (const auto& [location, samples] : coverage.in_jit_code)
    if (coverage.by_binary.contains(location.binary) && location.binary->is_loaded() &&
        !location.binary->problem() && !has_name(find_place(location)))
      by_map[location.binary] += samples;
  return by_map;
}

void describe_unusable(const Session& session, const Coverage& coverage, std::vector<std::string>& lines) {
  std::vector<BinaryShare> stale;
  std::vector<BinaryShare> missing;
  for (size_t index = 0; index < session.binaries().size(); ++index) {
    const symbols::Binary& binary = session.binaries()[symbols::BinaryId(index)];
    const auto used = coverage.by_binary.find(&binary);
    if (used == coverage.by_binary.end() || !binary.is_loaded() || !binary.problem()) continue;
    (binary.problem()->kind == symbols::Problem::Kind::Stale ? stale : missing)
        .push_back({share_of(used->second, coverage.samples), binary.problem()->message});
  }
  for (const auto& [map, samples] : unlisted_jit_samples(coverage))
    missing.push_back({share_of(samples, coverage.samples),
                       fmt::format("{}: it does not list their code; it may be cut short, from another "
                                   "process, or written after that code was dropped",
                                   map->identity().path)});
  if (total_share(missing) < least_notable_share) missing.clear();
  for (std::vector<BinaryShare>* binaries : {&stale, &missing}) {
    sort_by_share(*binaries);
    const size_t named = std::min(binaries->size(), most_binaries_named);
    for (const BinaryShare& binary : std::span(*binaries).first(named))
      lines.push_back(
          fmt::format("{} no names: {}",
                      binary.share > 0 ? percent(binary.share) + " of the samples have" : "some callers have",
                      binary.text));
    if (const auto rest = std::span(*binaries).subspan(named); !rest.empty())
      lines.push_back(fmt::format("{} of the samples are in {} more {} binaries", percent(total_share(rest)),
                                  rest.size(), binaries == &stale ? "stale" : "missing"));
  }
}

void describe_undocumented(const Coverage& coverage, std::vector<std::string>& lines) {
  std::vector<BinaryShare> bare;
  for (const auto& [binary, samples] : coverage.by_binary)
    if (samples > 0 && binary->is_loaded() && !binary->problem() && binary->debug_info() == nullptr &&
        binary->identity().kind != symbols::BinaryKind::Jit)
      bare.push_back({share_of(samples, coverage.samples), binary->short_name()});
  const double share = total_share(bare);
  if (share < least_notable_share) return;
  sort_by_share(bare);
  std::vector<std::string_view> names;
  for (size_t index = 0; index < std::min(bare.size(), most_binaries_named); ++index)
    names.push_back(bare[index].text);
  lines.push_back(fmt::format(
      "{} of the samples have no debug information ({}{}); build with -g or install the debug packages",
      percent(share), fmt::join(names, ", "), bare.size() > names.size() ? ", ..." : ""));
}

}  // namespace

void Coverage::add(const Coverage& other) {
  samples += other.samples;
  has_seen_samples = has_seen_samples || other.has_seen_samples;
  damaged_samples += other.damaged_samples;
  for (size_t cut = 0; cut < by_cut.size(); ++cut) by_cut[cut] += other.by_cut[cut];
  for (const auto& [binary, count] : other.by_binary) by_binary[binary] += count;
  in_jit_code.insert(in_jit_code.end(), other.in_jit_code.begin(), other.in_jit_code.end());
}

std::vector<std::string> describe_cuts(const Coverage& coverage, double least_share) {
  static constexpr std::pair<Cut, std::string_view> causes[] = {
      {Cut::StackCopy,
       "at the end of the stack copy; record with a larger one, up to --call-graph dwarf,65528"},
      {Cut::UnreadableStack, "where the kernel could not copy the stack; record with --call-graph fp"},
      {Cut::NoRules,
       "in code without unwind rules; supply its binary if that is missing, or record with --call-graph fp"},
      {Cut::ChainLimit,
       "at the kernel's limit of frames; raise kernel.perf_event_max_stack and record with --call-graph "
       "fp,FRAMES"}};
  std::vector<std::string> lines;
  for (const auto& [cut, cause] : causes) {
    const double share = share_of(coverage.by_cut[static_cast<size_t>(cut)], coverage.samples);
    if (share > 0 && share >= least_share)
      lines.push_back(fmt::format("{} of the stacks were cut {}", percent(share), cause));
  }
  return lines;
}

std::vector<std::string> describe_gaps(const Session& session, const Coverage& coverage,
                                       bool needs_debug_info) {
  std::vector<std::string> lines;
  describe_reading(session.reader(), coverage, lines);
  describe_unusable(session, coverage, lines);
  if (needs_debug_info) describe_undocumented(coverage, lines);
  std::ranges::move(describe_cuts(coverage, least_notable_share), std::back_inserter(lines));
  for (std::string& line : lines) line.insert(0, perfdata::display_name(session.path()) + ": ");
  return lines;
}

}  // namespace perfsift::profile
