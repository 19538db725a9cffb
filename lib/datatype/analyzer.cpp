#include "datatype/analyzer.h"

#include <numeric>

#include "datatype/call_index.h"
#include "datatype/flow.h"

namespace perfsift::datatype {

// What all threads share of one binary.
struct Analyzer::Shared {
  explicit Shared(const symbols::Binary& own) : binary(own), references(own), calls(own) {}

  const typeinfo::SourceFactory& source_factory() const {
    return factory.get([&] { return typeinfo::find_source(binary); });
  }

  const symbols::Binary& binary;
  disasm::References references;
  CallIndex calls;
  Lazy<typeinfo::SourceFactory> factory;
  std::vector<std::unique_ptr<ThreadState>> idle;
};

// What one thread at a time uses of one binary.
struct Analyzer::ThreadState {
  explicit ThreadState(const Shared& shared)
      : source(shared.source_factory()()),
        fields(source->types()),
        statics(shared.references, shared.binary, *source) {}

  std::optional<typeinfo::Function> enter_function(ElfAddress start) {
    last_function = start;
    statics.forget();
    fields.forget_referrers();
    return source->enter_function(start);
  }

  std::unique_ptr<typeinfo::Source> source;
  Fields fields;
  Statics statics;
  ElfAddress last_function;
};

namespace {

// What the instruction alone tells; NoDebugInfo if that is not enough.
Verdict first_verdict(const FlowGraph& graph, size_t index, bool is_stub) {
  if (!graph.effects(index).access.exists()) return Verdict::NoAccess;
  if (graph.accesses_stack(index)) return Verdict::Stack;
  return is_stub ? Verdict::GotSlot : Verdict::NoDebugInfo;
}

// Asking callers means analysing them, so it must stay a small part of the work.
constexpr uint64_t largest_asked_function = 8 << 10;

// Whether callers may know a better type: the address may be a void* parameter, or point at one scalar.
bool may_come_from_caller(const FieldRef& field) {
  return field ? field.type->is_scalar() && !field.is_indexed && field.type->size > 1 &&
                     field.referrer != ReferrerId::None
               : field.verdict == Verdict::UntypedPointer || field.verdict == Verdict::NoVariable;
}

Access describe(const FieldRef& field, const isa::MemoryAccess& how, Fields& fields,
                const symbols::Binary& binary) {
  if (!field) return {field.verdict};
  return {.verdict = Verdict::Typed,
          .type = fields.types().full_name(*field.type),
          .type_size = field.type->size,
          .offset = field.offset,
          .to_alternative = field.to_alternative,
          .field = fields.path(field, how),
          .how = how,
          .handle = {&binary, field.type->id},
          .is_record = field.type->is_record(),
          .is_span = field.is_span};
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
  if (graph.arch().effects == nullptr) return std::vector<Access>(instructions.size(), {Verdict::NoPlugin});
  std::vector<Access> accesses;
  std::vector<bool> wanted(graph.code().size());
  bool wants_any = false;
  const symbols::Symbol* symbol = binary.symbol_at(graph.code().extent().start);
  const bool is_stub = symbol != nullptr && symbol->kind == symbols::SymbolKind::PltStub;
  for (const size_t index : instructions) {
    accesses.push_back({first_verdict(graph, index, is_stub)});
    const isa::MemoryAccess& access = graph.effects(index).access;
    wanted[index] = access.exists() && !access.is_bookkeeping;
    wants_any = wants_any || wanted[index];
  }
  if (!wants_any) return accesses;
  Shared& shared = shared_for(binary);
  if (!shared.source_factory()) return accesses;

  const ElfAddress start = graph.code().extent().start;
  std::unique_ptr<ThreadState> state = borrow(shared, start);
  const auto function = state->enter_function(start);
  const bool is_assembly = function && function->is_assembly;
  std::vector<FieldRef> targets;
  if (function && !is_assembly)
    targets = follow_addresses(graph, *function, wanted, *state->source, state->fields, state->statics);
  std::vector<size_t> open;  // positions of the accesses that callers may know more about
  for (size_t position = 0; position < instructions.size(); ++position) {
    const size_t index = instructions[position];
    Access& access = accesses[position];
    if (is_assembly && access.verdict == Verdict::NoDebugInfo) access.verdict = Verdict::Assembly;
    if (targets.empty() || !wanted[index] || (access.verdict == Verdict::Stack && !targets[index])) continue;
    if (!targets[index] && could_be_typed(targets[index].verdict) && !state->source->unit_describes_types())
      continue;
    access = describe(targets[index], graph.effects(index).access, state->fields, binary);
    if (may_come_from_caller(targets[index]) && function->entry == start &&
        graph.code().extent().size <= largest_asked_function)
      open.push_back(position);
  }
  const std::vector<typeinfo::AddressRange> unit =
      open.empty() ? std::vector<typeinfo::AddressRange>() : state->source->private_scope();
  give_back(shared, std::move(state));
  if (open.empty()) return accesses;

  const std::vector<Origin> origins = find_origins(graph);
  std::erase_if(open, [&](size_t position) { return origins[instructions[position]].added == 0; });
  std::vector<CalleeAccess> questions;
  questions.reserve(open.size());
  for (const size_t position : open)
    questions.push_back(
        {.origin = origins[instructions[position]], .how = graph.effects(instructions[position]).access});
  std::vector<Access> answers = ask_all_callers(shared, start, unit, questions);
  for (size_t index = 0; index < answers.size(); ++index)
    if (answers[index].verdict == Verdict::Typed && says_more(answers[index], accesses[open[index]]))
      accesses[open[index]] = std::move(answers[index]);
  return accesses;
}

// What all callers agree on, for each question. Empty if they are not all known.
std::vector<Access> Analyzer::ask_all_callers(const Shared& shared, ElfAddress entry,
                                              std::span<const typeinfo::AddressRange> unit,
                                              std::vector<CalleeAccess> questions) const {
  constexpr size_t most_calls = 4;

  if (questions.empty()) return {};
  const std::span<const CallIndex::Call> calls = shared.calls.all_calls_of(entry, unit);
  const auto is_slow = [](const CallIndex::Call& call) { return call.caller.size > largest_asked_function; };
  if (calls.size() > most_calls || std::ranges::any_of(calls, is_slow)) return {};
  std::vector<Access> agreed;
  for (const CallIndex::Call& call : calls) {
    const disasm::Function caller(shared.binary, call.caller);
    for (CalleeAccess& question : questions) question.call = caller.index_at(call.address).value_or(0);
    const std::vector<Access> answers = analyze_callees(FlowGraph(caller), questions);
    if (agreed.empty()) agreed = answers;
    for (size_t index = 0; index < answers.size(); ++index)
      if (answers[index].field_label(false) != agreed[index].field_label(false)) agreed[index] = {};
    if (std::ranges::count(agreed, Verdict::Typed, &Access::verdict) == 0) break;
  }
  return agreed;
}

std::vector<Access> Analyzer::analyze_callees(const FlowGraph& graph,
                                              std::span<const CalleeAccess> accesses) const {
  const symbols::Binary& binary = graph.code().binary();
  std::vector<Access> found(accesses.size());
  Shared& shared = shared_for(binary);
  std::unique_ptr<ThreadState> state = borrow(shared, graph.code().extent().start);
  if (const auto function = state->enter_function(graph.code().extent().start);
      function && !function->is_assembly) {
    const std::vector<FieldRef> targets =
        follow_arguments(graph, *function, accesses, *state->source, state->fields, state->statics);
    for (size_t index = 0; index < accesses.size(); ++index) {
      isa::MemoryAccess how = accesses[index].how;
      // The width of a library's vectors says nothing of the data.
      if (accesses[index].routine != Routine::Other) how.size = targets[index].is_span ? 0 : 1;
      found[index] = describe(targets[index], how, state->fields, binary);
    }
  }
  give_back(shared, std::move(state));
  return found;
}

Access Analyzer::analyze_variable(const symbols::Binary& binary, const symbols::Symbol& variable,
                                  uint64_t offset, const isa::MemoryAccess& how) const {
  if (binary.arch() == nullptr || binary.arch()->effects == nullptr) return {Verdict::NoPlugin};
  if (!has_types(binary)) return {Verdict::NoDebugInfo};
  Shared& shared = shared_for(binary);
  std::unique_ptr<ThreadState> state = borrow(shared, {});
  FieldRef field{Verdict::UnknownGlobal};
  if (const typeinfo::Variable defined = state->source->definition_of(variable); defined.type != nullptr) {
    field = state->fields.locate({defined.type, static_cast<int64_t>(offset), 0, true}, how, true);
    field.variable = defined.name;
  }
  Access access = describe(field, how, state->fields, binary);
  give_back(shared, std::move(state));
  return access;
}

bool Analyzer::has_types(const symbols::Binary& binary) const {
  return static_cast<bool>(shared_for(binary).source_factory());
}

const disasm::References& Analyzer::references(const symbols::Binary& binary) const {
  return shared_for(binary).references;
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
