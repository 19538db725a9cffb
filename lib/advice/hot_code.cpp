#include "advice/hot_code.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>

#include "advice/library_calls.h"
#include "advice/regions.h"
#include "profile/task_attributes.h"

namespace perfsift::advice {
namespace {

using datatype::FlowGraph;
using profile::LocationId;

constexpr double least_chance = 0.05;

bool is_of_struct(const datatype::Access& access) {
  return access.verdict == datatype::Verdict::Typed && access.is_record && !access.is_span;
}

}  // namespace

ThreadActivity& ThreadActivity::operator+=(const ThreadActivity& other) {
  samples += other.samples;
  first_time = std::min(first_time, other.first_time);
  last_time = std::max(last_time, other.last_time);
  return *this;
}

// By half of the shorter one, so that one that ends as the other starts does not count.
bool ThreadActivity::overlaps(const ThreadActivity& other) const {
  const uint64_t start = std::max(first_time, other.first_time);
  const uint64_t end = std::min(last_time, other.last_time);
  return start <= end &&
         2 * (end - start) >= std::min(last_time - first_time, other.last_time - other.first_time);
}

// One function's regions, whose ids count from its first until they join the others.
struct HotCode::Function {
  struct Site {
    LocationId location;
    ElfAddress address;
    uint64_t samples = 0;
    uint32_t region = 0;
  };
  struct Call {
    uint32_t region = 0;
    const symbols::Symbol* callee = nullptr;
    double chance = 1;
    size_t instruction = 0;
  };
  // An access at a fixed distance from an argument, which may point at a member of the caller's struct.
  struct Passed {
    datatype::CalleeAccess access;
    double chance = 1;
    uint64_t type_size = 0;  // as far as the function itself knows
  };

  void read(const datatype::Analyzer& analyzer) {
    if (!analyzer.has_types(*binary)) return;
    const disasm::Function code(*binary, disasm::extent_of(*symbol));
    if (code.size() == 0) return;
    const FlowGraph graph(code);
    std::vector<uint64_t> samples(code.size());
    for (const Site& site : sites)
      if (const auto index = code.index_at(site.address)) samples[*index] += site.samples;
    const Regions cut(graph, samples);
    for (Site& site : sites)
      site.region = cut.owners[graph.block_of(code.index_at(site.address).value_or(0))];
    for (const Regions::Region& region : cut.all)
      regions.push_back(
          {binary, symbol, code[graph.blocks()[region.head].first].address, region.is_loop, region.samples});
    for (uint32_t index = 1; index < cut.all.size(); ++index) {
      regions[index].neighbours.emplace_back(cut.all[index].parent);
      regions[cut.all[index].parent].neighbours.emplace_back(index);
    }
    add_steps(graph, cut, analyzer);
    add_calls(graph, cut);
  }

