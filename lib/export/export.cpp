#include "export/export.h"

#include "base/error.h"
#include "base/text.h"
#include "export/firefox.h"
#include "export/flame_graph.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "perfdata/open.h"

namespace perfsift::exports {
namespace {

using report::GraphOptions;

void refuse_table_options(const report::Options& options) {
  const std::pair<bool, std::string_view> table_options[] = {
      {!options.sort.empty(), "--sort"},
      {!options.fields.empty(), "--fields"},
      {options.hierarchy, "--hierarchy"},
      {options.percent_limit.has_value(), "--percent-limit"},
      {options.branches.value_or(false), "--branch-stack"},
      {options.focus == report::Focus::Callers, "--callers"},
      {options.focus == report::Focus::Callees, "--callees"},
      {options.graph.order == GraphOptions::Order::CalleeFirst, "-g callee"},
      {options.graph.label == GraphOptions::Label::Address, "-g address"},
      {options.graph.label == GraphOptions::Label::SourceLine, "-g srcline"}};
  for (const auto& [is_given, name] : table_options)
    if (is_given) fail("{} does not apply to this --format, which holds whole stacks", name);
}

std::string title_of(const profile::Profile& profile) {
  const std::string first(base_name(perfdata::display_name(profile.sources[0].session->path())));
  return profile.sources.size() == 1 ? first
                                     : fmt::format("{} and {} more", first, profile.sources.size() - 1);
}

}  // namespace

void prepare_load(Format format, const report::Options& options, profile::LoadOptions& load) {
  refuse_table_options(options);
  load.dimensions = {.symbols = true,
                     .threads = grain_of(format) == Grain::Address,
                     .timeline = format == Format::Firefox,
                     .stacks = options.graph.mode != GraphOptions::Mode::None};
  load.preloads_debug_info = options.inline_frames;

  load.cost_is_weight = options.memory;
}

Grain grain_of(Format format) {
  if (format == Format::Folded) return Grain::Name;
  return format == Format::FlameGraph ? Grain::Function : Grain::Address;
}

void write(Format format, const Stacks& stacks, const report::Options& options, Output& output) {
  switch (format) {
    case Format::Folded:
      write_folded(stacks, options.graph.value == GraphOptions::Value::Count, output);
      break;
    case Format::FlameGraph: write_flame_page(title_of(stacks.profile()), stacks, output); break;
    case Format::Pprof: write_pprof(stacks, output); break;
    case Format::Firefox: write_firefox(title_of(stacks.profile()), stacks, output); break;
  }
}

}  // namespace perfsift::exports
