#include "profile/gap_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "isa/arch.h"
#include "isa/stack_convention.h"
#include "perfdata/open.h"
#include "profile/missing_capabilities.h"
#include "profile/session.h"
#include "symbols/jit_dump.h"

namespace perfsift::profile {
namespace {

using symbols::Binary;
using symbols::BinaryKind;

constexpr size_t most_binaries_named = 5;

// A part of the samples of the event that it is largest in.
struct Share {
  void raise_to(uint64_t part, uint64_t whole, std::string_view of_event) {
    const double other = whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
    if (other > fraction) *this = {other, part, of_event};
  }

  bool is_notable() const { return fraction >= least_notable_share; }

  double fraction = 0;
  uint64_t samples = 0;
  std::string_view event;
};

bool lacks(DebugNeed need, const Binary& binary) {
  if (need == DebugNeed::None || !binary.is_loaded() || binary.source_map() != nullptr) return false;
  return need == DebugNeed::Lines || binary.image() == nullptr || binary.btf() == nullptr;
}

// Empty for a binary that has no cure.
std::string_view cure_for_bare(const Binary& binary, DebugNeed need) {
  const bool lacks_types = need == DebugNeed::Types && lacks(need, binary);
  if (lacks_types && !binary.why_no_image().empty()) return binary.why_no_image();
  switch (binary.identity().kind) {
    case BinaryKind::File:
      return need != DebugNeed::None ? "build with -g or install the debug packages"
                                     : "keep the symbols when you build, or install the debug packages";
    case BinaryKind::Jit:
      return "a JIT map has only names, so have the runtime write a JIT dump, and record with -k mono";
    case BinaryKind::JitDump: return "the runtime put no source lines in its JIT dump";
    case BinaryKind::Kernel:
      if (!lacks_types) break;
      return "give -k a boot image (vmlinuz) that has BTF, or a vmlinux with DWARF";
    case BinaryKind::Module:
      if (!lacks_types) break;
      return binary.image() == nullptr ? "put the modules' .ko files under a --symfs folder"
                                       : "a module needs BTF in its .ko file and in the kernel's image (-k), "
                                         "or the kernel's debug package";
    case BinaryKind::Vdso: return "install the kernel's debug package, which has the vDSO's debug file";
    default: return {};
  }
  return "install the kernel's debug package, or name its vmlinux with -k";
}

class GapWriter {
 public:
  GapWriter(const Session& session, const Coverage& coverage) : session_(session), coverage_(coverage) {
    has_several_events_ =
        std::ranges::count_if(statistics_.events, [](const auto& event) { return event.samples > 0; }) > 1;
    for (size_t index = 0; index < session.binaries().size(); ++index)
      if (const Binary& binary = session.binaries()[symbols::BinaryId(index)];
          binary.identity().kind == BinaryKind::JitDump && binary.is_loaded())
        jit_dumps_.emplace(std::pair(binary.identity().pid, binary.identity().time), &binary);
  }

  void describe_reading(FunctionRef<bool(const perfdata::Event&)> is_chosen) {
    lines = session_.reader().damage();
    if (const uint64_t damaged = statistics_.damaged_records + coverage_.damaged_samples; damaged > 0)
      say("damaged records were skipped: {}{}{}", damaged,
          statistics_.first_damaged_record.empty() ? "" : "; the first is ",
          statistics_.first_damaged_record);
    size_t damaged_dumps = 0;
    for (const auto& [process, binary] : jit_dumps_)
      if (const symbols::JitDump* dump = binary->jit_dump();
          dump != nullptr && !dump->damage().empty() && ++damaged_dumps <= most_binaries_named)
        lines.push_back(dump->damage());
    if (damaged_dumps > most_binaries_named)
      say("{} more JIT dumps lack their ends", damaged_dumps - most_binaries_named);
    Share lost;
    Share throttled;
    for (size_t index = 0; index < statistics_.events.size(); ++index) {
      const perfdata::Event& event = session_.header().events[index];
      if (!is_chosen(event)) continue;
      const uint64_t kept = statistics_.events[index].samples;
      const uint64_t missed = statistics_.events[index].throttling.missed_samples;
      const uint64_t dropped = statistics_.lost_samples(EventId(index));
      if (!event.is_dummy()) lost.raise_to(dropped, kept + dropped, event.name);
      throttled.raise_to(missed, kept + missed, event.name);
    }
    if (lost.is_notable())
      say("{} ({}) were lost while recording; raise perf record's -m or lower its -F", of(lost, "samples"),
          lost.samples);
    if (throttled.is_notable())
      say("about {} are missing because the kernel throttled the event; lower perf record's -F, or raise "
          "kernel.perf_event_max_sample_rate",
          of(throttled, "samples"));
    if (coverage_.events.empty() &&
        std::ranges::all_of(statistics_.events, [](const auto& event) { return event.samples == 0; }))
      say("it has no samples");
    if (statistics_.trace_bytes > 0)
      say("{} bytes of hardware trace were skipped; perf inject --itrace turns them into samples",
          statistics_.trace_bytes);
  }

