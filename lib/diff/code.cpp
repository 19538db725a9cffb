#include "diff/code.h"

#include <fmt/format.h>

#include "annotate/selection.h"
#include "annotate/speller.h"
#include "base/error.h"
#include "diff/alignment.h"
#include "diff/stable_names.h"
#include "perfdata/event_name.h"

namespace perfsift::diff {
namespace {

using annotate::StableLine;

// A function as all the runs of one side have it.
struct Version {
  std::string name;
  std::span<const StableLine> lines;
  std::vector<double> costs;
};

bool has_same_text(const RunCode::Function& a, const RunCode::Function& b) {
  const auto text = [](const StableLine& line) { return std::tie(line.label, line.mnemonic, line.operands); };
  return a.name == b.name && std::ranges::equal(a.lines, b.lines, {}, text, text);
}

std::vector<Version> versions_of(std::span<const RunCode> runs, IndexPair range, const Matching& matching,
                                 const Options& options) {
  const MatchedEvent& event = matching.events[0];
  std::vector<const RunCode::Function*> models;
  std::vector<Version> versions;
  for (size_t run = range.first; run < range.second; ++run) {
    const RunCode& code = runs[matching.run_indexes[run]];
    const Sampling& sampling = event.runs[run].sampling;
    const auto column =
        static_cast<size_t>(std::ranges::find(code.events, event.measures) - code.events.begin());
    const size_t known = models.size();
    for (const RunCode::Function& function : code.functions) {
      const auto index = static_cast<size_t>(
          std::ranges::find_if(models, [&](const auto* model) { return has_same_text(*model, function); }) -
          models.begin());
      if (index == models.size()) {
        if (std::ranges::count(std::span(models).first(known), function.name, &RunCode::Function::name) > 0)
          fail("{} and {} are of one side, and have different code for {}", matching.run_names[range.first],
               matching.run_names[run], function.name);
        models.push_back(&function);
        versions.push_back({function.name, function.lines, std::vector<double>(function.lines.size())});
      }
      for (size_t line = 0; line < function.lines.size() && column < code.events.size(); ++line) {
        const annotate::Costs& costs = function.lines[line].costs[column];
        versions[index].costs[line] +=
            measure_row(options.children ? costs.children : costs.self, sampling, options.shares).value /
            static_cast<double>(range.second - range.first);
      }
    }
  }
  return versions;
}

// With `number` in place of that of a jump's label, which shifts with every label before it.
std::string renumbered_text(const StableLine& line, std::string_view number) {
  std::string operands = line.operands;
  if (const size_t at = operands.rfind('L'); line.target_label != 0 && at != std::string::npos)
    operands.replace(at + 1, std::to_string(line.target_label).size(), number);
  return operands.empty() ? line.mnemonic : fmt::format("{:<7} {}", line.mnemonic, operands);
}

// Lines up two versions of a function. The longest common subsequence of their instructions, compared without
// the numbers of labels, gives the fixed points. Between those, a second one by mnemonic pairs the
// instructions whose operands changed. Labels are then numbered once for both, so a jump differs only if its
// target does.
class CodeAligner {
 public:
  CodeAligner(const Version& before, const Version& after) : sides_{&before, &after} {
    Interner<std::string, Id<std::string>> words;
    for (const size_t side : {0, 1}) {
      for (const StableLine& line : sides_[side]->lines) {
        texts_[side].push_back(words.intern(renumbered_text(line, "")).index());
        mnemonics_[side].push_back(words.intern(line.mnemonic).index());
      }
    }
    IndexPair next;
    for (const IndexPair& same : align(texts_[0], texts_[1])) {
      add_gap(next, same);
      slots_.push_back({{same.first, same.second}});
      next = {same.first + 1, same.second + 1};
    }
    add_gap(next, {before.lines.size(), after.lines.size()});
    number_labels();
  }

  std::vector<CodeLine> lines() const {
    std::vector<CodeLine> lines;
    for (const Slot& slot : slots_) {
      const size_t first = lines.size();
      if (slot.has(0))
        lines.push_back({CodeLine::Kind::Removed, 0, text_of(slot, 0), sides_[0]->costs[slot.lines[0]], 0});
      if (slot.has(1)) {
        std::string text = text_of(slot, 1);
        if (slot.has(0) && lines.back().text == text) {
          lines.back().kind = CodeLine::Kind::Same;
        } else {
          lines.push_back({CodeLine::Kind::Added, 0, std::move(text)});
        }
        lines.back().after = sides_[1]->costs[slot.lines[1]];
      }
      lines[first].label = slot.label;
    }
    return lines;
  }

 private:
  static constexpr size_t absent = SIZE_MAX;
  // The instructions that take each other's place.
  struct Slot {
    bool has(size_t side) const { return lines[side] != absent; }

    std::array<size_t, 2> lines;
    uint32_t label = 0;
  };

