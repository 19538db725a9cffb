#include "report/classifier.h"

#include <fmt/format.h>

#include "profile/code_filter.h"
#include "sort/key_tables.h"

namespace perfsift::report {
namespace {

// "hot spin.c:12", with the offset where addresses are told apart or there is no line.
template <bool with_offset>
sort::Value describe_call_site(const sort::Subject& s) {
  sort::Value value = sort::describe_function(s);
  const dwarf::SourceLine line = s.line();
  if (s.place.symbol != nullptr && (with_offset || line.file.empty()))
    value.text += fmt::format("+{:#x}", s.place.symbol_offset);
  if (!line.file.empty()) value.text += " " + s.speller.source_label(s.location(), s.place, line);
  return value;
}

const sort::Key& label_key(GraphOptions::Label label) {
  static constexpr sort::Key by_function{
      .kind = sort::Kind::Function, .describe = sort::describe_function, .identify = sort::identify_function};
  static constexpr sort::Key by_address{
      .kind = sort::Kind::Function, .describe = describe_call_site<true>, .needs = {.debug_info = true}};
  static constexpr sort::Key by_line{
      .kind = sort::Kind::Function, .describe = describe_call_site<false>, .needs = {.debug_info = true}};
  if (label == GraphOptions::Label::Function) return by_function;
  return label == GraphOptions::Label::Address ? by_address : by_line;
}

}  // namespace

Classifier::Classifier(const profile::Profile& profile, const Schema& schema, const Workers& workers)
    : profile_(profile), schema_(schema) {
  const Options& options = schema.options;
  if (options.focus != Focus::None || !options.symbol_part.empty() || schema.plan.hides_unresolved)
    choose_rows(workers);
  if (!options.row_binary.empty()) keep_only_binary(options.row_binary);
  if (schema.graphs && options.graph.label == GraphOptions::Label::Function)
    label_key_ = schema.find_key("sym").value_or(no_key);
  for (size_t key = 0; key < schema.keys.size(); ++key)
    columns_.emplace_back(*schema.keys[key], profile, schema.children || key == label_key_,
                          schema.plan.naming, workers);
  if (schema.graphs && label_key_ == no_key)
    own_labels_.emplace(label_key(options.graph.label), profile, true, schema.plan.naming, workers);
}

void Classifier::keep_only_binary(std::string_view name) {
  has_row_.resize(profile_.frames.size(), 1);
  for (size_t index = 0; index < has_row_.size(); ++index)
    if (binary_name(profile_[profile_.frames[FrameId(index)].location]) != name) has_row_[index] = 0;
}

void Classifier::choose_rows(const Workers& workers) {
  const Options& options = schema_.options;
  profile::CodeFilter focus({.symbols = options.focus_name});
  if (!focus.keeps_all()) focus.prefer_whole_matches_among(functions_in_stacks(profile_));
  PerWorker<profile::CodeMatcher> matchers(workers);
  PerWorker<profile::Speller> spellers(workers);
  const profile::Naming naming{.demangle = schema_.plan.naming.demangle};
  has_row_.resize(profile_.frames.size());
  workers.for_each_spread(has_row_.size(), [&](size_t index, unsigned worker) {
    const profile::Frame& frame = profile_.frames[FrameId(index)];
    const profile::Location& location = profile_[frame.location];
    const profile::Place& place = profile_.place(frame.location);
    const std::string_view name = frame.raw_name(place);
    if (schema_.plan.hides_unresolved && !has_name(place)) return;
    if (!options.symbol_part.empty() &&
        spellers.get(worker, naming).spell(name).find(options.symbol_part) == std::string_view::npos)
      return;
    profile::CodeMatcher& matcher = matchers.get(worker, focus);
    has_row_[index] =
        (frame.is_inlined ? matcher.keeps_inlined(location, frame.source) : matcher.keeps(location, place))
            ? 1
            : 0;
  });
}

}  // namespace perfsift::report
