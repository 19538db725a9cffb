#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "sharing/wording.h"
#include "sharing/write.h"

namespace perfsift::sharing {
namespace {

constexpr size_t most_listed = 4;

// "a, b, c, d and 3 more"
std::string first_few(std::span<const std::string> items) {
  const std::string first = fmt::to_string(fmt::join(items.first(std::min(items.size(), most_listed)), ", "));
  return items.size() > most_listed ? fmt::format("{} and {} more", first, items.size() - most_listed)
                                    : first;
}

std::string threads_text(const Slot& slot) {
  std::vector<std::string> threads;
  std::vector<std::string> cpus;
  threads.reserve(slot.threads.size());
  cpus.reserve(slot.cpus.size());
  for (const Thread& thread : slot.threads) threads.push_back(fmt::format("{}:{}", thread.tid, thread.name));
  for (const int32_t cpu : slot.cpus) cpus.push_back(std::to_string(cpu));
  const std::string text = fmt::format("thread{} {}", threads.size() > 1 ? "s" : "", first_few(threads));
  return cpus.empty() ? text
                      : fmt::format("{} on CPU{} {}", text, cpus.size() > 1 ? "s" : "", first_few(cpus));
}

class FindingPrinter {
 public:
  FindingPrinter(Wording& wording, bool shows_hitm, RowSink sink)
      : wording_(wording), shows_hitm_(shows_hitm), sink_(sink) {}

  void print(const Finding& finding) {
    constexpr std::string_view verdicts[] = {"false sharing", "true sharing", "sharing of unknown kind"};
    Row title(percent_text(finding.percent), style_of_percent(finding.percent));
    title.add_blanks(2).add(verdicts[static_cast<size_t>(finding.verdict)], Style::Heading).add_blanks(2);
    title.add(wording_.line(finding), Style::Name);
    if (finding.line_count > 1)
      title.add(fmt::format(" and {} like it", counted(finding.line_count - 1, "line")));
    if (shows_hitm_) title.add(fmt::format(", {} HITM", finding.hitm));
    sink_(Row());
    sink_(title);
    sink_(Row(figures("Offset", "Size", "Share", "Reads", "Writes", "HITM") + "Data", Style::Faint));
    for (const Slot& slot : finding.slots) print(slot);
    constexpr size_t text_width = 100;
    for (const std::string& line : wrap("Cure: " + wording_.cure(finding), text_width))
      sink_(Row("  " + line));
  }

 private:
  std::string figures(auto offset, auto size, auto share, auto reads, auto writes, auto hitm) const {
    return fmt::format("{:>8} {:>5} {:>8} {:>7} {:>7}{}  ", offset, size, share, reads, writes,
                       shows_hitm_ ? fmt::format(" {:>7}", hitm) : "");
  }

  void print(const Slot& slot) {
    Row row(figures(fmt::format("+{}", slot.offset), slot.size, percent_text(slot.percent), slot.reads,
                    slot.writes, slot.hitm));
    const size_t indent = row.size() + 2;
    sink_(row.add(wording_.data(slot), Style::Label));
    sink_(Row().add_blanks(indent).add(threads_text(slot)));
    const std::vector<CodeLine> code = wording_.code(slot);
    for (const CodeLine& line : std::span(code).first(std::min(code.size(), most_listed)))
      sink_(Row()
                .add_blanks(indent)
                .add(line.function, Style::Name)
                .add_blanks(2)
                .add(wording_.source(line), Style::Source));
    if (code.size() > most_listed)
      sink_(
          Row().add_blanks(indent).add(fmt::format("and {} more", code.size() - most_listed), Style::Faint));
  }

  Wording& wording_;
  bool shows_hitm_;
  RowSink sink_;
};

}  // namespace

void write_text(const Findings& findings, const profile::Naming& naming, RowSink sink) {
  sink(Row(fmt::format("# {} of '{}', {} with a data address. A line has {} bytes.",
                       counted(findings.samples, "sample"), fmt::join(findings.events, "', '"),
                       findings.samples_with_address, findings.line_size),
           Style::Faint));
  if (findings.is_by_hitm)
    sink(Row("# A share is of the loads that found the line changed by another CPU (HITM), by their latency.",
             Style::Faint));
  if (findings.lines.empty()) sink(Row("No contended cache lines."));
  Wording wording(findings, naming);
  FindingPrinter printer(wording, findings.is_by_hitm, sink);
  for (const Finding& finding : findings.lines) printer.print(finding);
}

}  // namespace perfsift::sharing