  void describe_unusable_binaries(bool stale) {
    const auto is_meant = [&](const CodeGap& code) {
      if (code.gap != Gap::UnusableBinary && code.gap != Gap::UnlistedJitCode) return false;
      const std::optional<symbols::Problem>& problem = source_of_names(*code.binary).problem();
      return (problem && problem->kind == symbols::Problem::Kind::Stale) == stale;
    };
    const Share all =
        share([&](const SampleGaps& gaps) { return is_meant(gaps.own) || is_meant(gaps.callers); });
    if (!stale && !all.is_notable()) return;
    const auto reason_of = [&](const CodeGap& code) {
      const Binary& source = source_of_names(*code.binary);
      if (source.problem()) return source.problem()->message;
      if (source.jit_dump() != nullptr) return source.jit_dump()->why_unlisted();
      return fmt::format(
          "{}: it does not list their code; it may be cut short, from another process, or written "
          "after that code was dropped",
          code.binary->identity().path);
    };
    const auto reasons_in = [&](CodeGap SampleGaps::*part) {
      return shares_by_text(
          [&](const SampleGaps& gaps) { return is_meant(gaps.*part) ? reason_of(gaps.*part) : ""; });
    };
    std::vector<std::pair<Share, std::string>> reasons = reasons_in(&SampleGaps::own);
    const size_t sampled = reasons.size();
    for (auto& reason : reasons_in(&SampleGaps::callers))
      if (std::ranges::count(std::span(reasons).first(sampled), reason.second,
                             &decltype(reasons)::value_type::second) == 0)
        reasons.push_back(std::move(reason));
    for (size_t index = 0; index < std::min(reasons.size(), most_binaries_named); ++index)
      say("{} have {}no names: {}", of(reasons[index].first, "samples"),
          index < sampled ? "" : "callers with ", reasons[index].second);
    if (reasons.size() > most_binaries_named)
      say("with {} more {} binaries, {} lack names", reasons.size() - most_binaries_named,
          stale ? "stale" : "missing", of(all, "samples"));
  }

  // Both have the same cure, so where the debug information is missed, the symbols go without saying.
  void describe_bare_binaries(DebugNeed need) {
    const auto cure_of = [&](const SampleGaps& gaps) {
      const Binary* binary = gaps.own.binary;
      const Gap gap = gaps.own.gap;
      const bool is_bare =
          binary != nullptr && (gap == Gap::NoSymbol || (gap == Gap::None && lacks(need, *binary)));
      std::string cure(is_bare ? cure_for_bare(*binary, need) : "");
      if (gap == Gap::NoSymbol && lacks_capability(binary, isa::Capability::Linkage))
        cure += "; " + describe_lack(binary->arch(), isa::Capability::Linkage, *binary->image());
      return cure;
    };
    for (const auto& bare : shares_by_text(cure_of)) {
      if (!bare.first.is_notable()) continue;
      std::vector<std::string> names;
      for (auto& [part, name] : shares_by_text([&](const SampleGaps& gaps) {
             return cure_of(gaps) == bare.second ? gaps.own.binary->short_name() : "";
           }))
        if (names.size() <= most_binaries_named)
          names.push_back(names.size() < most_binaries_named ? name : "...");
      say("{} have no {} ({}); {}", of(bare.first, "samples"),
          need != DebugNeed::None ? "debug information" : "function name", fmt::join(names, ", "),
          bare.second);
    }
  }

  void describe_unknown_code() {
    constexpr std::pair<Gap, std::string_view> causes[] = {
        {Gap::Unmapped,
         "at addresses that the recording has no map for; record again, without perf record's "
         "--synth=no, and with a larger -m if records were lost"},
        {Gap::Guest, "in a guest or a hypervisor, whose names only perf kvm reads"}};
    for (const auto& [gap, cause] : causes)
      if (const Share found = share([wanted = gap](const SampleGaps& gaps) {
            return gaps.own.gap == wanted || gaps.callers.gap == wanted;
          });
          found.is_notable())
        say("{} have code {}", of(found, "samples"), cause);
  }

  // With an unwinder for the recording's machine, it is the 32-bit processes that lack one.
  std::string describe_missing_unwinder() const {
    constexpr auto unwinding = isa::Capability::Unwinding;
    const isa::Arch* arch = session_.arch();
    const std::string& recorded = session_.header().arch;
    if (has(arch, unwinding)) return describe_lack(arch->compat, unwinding, "32-bit processes");
    return describe_lack(arch, unwinding, recorded.empty() ? "that machine" : recorded);
  }