  // Between equal instructions, those that differ only in their operands still go together.
  void add_gap(IndexPair start, IndexPair end) {
    IndexPair next = start;
    const auto add_lone_lines = [&](IndexPair stop) {
      while (next.first < stop.first) slots_.push_back({{next.first++, absent}});
      while (next.second < stop.second) slots_.push_back({{absent, next.second++}});
    };
    for (const IndexPair& alike : align(std::span(mnemonics_[0]).first(end.first).subspan(start.first),
                                        std::span(mnemonics_[1]).first(end.second).subspan(start.second))) {
      add_lone_lines({start.first + alike.first, start.second + alike.second});
      slots_.push_back({{next.first++, next.second++}});
    }
    add_lone_lines(end);
  }

  uint32_t own_label(const Slot& slot, size_t side) const {
    return slot.has(side) ? sides_[side]->lines[slot.lines[side]].label : 0;
  }

  // Where a jump's target was replaced, the first of the new instructions has the label of the first old one.
  void number_labels() {
    uint32_t count = 0;
    uint32_t of_replaced = 0;
    for (size_t index = 0; index < slots_.size(); ++index) {
      Slot& slot = slots_[index];
      const bool takes_over = !slot.has(0) && of_replaced != 0;
      if (!takes_over && (own_label(slot, 0) != 0 || own_label(slot, 1) != 0)) slot.label = ++count;
      for (const size_t side : {0, 1})
        labels_[side][own_label(slot, side)] = takes_over ? of_replaced : slot.label;
      if (slot.has(1)) of_replaced = 0;
      if (!slot.has(1) && (index == 0 || slots_[index - 1].has(1))) of_replaced = slot.label;
    }
  }

  std::string text_of(const Slot& slot, size_t side) const {
    const StableLine& line = sides_[side]->lines[slot.lines[side]];
    const auto label = labels_[side].find(line.target_label);
    return renumbered_text(line, label != labels_[side].end() ? std::to_string(label->second) : "");
  }

  std::array<const Version*, 2> sides_;
  std::array<std::vector<uint32_t>, 2> texts_;
  std::array<std::vector<uint32_t>, 2> mnemonics_;
  std::vector<Slot> slots_;
  std::array<HashMap<uint32_t, uint32_t>, 2> labels_;  // from a version's own numbers
};

}  // namespace

RunCode code_of(const profile::Profile& profile, const std::string& symbol, const Options& options,
                isa::Syntax syntax) {
  const annotate::CostIndex costs(profile, {.children = options.children});
  const annotate::Workspace workspace(costs.columns());
  annotate::Speller speller({});
  RunCode code;
  for (const annotate::Column& column : costs.columns()) code.events.push_back(canonical_name(*column.event));
  const annotate::Request request{.symbol = symbol, .binaries = profile::CodeFilter(options.filter)};
  for (const annotate::Subject& subject : annotate::select(costs, request).subjects)
    code.functions.push_back(
        {speller.name_of(subject), stable_lines(annotate::Listing(workspace, subject), syntax)});
  return code;
}

std::optional<std::pair<std::string, std::string>> split_rename(std::string_view typed) {
  int depth = 0;
  for (size_t at = 0; at < typed.size(); ++at) {
    if (typed.substr(0, at).ends_with("operator")) at = typed.find_first_not_of("=<>!+-*/%&|^", at);
    if (at == std::string_view::npos) break;
    const char letter = typed[at];
    if (letter == '=' && depth == 0 && at > 0 && at + 1 < typed.size())
      return std::pair{std::string(typed.substr(0, at)), std::string(typed.substr(at + 1))};
    depth += (letter == '<' || letter == '(' ? 1 : 0) - (letter == '>' || letter == ')' ? 1 : 0);
  }
  return std::nullopt;
}

size_t CodeChange::count(CodeLine::Kind kind) const {
  return static_cast<size_t>(std::ranges::count(lines, kind, &CodeLine::kind));
}

std::vector<CodeChange> compare_code(std::span<const RunCode> runs, const Matching& matching,
                                     const Options& options) {
  std::vector<Version> before = versions_of(runs, {0, matching.base_runs}, matching, options);
  std::vector<Version> after =
      versions_of(runs, {matching.base_runs, matching.run_indexes.size()}, matching, options);
  const bool is_only_choice = before.size() == 1 && after.size() == 1;
  std::vector<CodeChange> changes;
  const auto pair_up = [&](FunctionRef<bool(const std::string&, const std::string&)> belong_together) {
    for (auto newer = after.begin(); newer != after.end();) {
      const auto older = std::ranges::find_if(
          before, [&](const Version& version) { return belong_together(version.name, newer->name); });
      if (older == before.end()) {
        ++newer;
        continue;
      }
      changes.push_back({newer->name, CodeAligner(*older, *newer).lines()});
      before.erase(older);
      newer = after.erase(newer);
    }
  };
  pair_up([&](const std::string& a, const std::string& b) { return a == b || is_only_choice; });
  pair_up(
      [](const std::string& a, const std::string& b) { return stable_function(a) == stable_function(b); });
  const Version nothing;
  for (const Version& version : before)
    changes.push_back({version.name, CodeAligner(version, nothing).lines()});
  for (const Version& version : after)
    changes.push_back({version.name, CodeAligner(nothing, version).lines()});
  return changes;
}

}  // namespace perfsift::diff
