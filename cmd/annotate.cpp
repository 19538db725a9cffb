#include "annotate/source_index.h"
#include "annotate/type_json.h"
#include "annotate/type_view.h"
#include "annotate/write.h"
#include "annotate_options.h"
#include "base/file.h"
#include "noted_options.h"
#include "pager/browse.h"
#include "render/stdio.h"

namespace perfsift::cmd {
namespace {

using profile::Symbolize;

// Each choice takes some aspects away, so each is checked by itself and named in its refusal.
std::vector<OutputForm> forms_of(const AnnotateArguments& arguments) {
  using enum Aspect;
  const auto without = [](std::string name, std::initializer_list<Aspect> lacking) {
    OutputForm form{std::move(name),
                    {Recording, Samples, Selection, Names, Stacks, Rows, Instructions, Listing, Costs, Text,
                     Colour, Pager}};
    for (const Aspect aspect : lacking) std::erase(form.aspects, aspect);
    return form;
  };
  std::vector<OutputForm> forms;
  if (!arguments.binary_path.empty())
    forms.push_back(
        without("--binary, which reads no recording", {Recording, Samples, Selection, Stacks, Costs}));
  if (arguments.type_name)
    forms.push_back(without(arguments.advises ? "--advise" : "--data-type", {Stacks, Instructions, Listing}));
  if (arguments.type_statistics && !arguments.type_name)
    forms.push_back(without("--type-stat alone", {Names, Stacks, Rows, Instructions, Listing, Text}));
  if (arguments.source_only) forms.push_back(without("--source-only", {Instructions}));
  if (arguments.options.stable) forms.push_back(without("--stable", {Stacks, Listing, Costs}));
  if (arguments.as_json) forms.push_back(without("--format json", {Text, Colour, Pager}));
  return forms;
}

class AnnotateCommand final : public Command {
 public:
  Manual manual() override { return noting_options(describe_annotate(arguments_), "--symbol", typed_); }

  int run() override {
    if (arguments_.advises && !arguments_.type_name) arguments_.type_name = "";
    const Destination& destination = arguments_.destination;
    destination.note_options(input_.given);
    for (const OutputForm& form : forms_of(arguments_)) input_.given.refuse_what_is_not_in(form);
    refuse_idle_filters();
    const std::unique_ptr<Output> output = destination.open(
        arguments_.binary_path.empty() ? input_.paths() : std::vector{arguments_.binary_path});
    pages_ = destination.wants_pager(*output);
    request_.stable = options_.stable;
    request_.binaries = profile::CodeFilter(input_.plan.filter);
    options_.naming = input_.plan.naming;
    options_.naming.shorten = destination.shortens_names(*output, !arguments_.as_json && !options_.stable);
    arguments_.type_name || arguments_.type_statistics ? write_types(*output) : write_code(*output);
    input_.finish(*output, warnings());
    return 0;
  }

 private:
  // Without a limit, --stable lists functions whatever their samples.
  void refuse_idle_filters() const {
    if (!options_.stable || request_.percent_limit > 0) return;
    for (const std::string& filter : input_.plan.filters())
      if (filter != "--dsos" && filter != "--symbols")
        fail("{} does not apply to --stable without --percent-limit", filter);
  }

  bool asks_for_chains() const {
    return arguments_.children.value_or(false) || !arguments_.costs.caller.empty();
  }

  void write_code(Output& output) {
    if (arguments_.source_only) {
      sources_ = select_sources();
      write_listings<annotate::SourceListing>(sources_, pager::browse_sources, output);
    } else {
      selection_ = arguments_.binary_path.empty() ? select_from_recording() : select_from_binary();
      write_listings<annotate::Subject>(selection_.subjects, pager::browse_annotations, output);
    }
  }

  template <class Item>
  void write_listings(std::span<const Item> items, const auto& browse, Output& output) {
    arguments_.sources.symfs = input_.search.symfs;
    workspace_.emplace(costs_.columns(), arguments_.sources, options_.naming);
    input_.progress.clear();
    const bool in_colour = arguments_.destination.in_colour(output);
    if (arguments_.as_json) {
      annotate::write_json(*workspace_, items, options_, input_.workers(), output);
    } else if (!pages_ ||
               !browse(profile_, items,
                       {options_, arguments_.costs.caller, arguments_.sources, input_.workers(), typed_},
                       {in_colour, warnings()})) {
      annotate::write_text(
          *workspace_, items, options_, input_.workers(),
          [&](std::string& text, const Row& row) { render::append_row(text, row, in_colour); }, output);
    }
  }

  std::vector<annotate::SourceListing> select_sources() {
    if (!options_.source) fail("--no-source does not apply to --source-only");
    options_.children = arguments_.children.value_or(true);
    arguments_.costs.children = arguments_.children.value_or(false);
    sort::Needs needs{
        .symbols = true, .stacks = options_.children || asks_for_chains(), .inlined_frames = true};
    needs.debug_info = request_.symbol.empty();  // with one symbol, other code may lack lines
    needs.data_types = options_.notes;
    load(needs);
    index_costs();
    return annotate::SourceIndex(costs_, input_.workers()).select(request_, arguments_.costs.children);
  }

  annotate::Selection select_from_binary() {
    lone_binary_.emplace(symbols::SearchOptions(), symbols::RecordedHost());
    return annotate::select((*lone_binary_)[lone_binary_->intern({.path = arguments_.binary_path})],
                            request_);
  }

