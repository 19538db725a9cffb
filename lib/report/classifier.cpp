#include "report/classifier.h"

#include <fmt/core.h>
#include <regex.h>

#include <array>
#include <numeric>

#include "base/error.h"
#include "base/hash.h"

namespace perfsift::report {
namespace {

using profile::FrameTable;
using sort::Part;

class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    const int status = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB);
    if (status == 0) return;
    std::array<char, 100> message{};
    regerror(status, &compiled_, message.data(), message.size());
    fail("--parent: '{}': {}", text, message.data());
  }
  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  bool matches(std::string_view name) const {
    return regexec(&compiled_, std::string(name).c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

std::string_view raw_name_of(const profile::Frame& frame, const profile::Profile& profile) {
  if (frame.is_inlined) return frame.source.function;
  const symbols::Symbol* symbol = profile.place(frame.location).symbol;
  return symbol != nullptr ? symbol->raw_name : "";
}

const sort::Key& function_key() { return *std::ranges::find(sort::code_keys(), "sym", &sort::Key::name); }

// "hot spin.c:12", with the offset where addresses are told apart or there is no line.
template <bool with_offset>
sort::Value describe_call_site(const sort::Subject& s) {
  sort::Value value = function_key().describe(s);
  const dwarf::SourceLine line = line_of(*s.frame, s.profile);
  if (s.place().symbol != nullptr && (with_offset || line.file.empty()))
    value.text += fmt::format("+{:#x}", s.place().symbol_offset);
  if (!line.file.empty()) value.text += " " + s.speller.source_label(s.location(), s.place(), line);
  return value;
}

const sort::Key& label_key(GraphOptions::Label label) {
  static constexpr sort::Key by_address{.describe = describe_call_site<true>};
  static constexpr sort::Key by_line{.describe = describe_call_site<false>};
  if (label == GraphOptions::Label::Function) return function_key();
  return label == GraphOptions::Label::Address ? by_address : by_line;
}

std::vector<uint32_t> all_below(size_t count) {
  std::vector<uint32_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

}  // namespace

Classifier::Classifier(const profile::Profile& profile, const Plan& plan, const Workers& workers)
    : profile_(profile), plan_(plan), frames_(profile, plan.needs_inlined_frames(), workers) {
  if (plan.find_key("parent") || !plan.options.parent_pattern.empty()) find_parents();
  if (!plan.options.filter.keeps_all() || plan.options.hide_unresolved) choose_samples(workers);
  if (plan.options.focus != Focus::None || !plan.options.symbol_part.empty() || plan.options.hide_unresolved)
    choose_rows(workers);
  const bool sym_gives_labels =
      plan.graphs && plan.options.graph.label == GraphOptions::Label::Function && plan.find_key("sym");
  for (const sort::Key* key : plan.keys) {
    const bool is_label = sym_gives_labels && key->name == "sym";
    columns_.emplace_back(*key, profile, frames_, is_label ? frames_in_use(true) : subjects_of(key->part),
                          plan.options.naming, workers);
  }
  if (plan.graphs && !sym_gives_labels)
    own_labels_.emplace(label_key(plan.options.graph.label), profile, frames_, frames_in_use(true),
                        plan.options.naming, workers);
}

sort::ValueId Classifier::value_id(size_t key, const Origin& origin) const {
  const sort::Column& values = columns_[key];
  switch (values.key().part) {
    case Part::Context: return values.of(origin.context.index());
    case Part::Detail: return values.of(origin.detail.index());
    case Part::Parent:
      return values.of(origin.parent ? origin.parent.index() : static_cast<uint32_t>(frames_.size()));
    case Part::Code: break;
  }
  return values.of(origin.frame.index());
}

Origin Classifier::origin_of(const profile::Entry& entry) const {
  return {entry.context, entry.detail,
          entry.stack && !parents_.empty() ? parents_[entry.stack.index()] : FrameId(),
          FrameTable::whole(entry.location)};
}

void Classifier::keep_only_binary(std::string_view name) {
  kept_.resize(frames_.size(), 1);
  for (size_t index = 0; index < kept_.size(); ++index)
    if (binary_name(profile_[frames_[FrameId(index)].location]) != name) kept_[index] = 0;
}

std::vector<uint32_t> Classifier::frames_in_use(bool with_stacks) const {
  std::vector<bool> is_used(frames_.size());
  for (const profile::Entry& entry : profile_.entries)
    is_used[FrameTable::whole(entry.location).index()] = true;
  for (size_t index = 0; with_stacks && index < profile_.locations.size(); ++index)
    if (const profile::LocationId location(index); frames_.is_in_a_stack(location))
      for (const FrameId frame : frames_.in_stack(location)) is_used[frame.index()] = true;
  std::vector<uint32_t> used = all_below(frames_.size());
  std::erase_if(used, [&](uint32_t frame) { return !is_used[frame]; });
  return used;
}

std::vector<uint32_t> Classifier::subjects_of(Part part) const {
  if (part == Part::Context) return all_below(profile_.contexts.size());
  if (part == Part::Detail) return all_below(profile_.details.size());
  if (part == Part::Code) return frames_in_use(plan_.children);
  std::vector<uint32_t> subjects = frames_in_use(true);
  subjects.push_back(static_cast<uint32_t>(frames_.size()));
  return subjects;
}

void Classifier::find_parents() {
  // By default, system calls and page faults, as kernels old and new name them.
  const Pattern pattern(plan_.options.parent_pattern.empty() ? "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault"
                                                             : plan_.options.parent_pattern);
  profile::Speller speller({.demangle = plan_.options.naming.demangle});
  HashMap<std::string_view, bool> matches;
  std::vector<FrameId> by_location(profile_.locations.size());
  for (size_t index = 0; index < by_location.size(); ++index) {
    for (const FrameId frame : frames_.in_stack(profile::LocationId(index))) {
      const std::string_view name = raw_name_of(frames_[frame], profile_);
      const auto [match, is_new] = matches.try_emplace(name);
      if (is_new) match->second = !name.empty() && pattern.matches(speller.spell(name));
      if (match->second) by_location[index] = frame;
    }
  }
  for (const profile::StackNode& node : profile_.stacks) {
    const FrameId own = by_location[node.location.index()];
    parents_.push_back(own || !node.caller ? own : parents_[node.caller.index()]);
  }
}

void Classifier::choose_samples(const Workers& workers) {
  std::vector matchers(workers.count(), profile::CodeMatcher(plan_.options.filter));
  kept_samples_.resize(profile_.locations.size());
  workers.for_each_spread(kept_samples_.size(), [&](size_t index, unsigned worker) {
    const profile::Place& place = profile_.places[index];
    const bool is_hidden = plan_.options.hide_unresolved && !has_name(place);
    kept_samples_[index] = !is_hidden && matchers[worker].keeps(profile_.locations[index], place) ? 1 : 0;
  });
}

void Classifier::choose_rows(const Workers& workers) {
  const Options& options = plan_.options;
  const profile::CodeFilter focus({.symbols = options.focus_name});
  std::vector matchers(workers.count(), profile::CodeMatcher(focus));
  std::vector spellers(workers.count(), profile::Speller({.demangle = options.naming.demangle}));
  kept_.resize(frames_.size());
  workers.for_each_spread(frames_.size(), [&](size_t index, unsigned worker) {
    const profile::Frame& frame = frames_[FrameId(index)];
    const profile::Location& location = profile_[frame.location];
    const profile::Place& place = profile_.place(frame.location);
    const std::string_view name = raw_name_of(frame, profile_);
    if (options.hide_unresolved && !has_name(place)) return;
    if (!options.symbol_part.empty() &&
        spellers[worker].spell(name).find(options.symbol_part) == std::string_view::npos)
      return;
    kept_[index] = (frame.is_inlined ? matchers[worker].keeps_inlined(location, name)
                                     : matchers[worker].keeps(location, place))
                       ? 1
                       : 0;
  });
}

bool Classifier::keeps_sample(const Origin& origin) const {
  if (plan_.options.exclude_other && !plan_.options.parent_pattern.empty() && !origin.parent) return false;
  return kept_samples_.empty() || kept_samples_[frames_[origin.frame].location.index()] != 0;
}

}  // namespace perfsift::report
