#include "report/plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace perfsift::report {
namespace {

using perfdata::Event;

constexpr FigureName figure_table[] = {
    {"overhead_children", "Children", "The share of the cost in the row and in all that it calls."},
    {"overhead", "Overhead", "The share of the cost in the row itself."},
    {"overhead_sys", "sys", "Of that, the part in the kernel."},
    {"overhead_us", "usr", "The part in user space."},
    {"overhead_guest_sys", "guest sys", "The part in a guest's kernel."},
    {"overhead_guest_us", "guest usr", "The part in a guest's user space."},
    {"sample", "Samples", "The number of samples."},
    {"period", "Period", "The sum of their periods."}};

constexpr std::string_view keys_only_perf_has =
    "abort addr cache cgroup_id code_page_size comm_nodigit data_page_size dcacheline dso_size dtlb in_tx "
    "ipc_lbr ipc_null latency latency_children local_p_stage_cyc local_retire_lat memory op p_stage_cyc "
    "parallelism phys_daddr retire_lat simd socket symbol_iaddr trace_fields transaction weight1 weight2 "
    "weight3";

void add_once(std::vector<Field>& fields, Field field) {
  if (std::ranges::find(fields, field) == fields.end()) fields.push_back(field);
}

class Planner {
 public:
  Planner(Options options, const sort::Keys& keys, std::span<const Event> events, std::string_view input_name)
      : plan_{std::move(options)}, keys_(keys), events_(events), input_name_(input_name) {}

  Plan make() {
    const Options& options = plan_.options;
    const bool fields_alone = !options.fields.empty() && !options.fields.starts_with('+');
    const bool adds_keys = options.sort.starts_with('+');
    std::vector<Field> sorted;
    if (adds_keys || (options.sort.empty() && !fields_alone)) add_defaults(sorted);
    add_fields(sorted, std::string_view(options.sort).substr(adds_keys ? 1 : 0));
    if (!options.parent_pattern.empty() && !options.exclude_other) add_fields(sorted, "parent");
    std::vector<Field> chosen;
    add_fields(chosen, std::string_view(options.fields).substr(options.fields.starts_with('+') ? 1 : 0));

    settle_modes();
    if (fields_alone) {
      arrange(chosen, sorted, {});
    } else {
      arrange(chosen, sorted, usual_figures());
    }
    if (!plan_.children) {
      std::erase(plan_.columns, Field(Figure::Children));
      std::erase(plan_.order, Field(Figure::Children));
    }
    if (options.hierarchy && plan_.keys.empty()) fail("--hierarchy needs a sort key");
    return std::move(plan_);
  }

 private:
  bool any_event(bool (Event::*has)() const) const { return std::ranges::any_of(events_, has); }
  bool is_branch_view() const {
    return plan_.options.branches.value_or(any_event(&Event::has_branches) &&
                                           plan_.options.focus == Focus::None &&
                                           plan_.options.children != true && !plan_.options.memory);
  }

  std::string_view default_keys() const {
    if (plan_.options.focus != Focus::None) return "dso,sym";
    if (is_branch_view()) return "comm,dso_from,symbol_from,symbol_to,cycles";
    if (plan_.options.memory) return "weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked";
    const auto has_fields = [](const Event& event) {
      return event.is_dummy() ||
             (event.type == perfdata::EventType::Tracepoint && event.has(perfdata::field::raw));
    };
    return std::ranges::all_of(events_, has_fields) ? "trace" : "comm,dso,sym";
  }

  void add_defaults(std::vector<Field>& fields) {
    for (const std::string_view name : split(default_keys(), ','))
      if (was_recorded(*keys_.find(name)) || is_branch_view()) add_once(fields, field_named(name));
  }

  bool was_recorded(const sort::Key& key) const {
    return key.sample_fields == 0 ||
           std::ranges::any_of(events_, [&](const Event& event) { return event.has(key.sample_fields); });
  }

  void add_fields(std::vector<Field>& fields, std::string_view list) {
    for (const std::string_view name : split(list, ',')) add_once(fields, field_named(name));
  }

  Field field_named(std::string_view name) {
    const auto* figure = std::ranges::find(figure_table, name, &FigureName::name);
    if (figure != std::end(figure_table)) return static_cast<Figure>(figure - std::begin(figure_table));
    const sort::Key* key = keys_.find(name);
    if (key == nullptr) {
      std::vector<std::string> names;
      for (const sort::Key& known : keys_.all()) names.emplace_back(known.name);
      for (const FigureName& known : figure_table) names.emplace_back(known.name);
      refuse_if_only_perf_has("sort key", name, keys_only_perf_has);
      const auto is_tracepoint = [](const Event& event) {
        return event.type == perfdata::EventType::Tracepoint;
      };
      if (std::ranges::any_of(events_, is_tracepoint) &&
          std::ranges::none_of(keys_.all(), &sort::Key::is_trace_field) && nearest_names(name, names).empty())
        fail("{}: unknown sort key '{}'; the formats that name its tracepoints' fields are missing",
             input_name_, name);
      fail_unknown("sort key", name, names);
    }
    if (const auto known = plan_.find_key(key->name)) return *known;
    if (!was_recorded(*key))
      fail("{}: the key '{}' needs a recording made with perf record {}", input_name_, key->name,
           key->record_option);
    plan_.keys.push_back(key);
    plan_.dimensions |= key->needs;
    return plan_.keys.size() - 1;
  }