  annotate::Selection select_from_recording() {
    bool& children = arguments_.costs.children;
    children = arguments_.children.value_or(false);
    // Call chains are slow to read and seldom needed, so a file is read again if they turn out to be.
    const bool may_need_chains = !request_.symbol.empty() && !arguments_.children && !options_.stable;
    load(asks_for_chains() || pages_ ||
         (may_need_chains && !std::ranges::all_of(input_.paths(), is_regular_file)));
    if (may_need_chains && profile_.has_call_chains() && !annotate::has_cost(costs_, request_)) {
      children = true;
      profile_.has_stacks ? index_costs() : load(true);
    }
    options_.children = children;
    return annotate::select(costs_, request_);
  }

  void load(bool with_stacks) {
    // The kernel's names are slow to read, so without -k a symbol is sought there last.
    const bool defers_kernel = !request_.symbol.empty() && input_.search.vmlinux.empty();
    // A list of all functions leaves out those without code, whatever they are called.
    const bool lists_all = request_.symbol.empty() && request_.percent_limit == 0 && !with_stacks;
    load({.symbols = true, .stacks = with_stacks, .inlined_frames = !arguments_.costs.caller.empty()},
         defers_kernel ? Symbolize::OutsideKernel
         : lists_all   ? Symbolize::KernelIfItHasCode
                       : Symbolize::All);
    index_costs();
    if (!defers_kernel || annotate::has_cost(costs_, request_)) return;
    profile::find_kernel_places(profile_, input_.workers());
    index_costs();
  }

  void load(const sort::Needs& needs, Symbolize symbolize = Symbolize::All) {
    query::Plan plan = input_.plan;
    plan.filter.dsos.clear();  // --dsos chooses listings, whose callees may be in any binary
    plan.needs = needs;
    plan.frames = false;
    plan.symbolize = symbolize;
    query::Inputs inputs(input_.open_all());
    if (arguments_.advises) advice::prepare(plan, inputs);
    profile_ = query::load(inputs, std::move(plan), input_.workers());
  }

  void index_costs() { costs_ = annotate::CostIndex(profile_, arguments_.costs); }

  void write_types(Output& output) {
    load({.data_types = true});
    if (!request_.symbol.empty()) {
      index_costs();
      selection_ = annotate::select(costs_, {request_.symbol, request_.binaries});
    }
    const datatype::TypeCosts costs(profile_,
                                    [&](profile::LocationId location) { return is_chosen(location); });
    const std::vector<const datatype::CostedType*> types = chosen_types(costs);
    const std::vector<advice::Advice> advice = advice_on(costs, types);
    input_.progress.clear();
    if (arguments_.as_json) {
      output.write(annotate::types_as_json(costs, types, advice, arguments_.type_statistics));
      return;
    }
    std::vector<Row> rows;
    annotate::TypeView(costs, options_)
        .render(types, advice, arguments_.type_statistics, [&](const Row& row) { rows.push_back(row); });
    const bool in_colour = arguments_.destination.in_colour(output);
    if (!pages_ || !pager::browse_rows("Data types", rows, {in_colour, warnings()}))
      std::ranges::for_each(rows, render::StdioPrinter(output, in_colour));
  }

  std::vector<advice::Advice> advice_on(const datatype::TypeCosts& costs,
                                        std::span<const datatype::CostedType* const> types) {
    if (!arguments_.advises) return {};
    return advice::advise(
        costs, types, [&](profile::LocationId location) { return is_chosen(location); }, options_.naming,
        input_.workers());
  }

  bool is_chosen(profile::LocationId location) const {
    if (request_.symbol.empty()) return request_.binaries.keeps_binary(profile_[location]);
    const std::optional<ElfAddress> address = profile_.place(location).address;
    return address && std::ranges::any_of(selection_.subjects, [&](const annotate::Subject& subject) {
             return subject.binary == profile_[location].binary && subject.extent.holds(*address);
           });
  }

  std::vector<const datatype::CostedType*> chosen_types(const datatype::TypeCosts& costs) {
    if (!arguments_.type_name) return {};
    if (!arguments_.type_name->empty()) return named_types(costs);
    std::vector<const datatype::CostedType*> types;
    for (const datatype::CostedType& type : costs.types())
      if (costs.percent(type) >= request_.percent_limit) types.push_back(&type);
    return types;
  }

  std::vector<const datatype::CostedType*> named_types(const datatype::TypeCosts& costs) {
    try {
      return costs.find(*arguments_.type_name);
    } catch (const Error&) {
      // The type may have samples in code that is not at hand, and these say what to supply.
      input_.progress.clear();
      for (const std::string& warning : warnings()) say(warning);
      throw;
    }
  }

  // Leaves out the warnings about code that is not listed.
  std::vector<std::string> warnings() {
    for (profile::Profile::Source& source : profile_.sources)
      source.coverage.excuse([&](const profile::CodeGap& code) {
        if (request_.symbol.empty()) return !request_.binaries.keeps_binary({.binary = code.binary});
        return code.gap == profile::Gap::NoSymbol ||
               std::ranges::count(selection_.subjects, code.binary, &annotate::Subject::binary) == 0;
      });
    std::vector<std::string> lines = selection_.warnings;
    std::ranges::move(profile_.gaps(), std::back_inserter(lines));
    return lines;
  }

  AnnotateArguments arguments_;
  pager::CommandLine typed_;
  Input& input_ = arguments_.input;
  annotate::Request& request_ = arguments_.request;
  annotate::Options& options_ = arguments_.options;
  bool pages_ = false;

  std::optional<symbols::BinarySet> lone_binary_;
  profile::Profile profile_;
  annotate::CostIndex costs_;
  annotate::Selection selection_;
  std::vector<annotate::SourceListing> sources_;
  std::optional<annotate::Workspace> workspace_;
};

}  // namespace

std::unique_ptr<Command> make_annotate() { return std::make_unique<AnnotateCommand>(); }

}  // namespace perfsift::cmd
