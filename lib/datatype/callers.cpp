#include "datatype/callers.h"

#include <algorithm>

#include "base/hash.h"
#include "datatype/call_targets.h"
#include "datatype/libraries.h"
#include "profile/caller_keeper.h"
#include "profile/whole_stacks.h"

namespace perfsift::datatype {
namespace {

using profile::LocationId;

bool caller_may_know_more(const Access& own) {
  if (own.verdict == Verdict::Typed) return !own.is_record || is_lock(own.type);
  return own.verdict == Verdict::NoDebugInfo || own.verdict == Verdict::Assembly || is_unknown(own.verdict);
}

class CallerFinder {
 public:
  CallerFinder(const profile::Profile& profile, const Attribution& own, const Analyzer& analyzer)
      : profile_(profile), own_(own), analyzer_(analyzer) {}

  std::vector<CallersAccess> run(const Workers& workers) {
    collect_questions();
    for_each_function(
        &Question::site, workers,
        [&](const disasm::Function& code, std::span<Question> questions) { ask_callee(code, questions); });
    std::erase_if(questions_, [](const Question& question) { return question.access.origin.added == 0; });
    for_each_function(
        &Question::call, workers,
        [&](const disasm::Function& code, std::span<Question> questions) { ask_caller(code, questions); });
    std::vector<CallersAccess> found;
    for (Question& question : questions_)
      if (says_more(question.answer, own_[question.site]))
        found.push_back({question.site, question.call, std::move(question.answer)});
    std::ranges::sort(found, {}, [](const CallersAccess& one) { return std::pair(one.site, one.call); });
    return found;
  }

 private:
  struct Question {
    LocationId site;
    LocationId call;
    CalleeAccess access;
    Access answer;
  };

  bool is_in_function(LocationId id) const {
    const profile::Place& place = profile_.place(id);
    return place.symbol != nullptr && place.symbol->kind != symbols::SymbolKind::Data &&
           can_be_annotated(profile_[id], place);
  }

  void collect_questions() {
    HashSet<std::pair<LocationId, LocationId>> pairs;
    for (const profile::Entry& entry : profile_.entries)
      if (entry.stack && caller_may_know_more(own_[entry.location]))
        if (const LocationId call = direct_caller(profile_, entry)) pairs.emplace(entry.location, call);
    for (const auto& [site, call] : pairs)
      if (is_in_function(site) && is_in_function(call) && !is_programs_own_work(profile_[site]) &&
          analyzer_.has_types(*profile_[call].binary))
        questions_.push_back({site, call});
  }

  // Decodes each function that holds this end of some questions.
  void for_each_function(LocationId Question::*end, const Workers& workers,
                         FunctionRef<void(const disasm::Function&, std::span<Question>)> use) {
    const auto function_of = [&](const Question& question) {
      return std::pair(profile_[question.*end].binary, profile_.place(question.*end).symbol->start);
    };
    std::ranges::sort(questions_, {}, function_of);
    std::vector<std::span<Question>> groups;
    for (std::span<Question> rest = questions_; !rest.empty(); rest = rest.subspan(groups.back().size()))
      groups.emplace_back(rest.begin(),
                          std::ranges::upper_bound(rest, function_of(rest[0]), {}, function_of));
    workers.for_each(groups.size(), [&](size_t index, unsigned) {
      const LocationId first = groups[index][0].*end;
      const symbols::Symbol& symbol = *profile_.place(first).symbol;
      use(disasm::Function(*profile_[first].binary, disasm::extent_of(symbol)), groups[index]);
    });
  }

  void ask_callee(const disasm::Function& code, std::span<Question> questions) const {
    const FlowGraph graph(code);
    const std::vector<Origin> origins = find_origins(graph);
    for (Question& question : questions)
      if (const auto index = code.index_at(*profile_.place(question.site).address))
        question.access = {.origin = origins[*index], .how = graph.effects(*index).access};
  }

  void ask_caller(const disasm::Function& code, std::span<Question> questions) {
    std::vector<Question*> asked;
    std::vector<CalleeAccess> accesses;
    for (Question& question : questions) {
      const auto index = code.index_at(*profile_.place(question.call).address);
      if (!index) continue;
      const auto name =
          targets_.name_of_call(code[*index], code.binary(), analyzer_.references(code.binary()),
                                *profile_[question.site].binary, profile_.place(question.site).symbol->start);
      if (!name) continue;
      question.access.call = *index;
      question.access.routine = routine_named(*name);
      asked.push_back(&question);
      accesses.push_back(question.access);
    }
    if (asked.empty()) return;
    std::vector<Access> answers = analyzer_.analyze_callees(FlowGraph(code), accesses);
    for (size_t index = 0; index < asked.size(); ++index) asked[index]->answer = std::move(answers[index]);
  }

  const profile::Profile& profile_;
  const Attribution& own_;
  const Analyzer& analyzer_;
  CallTargets targets_;
  std::vector<Question> questions_;
};

}  // namespace

LocationId direct_caller(const profile::Profile& profile, const profile::Entry& entry) {
  const profile::StackId callers = callers_of(profile, entry);
  const bool has_call =
      callers && profile[profile[callers].location].role != profile::Location::Role::InFunction;
  return has_call ? profile[callers].location : LocationId();
}

std::vector<CallersAccess> find_callers_accesses(const profile::Profile& profile, const Attribution& own,
                                                 const Analyzer& analyzer, const Workers& workers) {
  return CallerFinder(profile, own, analyzer).run(workers);
}

}  // namespace perfsift::datatype
