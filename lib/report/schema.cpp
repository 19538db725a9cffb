#include "report/schema.h"

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "profile/ordered_stage.h"
#include "report/empty_steps.h"
#include "sort/perf_names.h"

namespace perfsift::report {
namespace {

using perfdata::Event;

void add_once(std::vector<Field>& fields, Field field) {
  if (std::ranges::find(fields, field) == fields.end()) fields.push_back(field);
}

bool is_known(std::string_view name, const sort::Keys& keys) {
  return keys.find(name) != nullptr || std::ranges::count(all_figures(), name, &FigureInfo::name) > 0;
}

void refuse_if_perfs_alone(std::string_view name, const sort::Keys& keys) {
  if (sort::is_name_of_perf(name) && !is_known(name, keys)) throw OnlyPerfHas("sort key", name);
}

std::string_view without_plus(std::string_view list) { return list.substr(list.starts_with('+') ? 1 : 0); }

class SchemaMaker {
 public:
  SchemaMaker(Options options, query::Plan plan, query::Inputs& inputs)
      : schema_{std::move(options), std::move(plan)}, inputs_(inputs) {}

  Schema make() {
    const Options& options = schema_.options;
    inputs_.add_stage_event(plan_);
    std::vector<Field> sorted;
    if (has_default_keys()) add_defaults(sorted);
    add_fields(sorted, without_plus(options.sort));
    if (!plan_.parent_pattern.empty() && !plan_.excludes_other) add_fields(sorted, "parent");
    std::vector<Field> chosen;
    add_fields(chosen, without_plus(options.fields), sort::Precedence::Figures);

    settle_modes();
    arrange(chosen, sorted, has_usual_figures() ? usual_figures() : std::vector<Field>());
    if (!schema_.children) {
      std::erase(schema_.columns, Field(CostColumn::Children));
      std::erase(schema_.order, Field(CostColumn::Children));
    }
    if (options.hierarchy && schema_.keys.empty()) fail("--hierarchy needs a sort key");
    for (const profile::Metric& metric : profile::metrics())
      if (schema_.shows(&metric)) plan_.add_metric(metric);
    plan_.needs.stacks = plan_.needs.stacks || schema_.children || schema_.graphs;
    // Inlined frames are slow to find, and matter only where a frame's function or line does.
    const auto names_frames = [](const sort::Key* key) {
      return key->needs.symbols && key->part == sort::Part::Code;
    };
    if (schema_.graphs || options.focus != Focus::None ||
        (schema_.children && std::ranges::any_of(schema_.keys, names_frames)))
      plan_.needs |= {.symbols = true, .inlined_frames = true};
    const auto reads_addresses = [](const sort::Key* key) {
      return key->part == sort::Part::Code && key->kind != sort::Kind::Binary;
    };
    if (std::ranges::none_of(schema_.keys, reads_addresses))
      plan_.locations = profile::LocationDetail::Binary;
    if (schema_.shows_empty_steps())
      plan_.passes.emplace_back([quantum = plan_.time_quantum](profile::Profile& profile, const Workers&) {
        add_empty_steps(profile, quantum);
      });
    return std::move(schema_);
  }

 private:
  bool any_event(bool (Event::*has)() const) const { return std::ranges::any_of(inputs_.events, has); }
  bool is_branch_view() const {
    return schema_.options.branches.value_or(any_event(&Event::has_branches) &&
                                             schema_.options.focus == Focus::None &&
                                             schema_.options.children != true && !schema_.options.memory &&
                                             plan_.cost == nullptr && !plan_.filter.filters_stacks());
  }

  bool has_usual_figures() const {
    return schema_.options.fields.empty() || schema_.options.fields.starts_with('+');
  }
  bool has_default_keys() const {
    return schema_.options.sort.starts_with('+') || (schema_.options.sort.empty() && has_usual_figures());
  }
  bool has_stage_keys() const {
    return plan_.stage() != nullptr && !plan_.stage()->default_keys.empty() && has_default_keys();
  }

  std::string_view default_keys() const {
    if (schema_.options.focus != Focus::None) return "dso,sym";
    if (has_stage_keys())
      return any_event(&Event::has_call_chains) ? plan_.stage()->default_keys
                                                : plan_.stage()->default_keys_without_stacks;
    if (is_branch_view()) return "comm,dso_from,symbol_from,symbol_to,cycles";
    if (schema_.options.memory) return "weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked";
    const auto has_fields = [](const Event& event) {
      return event.is_dummy() ||
             (event.type == perfdata::EventType::Tracepoint && event.has(perfdata::field::raw));
    };
    return std::ranges::all_of(inputs_.events, has_fields) ? "trace" : "comm,dso,sym";
  }