  void add_steps(const FlowGraph& graph, const Regions& cut, const datatype::Analyzer& analyzer) {
    std::vector<size_t> all(graph.code().size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<uint32_t> written(regions.size());
    for (const size_t index : all)
      written[cut.owners[graph.block_of(index)]] |= graph.effects(index).written();
    const auto add = [&](size_t index, datatype::Access& access) {
      const uint32_t block = graph.block_of(index);
      if (!is_of_struct(access)) return;
      const auto changes = [&](isa::Register number) {
        return number < isa::most_registers && (written[cut.owners[block]] >> number & 1) != 0;
      };
      CodeRegion& region = regions[cut.owners[block]];
      const bool moves_on =
          region.is_loop && (changes(access.how.address.base) || changes(access.how.address.index));
      const bool confirms = region.is_loop && !cut.is_certain[block] && calls_comparison(graph.code(), index);
      region.steps.push_back({std::move(access), cut.chances[block], moves_on, confirms});
    };
    std::vector<datatype::Access> accesses = analyzer.analyze(graph, all);
    note_passed(graph, cut, accesses);
    for (const size_t index : all) add(index, accesses[index]);
    const std::vector<datatype::CalleeAccess> of_library = accesses_of_library_calls(graph.code());
    if (of_library.empty()) return;
    accesses = analyzer.analyze_callees(graph, of_library);
    for (size_t index = 0; index < of_library.size(); ++index) add(of_library[index].call, accesses[index]);
  }

  void note_passed(const FlowGraph& graph, const Regions& cut, std::span<const datatype::Access> accesses) {
    constexpr size_t most_passed = 32;
    const std::vector<datatype::Origin> origins = datatype::find_origins(graph);
    for (size_t index = 0; index < origins.size() && passed.size() < most_passed; ++index) {
      const datatype::Origin& origin = origins[index];
      const double chance = cut.chances[graph.block_of(index)];
      if (origin.is_exact && std::has_single_bit(origin.added) && chance >= least_chance)
        passed.push_back(
            {{.origin = origin, .how = graph.effects(index).access}, chance, accesses[index].type_size});
    }
  }

  // Once the callees are read: what they touch of the structs around their arguments.
  void add_steps_of_callees(FunctionRef<const Function*(const symbols::Symbol*)> find,
                            const datatype::Analyzer& analyzer) {
    std::vector<datatype::CalleeAccess> questions;
    std::vector<std::pair<const Call*, const Passed*>> sources;
    for (const Call& call : calls) {
      const Function* callee = find(call.callee);
      if (callee == nullptr || regions[call.region].samples == 0) continue;
      for (const Passed& each : callee->passed) {
        questions.emplace_back(each.access).call = call.instruction;
        sources.emplace_back(&call, &each);
      }
    }
    if (questions.empty()) return;
    const disasm::Function code(*binary, disasm::extent_of(*symbol));
    std::vector<datatype::Access> accesses = analyzer.analyze_callees(FlowGraph(code), questions);
    for (size_t index = 0; index < accesses.size(); ++index) {
      const auto [call, each] = sources[index];
      CodeRegion& region = regions[call->region];
      if (is_of_struct(accesses[index]) && accesses[index].type_size > each->type_size)
        region.steps.push_back({std::move(accesses[index]), call->chance * each->chance, region.is_loop});
    }
  }

  void add_calls(const FlowGraph& graph, const Regions& cut) {
    for (size_t index = 0; index < graph.code().size(); ++index) {
      const isa::Instruction& call = graph.code()[index];
      if (call.target_kind != isa::TargetKind::Code || symbol->holds(call.target)) continue;
      const symbols::Symbol* callee = binary->symbol_at(call.target);
      const uint32_t block = graph.block_of(index);
      if (callee != nullptr && callee->start == call.target &&
          callee->kind == symbols::SymbolKind::Function && cut.chances[block] >= least_chance)
        calls.push_back({cut.owners[block], callee, cut.chances[block], index});
    }
  }

  const symbols::Binary* binary = nullptr;
  const symbols::Symbol* symbol = nullptr;
  std::vector<Site> sites;
  bool is_wanted = false;
  std::vector<CodeRegion> regions;
  std::vector<Call> calls;
  std::vector<Passed> passed;
  size_t first_region = 0;
};

struct HotCode::Functions {
  Function& at(const symbols::Binary* binary, const symbols::Symbol* symbol) {
    Function*& known = by_symbol[symbol];
    return known != nullptr ? *known : *(known = &all.emplace_back(Function{binary, symbol}));
  }
  const Function* find(const symbols::Symbol* symbol) const {
    const auto known = by_symbol.find(symbol);
    return known != by_symbol.end() ? known->second : nullptr;
  }

