#include "datatype/analyzer.h"

#include <numeric>

#include "datatype/flow.h"

namespace perfsift::datatype {

// What all threads share of one binary.
struct Analyzer::Shared {
  explicit Shared(const symbols::Binary& own) : binary(own), references(own) {}

  const typeinfo::SourceFactory& source_factory() const {
    return factory.get([&] { return typeinfo::find_source(binary); });
  }

  const symbols::Binary& binary;
  disasm::References references;
  Lazy<typeinfo::SourceFactory> factory;
  std::vector<std::unique_ptr<ThreadState>> idle;
};

// What one thread at a time uses of one binary.
struct Analyzer::ThreadState {
  explicit ThreadState(const Shared& shared)
      : source(shared.source_factory()()),
        fields(source->types()),
        statics(shared.references, shared.binary, *source) {}

  std::unique_ptr<typeinfo::Source> source;
  Fields fields;
  Statics statics;
  ElfAddress last_function;
};

namespace {

// What the instruction alone tells; NoDebugInfo if that is not enough.
Verdict first_verdict(const FlowGraph& graph, size_t index) {
  if (!graph.effects(index).access.exists()) return Verdict::NoAccess;
  return graph.accesses_stack(index) ? Verdict::Stack : Verdict::NoDebugInfo;
}

Access describe(const FieldRef& field, const isa::MemoryAccess& how, Fields& fields,
                const symbols::Binary& binary) {
  if (!field) return {field.verdict};
  return {Verdict::Typed,
          fields.types().full_name(*field.type),
          field.type->size,
          field.offset,
          field.to_alternative,
          fields.path(field, how),
          how,
          {&binary, field.type->id}};
}

}  // namespace

Analyzer::Analyzer() = default;
Analyzer::~Analyzer() = default;

Analyzer::Shared& Analyzer::shared_for(const symbols::Binary& binary) const {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Shared>& shared = binaries_[&binary];
  if (!shared) shared = std::make_unique<Shared>(binary);
  return *shared;
}

// The state that was last used nearby has most likely read the unit's types already.
std::unique_ptr<Analyzer::ThreadState> Analyzer::borrow(Shared& shared, ElfAddress near) const {
  std::unique_lock lock(mutex_);
  if (shared.idle.empty()) {
    lock.unlock();
    return std::make_unique<ThreadState>(shared);
  }
  const auto best = std::ranges::min_element(shared.idle, {},
                                             [&](const auto& state) { return near - state->last_function; });
  std::unique_ptr<ThreadState> state = std::move(*best);
  shared.idle.erase(best);
  return state;
}

void Analyzer::give_back(Shared& shared, std::unique_ptr<ThreadState> state) const {
  const std::scoped_lock lock(mutex_);
  shared.idle.push_back(std::move(state));
}

std::vector<Access> Analyzer::analyze(const FlowGraph& graph, std::span<const size_t> instructions) const {
  const symbols::Binary& binary = graph.code().binary();
  std::vector<Access> accesses;
  std::vector<bool> wanted(graph.code().size());
  bool wants_any = false;
  for (const size_t index : instructions) {
    accesses.push_back({first_verdict(graph, index)});
    const isa::MemoryAccess& access = graph.effects(index).access;
    wanted[index] = access.exists() && !access.is_bookkeeping;
    wants_any = wants_any || wanted[index];
  }
  if (!wants_any) return accesses;
  Shared& shared = shared_for(binary);
  if (!shared.source_factory()) return accesses;

  const ElfAddress start = graph.code().extent().start;
  std::unique_ptr<ThreadState> state = borrow(shared, start);
  state->last_function = start;
  const auto function = state->source->enter_function(start);
  const bool is_assembly = function && function->is_assembly;
  std::vector<FieldRef> targets;
  if (function && !is_assembly) {
    state->statics.forget();
    state->fields.forget_referrers();
    targets = follow_addresses(graph, *function, wanted, *state->source, state->fields, state->statics);
  }
  for (size_t position = 0; position < instructions.size(); ++position) {
    const size_t index = instructions[position];
    Access& access = accesses[position];
    if (is_assembly && access.verdict == Verdict::NoDebugInfo) access.verdict = Verdict::Assembly;
    if (targets.empty() || !wanted[index] || (access.verdict == Verdict::Stack && !targets[index])) continue;
    if (!targets[index] && could_be_typed(targets[index].verdict) && !state->source->unit_describes_types())
      continue;
    access = describe(targets[index], graph.effects(index).access, state->fields, binary);
  }
  give_back(shared, std::move(state));
  return accesses;
}

void Analyzer::with_type(const TypeHandle& handle, FunctionRef<void(const Type&, Fields&)> use) const {
  Shared& shared = shared_for(*handle.binary);
  std::unique_ptr<ThreadState> state = borrow(shared, {});
  if (const Type* type = state->source->types().find(handle.id)) use(*type, state->fields);
  give_back(shared, std::move(state));
}

std::vector<std::string> Analyzer::notes(const disasm::Function& code, bool shortens) const {
  std::vector<size_t> all(code.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::string> notes;
  for (const Access& access : analyze(FlowGraph(code), all))
    notes.push_back(could_be_typed(access.verdict) ? access.field_label(shortens) : "");
  return notes;
}

}  // namespace perfsift::datatype