  void add_defaults(std::vector<Field>& fields) {
    for (const std::string_view name : split(default_keys(), ','))
      if (inputs_.keys.find(name)->attribute.requirement.is_met_by(inputs_.events) || is_branch_view())
        add_once(fields, field_named(name));
  }

  void add_fields(std::vector<Field>& fields, std::string_view list,
                  sort::Precedence precedence = sort::Precedence::Keys) {
    for (const std::string_view typed : split(list, ',')) {
      const std::string_view name =
          is_known(typed, inputs_.keys) ? typed : sort::name_in_perf(typed, precedence);
      refuse_if_perfs_alone(name, inputs_.keys);
      add_once(fields, field_named(name));
    }
  }

  Field field_named(std::string_view name) {
    std::vector<std::string_view> figure_names;
    for (const FigureInfo& info : all_figures()) {
      // A tracepoint's field keeps its name where the recording cannot give the metric.
      const auto* metric = std::get_if<const profile::Metric*>(&info.figure);
      if (info.name == name && (metric == nullptr || (*metric)->requirement.is_met_by(inputs_.events) ||
                                inputs_.keys.find(name) == nullptr))
        return info.figure;
      figure_names.push_back(info.name);
    }
    const sort::Key& key = inputs_.keys.get(name, inputs_.events, inputs_.name(), figure_names);
    if (const auto known = schema_.find_key(key.name)) return *known;
    schema_.keys.push_back(&key);
    plan_.add_key(key);
    return schema_.keys.size() - 1;
  }

  void settle_modes() {
    const Options& options = schema_.options;

    if (options.memory && plan_.stage() != nullptr)
      fail("--mem-mode does not go with --{}", plan_.cost->name);
    const auto describes_accesses = [](const Event& event) {
      return event.has(perfdata::field::addr | perfdata::field::data_src | perfdata::field::weight |
                       perfdata::field::weight_struct);
    };
    if (options.memory && std::ranges::none_of(inputs_.events, describes_accesses))
      fail("{}: --mem-mode needs a recording made with perf mem record, or with -d", inputs_.name());
    if (options.focus_depth && options.focus == Focus::None) fail("--depth is for --callers and --callees");
    if (options.focus != Focus::None && options.children == false)
      fail("--no-children does not apply to --callers and --callees");
    if (options.branches == true && !any_event(&Event::has_branches))
      fail("{}: -b needs a recording made with perf record -b", inputs_.name());
    if (options.focus != Focus::None) inputs_.require_call_chains();
    if (options.branches == true && !schema_.counts_branches())
      plan_.add_attribute(inputs_.keys.find("mispredict")->attribute);
    if (schema_.counts_branches() && options.focus != Focus::None)
      fail("--callers and --callees do not go with branches");
    if (schema_.counts_branches() && plan_.cost != nullptr && !options.memory)
      fail("--metric does not go with branches, which count 1 each");

    const bool has_chains = any_event(&Event::has_call_chains) && !schema_.counts_branches();
    // A caller touches no data of the sample's, so such keys make no sense for it.
    const bool is_about_sample = std::ranges::any_of(schema_.keys, &sort::Key::is_about_sampled_instruction);
    schema_.children =
        has_chains && (options.focus != Focus::None ||
                       options.children.value_or(!options.memory && !is_about_sample && !has_stage_keys()));
    schema_.graphs = has_chains && options.graph.mode != GraphOptions::Mode::None;
    const bool callers_first =
        options.focus == Focus::Callees || (options.focus == Focus::None && schema_.children);
    schema_.graph_order = callers_first ? GraphOptions::Order::CallerFirst : GraphOptions::Order::CalleeFirst;
    if (options.focus != Focus::None &&
        options.graph.order.value_or(schema_.graph_order) != schema_.graph_order)
      fail("--callers and --callees start at their function, so the graph cannot have that order");
    schema_.graph_order = options.graph.order.value_or(schema_.graph_order);
    schema_.graph_threshold = options.graph.threshold.value_or(options.percent_limit.value_or(0.5));
    plan_.needs.symbols = plan_.needs.symbols || !options.symbol_part.empty();
  }