  void settle_modes() {
    const Options& options = plan_.options;
    profile::Dimensions& dimensions = plan_.dimensions;
    if (options.branches == true && !any_event(&Event::has_branches))
      fail("{}: -b needs a recording made with perf record -b", input_name_);
    const bool needs_chains = options.focus != Focus::None || !options.parent_pattern.empty();
    if (needs_chains && !any_event(&Event::has_call_chains))
      fail("{}: it has no call chains; record with -g or --call-graph dwarf", input_name_);
    dimensions.branches = dimensions.branches || options.branches == true;

    const bool has_chains = any_event(&Event::has_call_chains) && !dimensions.branches;
    // A caller touches no data of the sample's, so such keys make no sense for it.
    const bool is_about_sample = std::ranges::any_of(
        plan_.keys, [](const sort::Key* key) { return key->is_about_sampled_instruction; });
    plan_.children = has_chains && (options.focus != Focus::None ||
                                    options.children.value_or(!options.memory && !is_about_sample));
    plan_.graphs = has_chains && options.graph.mode != GraphOptions::Mode::None;
    const bool callers_first =
        options.focus == Focus::Callees || (options.focus == Focus::None && plan_.children);
    plan_.graph_order = callers_first ? GraphOptions::Order::CallerFirst : GraphOptions::Order::CalleeFirst;
    if (options.focus == Focus::None) plan_.graph_order = options.graph.order.value_or(plan_.graph_order);
    plan_.graph_threshold = options.graph.threshold.value_or(options.percent_limit.value_or(0.5));
    dimensions |= {.symbols = plan_.graphs || needs_chains || options.hide_unresolved ||
                              !options.filter.symbols().empty() || !options.symbol_part.empty(),
                   .stacks = plan_.children || plan_.graphs || needs_chains};
  }

  std::vector<Field> usual_figures() const {
    std::vector<Field> figures = {Figure::Children, Figure::Self};
    if (plan_.options.show_cpu_modes) figures.insert(figures.end(), {Figure::Kernel, Figure::User});
    if (plan_.options.show_samples) figures.emplace_back(Figure::Samples);
    if (plan_.options.show_period) figures.emplace_back(Figure::Period);
    return figures;
  }

  // As in perf, rows go by cost first unless the sort keys say where cost ranks or -F gives all columns.
  void arrange(const std::vector<Field>& chosen, const std::vector<Field>& sorted,
               const std::vector<Field>& usual) {
    const auto ranks = [&](Figure figure) {
      return std::ranges::find(sorted, Field(figure)) != sorted.end();
    };
    if (!usual.empty() && !ranks(Figure::Self) && !ranks(Figure::Children))
      plan_.order = {Figure::Children, Figure::Self};
    for (const auto* fields : {&sorted, &chosen})
      for (const Field& field : *fields) add_once(plan_.order, field);
    for (const auto* fields : {&usual, &chosen, &sorted})
      for (const Field& field : *fields) add_once(plan_.columns, field);
    if (usual.empty() && !plan_.shows(Figure::Children) && !plan_.graphs) plan_.children = false;
  }

  Plan plan_;
  const sort::Keys& keys_;
  std::span<const Event> events_;
  std::string_view input_name_;
};

}  // namespace

std::span<const FigureName> figure_names() { return figure_table; }

bool Plan::shows(Figure figure) const { return std::ranges::find(columns, Field(figure)) != columns.end(); }

std::vector<Figure> Plan::mode_figures() const {
  std::vector<Figure> figures = {Figure::Kernel, Figure::User, Figure::GuestKernel, Figure::GuestUser};
  std::erase_if(figures, [&](Figure figure) { return !shows(figure); });
  return figures;
}

double Plan::least_graph_period(profile::Cost row, profile::Cost total) const {
  if (options.graph.mode == GraphOptions::Mode::Fractal) return 0;
  return static_cast<double>((options.focus != Focus::None ? row : total).period) * graph_threshold / 100;
}

bool Plan::needs_inlined_frames() const {
  const auto names_frames = [](const sort::Key* key) {
    return key->needs.symbols && key->part != sort::Part::Detail;
  };
  return options.inline_frames && dimensions.stacks && dimensions.symbols &&
         (graphs || !options.parent_pattern.empty() || options.focus != Focus::None ||
          std::ranges::any_of(keys, names_frames));
}

std::vector<std::string> Plan::trace_fields() const {
  std::vector<std::string> names;
  for (const sort::Key* key : keys)
    if (key->is_trace_field) names.emplace_back(key->name);
  return names;
}

std::optional<size_t> Plan::find_key(std::string_view name) const {
  const auto found = std::ranges::find(keys, name, &sort::Key::name);
  return found != keys.end() ? std::optional(static_cast<size_t>(found - keys.begin())) : std::nullopt;
}

Plan make_plan(Options options, const sort::Keys& keys, std::span<const Event> events,
               std::string_view input_name) {
  return Planner(std::move(options), keys, events, input_name).make();
}

}  // namespace perfsift::report