  std::deque<Function> all;
  std::map<const symbols::Symbol*, Function*> by_symbol;
};

HotCode::HotCode(const profile::Profile& profile, FunctionRef<bool(LocationId)> keeps,
                 const datatype::Analyzer& analyzer, const Workers& workers)
    : owners_(profile.locations.size()) {
  std::vector<uint64_t> samples(profile.locations.size());
  for (const profile::Entry& entry : profile.entries) samples[entry.location.index()] += entry.cost.samples;
  samples_ = std::reduce(samples.begin(), samples.end());
  Functions functions;
  for (size_t index = 0; index < samples.size(); ++index) {
    const profile::Place& place = profile.places[index];
    if (samples[index] != 0 && place.symbol != nullptr && can_be_annotated(profile.locations[index], place) &&
        keeps(LocationId(index)))
      functions.at(profile.locations[index].binary, place.symbol)
          .sites.push_back({LocationId(index), *place.address, samples[index]});
  }
  read(functions, analyzer, workers);
  join(functions);
  count_threads(profile);
}

void HotCode::read(Functions& functions, const datatype::Analyzer& analyzer, const Workers& workers) const {
  // A large program has thousands of functions with a sample or two.
  constexpr uint64_t least_one_in = 5000;
  constexpr int deepest_call = 2;

  std::vector<Function*> wanted;
  const auto want = [&](Function& function) {
    if (!std::exchange(function.is_wanted, true)) wanted.push_back(&function);
  };
  for (Function& function : functions.all) {
    uint64_t own = 0;
    for (const Function::Site& site : function.sites) own += site.samples;
    if (own * least_one_in >= samples_) want(function);
  }
  // A small function that a hot loop calls may have no samples at all.
  for (int depth = 0; depth <= deepest_call; ++depth) {
    const std::vector<Function*> round = std::exchange(wanted, {});
    workers.for_each(round.size(), [&](size_t index, unsigned) { round[index]->read(analyzer); });
    for (const Function* caller : round)
      for (const Function::Call& call : caller->calls)
        if (depth > 0 ? call.region == 0 && call.chance > 0.5
                      : caller->regions[call.region].samples * least_one_in >= 10 * samples_)
          want(functions.at(caller->binary, call.callee));
  }

  workers.for_each(functions.all.size(), [&](size_t index, unsigned) {
    functions.all[index].add_steps_of_callees(
        [&](const symbols::Symbol* symbol) { return functions.find(symbol); }, analyzer);
  });
}

void HotCode::join(Functions& functions) {
  for (Function& function : functions.all) {
    function.first_region = regions_.size();
    for (CodeRegion& region : function.regions) {
      for (RegionId& other : region.neighbours) other = RegionId(function.first_region + other.index());
      regions_.push_back(std::move(region));
    }
  }
  for (const Function& function : functions.all) {
    if (function.regions.empty()) continue;
    for (const Function::Site& site : function.sites)
      owners_[site.location.index()] = RegionId(function.first_region + site.region);
    for (const Function::Call& call : function.calls) {
      const Function* callee = functions.find(call.callee);
      if (callee == nullptr || callee->regions.empty()) continue;
      const size_t caller = function.first_region + call.region;
      regions_[caller].calls.push_back({RegionId(callee->first_region), call.chance});
      regions_[callee->first_region].neighbours.emplace_back(caller);
    }
  }
}

void HotCode::count_threads(const profile::Profile& profile) {
  const profile::AttributeValues* processes = profile.values_of(profile::process_attribute);
  const profile::AttributeValues* threads = profile.values_of(profile::thread_attribute);
  const profile::AttributeValues* times = profile.values_of(profile::time_attribute);
  if (processes == nullptr || threads == nullptr || times == nullptr) return;
  for (const profile::Entry& entry : profile.entries) {
    const RegionId region = region_of(entry.location);
    if (!region) continue;
    const uint64_t time = times->number_of(entry.attributes);
    regions_[region.index()]
        .threads[{processes->number_of(entry.attributes), threads->number_of(entry.attributes)}] +=
        {entry.cost.samples, time, time};
  }
}

}  // namespace perfsift::advice