  std::vector<Field> usual_figures() const {
    std::vector<Field> figures = {CostColumn::Children, CostColumn::Self};
    if (schema_.options.show_cpu_modes)
      figures.insert(figures.end(),
                     {profile::find_metric("overhead_sys"), profile::find_metric("overhead_us")});
    if (schema_.options.show_samples) figures.emplace_back(CostColumn::Samples);
    if (schema_.options.show_period || plan_.stage() != nullptr) figures.emplace_back(CostColumn::Period);
    return figures;
  }

  // As in perf, rows go by cost first unless the sort keys say where cost ranks or -F gives all columns.
  void arrange(const std::vector<Field>& chosen, const std::vector<Field>& sorted,
               const std::vector<Field>& usual) {
    const auto ranks = [&](Figure figure) {
      return std::ranges::find(sorted, Field(figure)) != sorted.end();
    };
    if (!usual.empty() && !ranks(CostColumn::Self) && !ranks(CostColumn::Children))
      schema_.order = {CostColumn::Children, CostColumn::Self};
    for (const auto* fields : {&sorted, &chosen})
      for (const Field& field : *fields) add_once(schema_.order, field);
    for (const auto* fields : {&usual, &chosen, &sorted})
      for (const Field& field : *fields) add_once(schema_.columns, field);
    if (usual.empty() && !schema_.shows(CostColumn::Children) && !schema_.graphs) schema_.children = false;
  }

  Schema schema_;
  query::Plan& plan_ = schema_.plan;
  query::Inputs& inputs_;
};

}  // namespace

std::vector<FigureInfo> all_figures() {
  std::vector<FigureInfo> figures;
  for (const CostColumn column :
       {CostColumn::Children, CostColumn::Self, CostColumn::Samples, CostColumn::Period})
    figures.push_back(info_of(column));
  for (const profile::Metric& metric : profile::metrics()) figures.push_back(info_of(&metric));
  return figures;
}

FigureInfo info_of(Figure figure) {
  static constexpr FigureInfo costs[] = {
      {CostColumn::Children, "overhead_children", "Children",
       "The share of the cost in the row and in all that it calls.", true},
      {CostColumn::Self, "overhead", "Overhead", "The share of the cost in the row itself.", true},
      {CostColumn::Samples, "sample", "Samples", "The number of samples."},
      {CostColumn::Period, "period", "Period", "The sum of their periods."}};
  if (const CostColumn* column = std::get_if<CostColumn>(&figure)) return costs[static_cast<size_t>(*column)];
  const profile::Metric& metric = *std::get<const profile::Metric*>(figure);
  return {figure, metric.name, metric.heading, metric.help, metric.is_part_of_cost()};
}

bool Schema::shows(Figure figure) const { return std::ranges::find(columns, Field(figure)) != columns.end(); }

// What lies between two ranges of --time is not empty, but left out.
bool Schema::shows_empty_steps() const {
  const std::string& times = plan.filter.times;
  const bool has_one_range = split(times, times.find('%') != std::string::npos ? ',' : ' ').size() <= 1;
  return keys.size() == 1 && keys[0]->kind == sort::Kind::Time && has_one_range;
}

double Schema::least_graph_period(profile::Cost row, profile::Cost total) const {
  if (options.graph.mode == GraphOptions::Mode::Fractal) return 0;
  return static_cast<double>((options.focus != Focus::None ? row : total).period) * graph_threshold / 100;
}

std::vector<std::string> Schema::filters() const {
  std::vector<std::string> names = plan.filters();
  if (!options.symbol_part.empty()) names.emplace_back("--symbol-filter");
  if (!options.row_binary.empty()) names.emplace_back("--binary-filter");
  if (options.focus != Focus::None)
    names.emplace_back(options.focus == Focus::Callers ? "--callers" : "--callees");
  return names;
}

bool Schema::lists_stacks() const {
  return options.keeps_stacks && children && !keys.empty() && options.percent_limit.value_or(0) == 0;
}

std::optional<size_t> Schema::find_key(std::string_view name) const {
  const auto found = std::ranges::find(keys, name, &sort::Key::name);
  return found != keys.end() ? std::optional(static_cast<size_t>(found - keys.begin())) : std::nullopt;
}

void refuse_keys_of_perf(const Options& options) {
  const sort::Keys keys;
  for (const std::string* list : {&options.sort, &options.fields})
    for (const std::string_view name : split(without_plus(*list), ',')) refuse_if_perfs_alone(name, keys);
}

Schema make_schema(Options options, query::Plan plan, query::Inputs& inputs) {
  return SchemaMaker(std::move(options), std::move(plan), inputs).make();
}

}  // namespace perfsift::report