  void describe_stacks() {
    const bool unwinds = has(session_.arch(), isa::Capability::Unwinding);
    const std::string option((unwinds ? *session_.arch()->unwinding : isa::StackConvention()).chain_option);
    const std::string build = "build with " + option;
    const std::string build_and_record = (option.empty() ? "" : build + " and ") + "record with -g";
    const std::string copy_or_build =
        unwinds ? "record with --call-graph dwarf" + (option.empty() ? "" : ", or " + build) : build;
    constexpr uint32_t largest_copy = 65528;
    const bool has_largest_copies = std::ranges::any_of(
        session_.header().events, [](const auto& event) { return event.stack_copy_size >= largest_copy; });
    const std::pair<Gap, std::string> causes[] = {
        {Gap::CallerInNoCode,
         "have callers that lie in no code, as happens without frame pointers; " + copy_or_build},
        {Gap::LostCallers,
         "lack callers that the kernel's walk of frames lost; record with --call-graph dwarf"},
        {Gap::NoCallers, "have no callers, as happens without frame pointers; " + copy_or_build},
        {Gap::StackCopy,
         "were cut at the end of the stack copy; " +
             (has_largest_copies ? "none can be larger, so " + build_and_record
                                 : "record with a larger one, up to --call-graph dwarf,65528")},
        {Gap::UnreadableStack, "were cut where the kernel could not copy the stack; " + build_and_record},
        {Gap::NoRules,
         "were cut in code without unwind rules; supply its binary if that is missing, or build it "
         "with unwind tables or frame pointers"},
        {Gap::OtherStack,
         "were cut where Go's runtime switches stacks, since a sample copies only one; record with -g"},
        {Gap::NoUnwinder, "were cut because " + describe_missing_unwinder() + "; " + build_and_record},
        {Gap::ChainLimit,
         "were cut at the kernel's limit of frames; raise kernel.perf_event_max_stack and record "
         "with --call-graph fp,FRAMES"}};
    for (const auto& [gap, cause] : causes)
      if (const Share found = share([wanted = gap](const SampleGaps& gaps) { return gaps.stack == wanted; });
          found.is_notable())
        say("{} {}", of(found, "stacks"), cause);
  }

  std::vector<std::string> lines;

 private:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    lines.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  // Anonymous code that a dump does not name is left to the JIT map, but it is the dump that was meant to.
  const Binary& source_of_names(const Binary& binary) const {
    const auto dump = jit_dumps_.find({binary.identity().pid, binary.identity().time});
    return binary.identity().kind == BinaryKind::Jit && dump != jit_dumps_.end() ? *dump->second : binary;
  }

  bool is_recorded(std::string_view event) const {
    return std::ranges::count(session_.header().events, event, &perfdata::Event::name) > 0;
  }

  // "12.5% of the samples of cycles".
  std::string of(const Share& part, std::string_view noun) const {
    return fmt::format("{} of the {}{}{}",
                       part.fraction < 0.0005 ? "under 0.1%" : fmt::format("{:.1f}%", 100 * part.fraction),
                       noun, is_recorded(part.event) ? (has_several_events_ ? " of " : "") : ", by time,",
                       has_several_events_ && is_recorded(part.event) ? part.event : "");
  }

  Share share(FunctionRef<bool(const SampleGaps&)> is_meant) const {
    Share largest;
    for (const auto& [id, event] : coverage_.events) {
      uint64_t part = 0;
      for (const auto& [gaps, samples] : event.samples_by_gaps) part += is_meant(gaps) ? samples : 0;
      largest.raise_to(part, event.samples(), event.name);
    }
    return largest;
  }

  // The share of each text that `text_of` gives, but the empty one. The largest is first.
  std::vector<std::pair<Share, std::string>> shares_by_text(
      FunctionRef<std::string(const SampleGaps&)> text_of) const {
    std::map<std::string, Share> by_text;
    for (const auto& [id, event] : coverage_.events) {
      std::map<std::string, uint64_t> parts;
      for (const auto& [gaps, samples] : event.samples_by_gaps) parts[text_of(gaps)] += samples;
      parts.erase("");
      for (const uint64_t all = event.samples(); const auto& [text, part] : parts)
        by_text[text].raise_to(part, all, event.name);
    }
    std::vector<std::pair<Share, std::string>> shares;
    shares.reserve(by_text.size());
    for (const auto& [text, part] : by_text) shares.emplace_back(part, text);
    std::ranges::stable_sort(shares, std::greater(), [](const auto& each) { return each.first.fraction; });
    return shares;
  }

  const Session& session_;
  const Coverage& coverage_;
  const perfdata::Statistics statistics_ = session_.reader().statistics();
  bool has_several_events_ = false;
  std::multimap<std::pair<int32_t, uint64_t>, const Binary*> jit_dumps_;  // by pid and start of the process
};

}  // namespace

std::vector<std::string> describe_gaps(const Session& session, const Coverage& coverage, DebugNeed need,
                                       FunctionRef<bool(const perfdata::Event&)> is_chosen) {
  GapWriter writer(session, coverage);
  writer.describe_reading(is_chosen);
  writer.describe_unusable_binaries(true);
  writer.describe_unusable_binaries(false);
  writer.describe_bare_binaries(need);
  writer.describe_unknown_code();
  writer.describe_stacks();
  for (std::string& line : writer.lines) line.insert(0, perfdata::display_name(session.path()) + ": ");
  return std::move(writer.lines);
}

}  // namespace perfsift::profile
