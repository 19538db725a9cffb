#include "script/look_ahead.h"

#include "profile/homonyms.h"
#include "profile/session.h"
#include "query/load.h"

namespace perfsift::script {

profile::Naming look_ahead(const profile::Session& session, Filters& filters, bool shows_names,
                           bool shows_lines, bool shows_stacks, const Workers& workers) {
  const query::Plan& plan = filters.plan;
  const bool names_functions = shows_names && plan.naming.shorten;
  const bool names_files = shows_lines && !plan.naming.full_paths;
  const bool names_code = names_functions || names_files;
  const bool selects = !filters.code.symbols().empty() ||
                       std::ranges::any_of(filters.conditions, &sort::Condition::names_function);
  if (session.header().file.path.empty() || (!names_code && !selects)) return plan.naming;

  query::Plan ahead = plan;
  ahead.filter.symbols.clear();
  ahead.filter.conditions.clear();
  ahead.needs = {.symbols = true, .stacks = names_code && shows_stacks, .inlined_frames = names_code};
  for (const sort::Condition& condition : filters.conditions)
    if (condition.names_function()) ahead.add_key(condition.key());
  query::Inputs inputs({session.read_again()});
  const profile::Profile profile = query::load(inputs, std::move(ahead), workers);
  filters.code.prefer_whole_matches_among(sampled_functions(profile));
  for (sort::Condition& condition : filters.conditions)
    if (condition.names_function())
      condition.prefer_whole_match_in(
          sort::Column(condition.key(), profile, false, {.demangle = plan.naming.demangle}, workers),
          workers);
  if (!names_code) return plan.naming;

  PerWorker<profile::ShownCode> parts(workers);
  workers.for_each_spread(profile.frames.size(), [&](size_t index, unsigned worker) {
    const profile::Frame& frame = profile.frames[profile::FrameId(index)];
    if (names_functions) parts.get(worker).add_function(function_of(frame, profile), plan.naming);
    if (names_files) parts.get(worker).add_file(line_of(frame, profile).file);
  });
  profile::ShownCode shown{.reads_debug_info = shows_stacks || shows_lines};
  parts.for_each([&](const profile::ShownCode& part) { shown.add(part); });
  return told_apart(plan.naming, shown, workers);
}

}  // namespace perfsift::script
