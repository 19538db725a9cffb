#include "advice/advice.h"

#include <fmt/format.h>

#include "advice/contention.h"
#include "advice/proposal.h"
#include "advice/shape_reader.h"
#include "base/text.h"
#include "profile/task_attributes.h"
#include "sharing/findings.h"

namespace perfsift::advice {
namespace {

constexpr double least_percent = 0.5;

Advice advice_for_obstacle(Obstacle obstacle, const typeinfo::Type& type, typeinfo::Types& types) {
  Advice advice{.verdict = obstacle.is_of_library ? Advice::Verdict::Library : Advice::Verdict::Fixed,
                .summary = "None. " + std::move(obstacle.reason),
                .size = type.size};
  for (const typeinfo::Member& member : types.members(type))
    if (!member.is_base && !member.is_virtual_table_pointer())
      advice.order.push_back(
          {member.name.empty() ? types.full_name(*member.type) : std::string(member.name)});
  return advice;
}

bool is_system_library(const symbols::Binary& binary) {
  const symbols::BinaryIdentity& identity = binary.identity();
  return identity.kind == symbols::BinaryKind::File && !binary.is_program() &&
         (identity.path.starts_with("/usr/lib") || identity.path.starts_with("/lib"));
}

class Adviser {
 public:
  Adviser(const datatype::TypeCosts& costs, FunctionRef<bool(profile::LocationId)> keeps,
          const profile::Naming& naming, const Workers& workers)
      : costs_(costs), naming_(naming), code_(costs.profile(), keeps, analyzer_, workers) {}

  Advice advise(const datatype::CostedType& type) const;
  // Names the types inside `type` that would gain by another order, such as the user's struct in a
  // container's node. No listing shows those unless it is asked for them.
  void point_to_inner_types(const datatype::CostedType& type, Advice& advice) const;

 private:
  Advice weigh(const datatype::CostedType& type, const Shape& shape) const;

  const datatype::TypeCosts& costs_;
  const profile::Naming& naming_;
  datatype::Analyzer analyzer_;
  HotCode code_;
  const sharing::Findings* findings_ = costs_.profile().result<sharing::Findings>();
};

Advice Adviser::advise(const datatype::CostedType& type) const {
  Advice advice{.summary = "None. It has no members.", .size = type.size};
  std::optional<Shape> shape;
  analyzer_.with_type(type.handle, [&](const typeinfo::Type& found, datatype::Fields& fields) {
    auto read = read_shape(found, fields);
    if (found.is_record() && is_system_library(*type.handle.binary))
      read =
          Obstacle{true, fmt::format("It is a library's type, from {}.", type.handle.binary->short_name())};
    if (Obstacle* obstacle = std::get_if<Obstacle>(&read))
      advice = advice_for_obstacle(std::move(*obstacle), found, fields.types());
    else
      shape = std::get<Shape>(std::move(read));
  });
  if (!shape) return advice;
  advice = weigh(type, *shape);
  if (const typeinfo::Declaration& declaration = shape->declaration; !declaration.file.empty())
    advice.place = fmt::format("{}:{}", profile::Speller(naming_).file(declaration.file), declaration.line);
  return advice;
}

void Adviser::point_to_inner_types(const datatype::CostedType& type, Advice& advice) const {
  constexpr uint64_t least_one_in = 5;
  const uint64_t all_samples = datatype::samples_in(type.totals);
  for (const datatype::CostedType& inner : costs_.all_types()) {
    uint64_t samples = 0;
    for (const datatype::CostedType::Use& use : inner.uses)
      if (use.is_embedded && use.access->type == type.name) samples += datatype::samples_in(use.costs);
    if (samples == 0 || least_one_in * samples < all_samples ||
        advise(inner).verdict != Advice::Verdict::Reorder)
      continue;
    advice.reasons.push_back(fmt::format(
        "{} inside it has {} of its samples, and would gain by another order. Ask for it with --data-type.",
        datatype::spell_type(inner.name, naming_.shorten),
        percent_text(profile::percent_of({samples}, {all_samples}))));
  }
}

Advice Adviser::weigh(const datatype::CostedType& type, const Shape& shape) const {
  constexpr uint64_t least_samples = 10;
  constexpr double least_percent_to_part = 5;

  const auto no_gain = [&](std::string_view reason) {
    return Advice{Advice::Verdict::NoGain, fmt::format("Keep its order. {}", reason),
                  members_in(shape, shape.current_layout()), shape.size};
  };
  const double percent = costs_.percent(type);
  if (percent < least_percent)
    return no_gain(fmt::format("It has {} of the cost, so there is nothing to gain.", percent_text(percent)));
  if (const uint64_t samples = datatype::samples_in(type.totals); samples < least_samples)
    return no_gain(fmt::format("It has {}, too few to tell.", counted(samples, "sample")));
  OffsetFinder offsets(type, analyzer_);
  const std::vector<Use> uses = find_uses(costs_, type, shape, code_, offsets);
  if (uses.empty()) return no_gain("The hot code only copies it whole.");

  const CacheModel model(datatype::accesses_of(costs_.profile()).cache_line_size(), shape.alignment);
  Contention contention;
  SameObject same_object = percent >= least_percent_to_part ? SameObject::Perhaps : SameObject::No;
  if (findings_ != nullptr) {
    contention = contention_in(shape, *findings_, offsets);
    same_object = contention.rivals.empty() ? SameObject::No : SameObject::Yes;
  }
  contention.rivals.merge(guess_rivals(shape, uses, model, same_object));
  const Proposal proposal(shape, uses, contention.rivals, model);
  Advice advice = proposal.as_advice(naming_);
  if (contention.is_between_objects)
    advice.reasons.insert(
        advice.reasons.begin(),
        fmt::format("Threads write neighbouring objects in one line, which no order can prevent. "
                    "Align the type to {} bytes; perfsift sharing shows where.",
                    model.line_size()));
  if (proposal.parts_rivals() && same_object == SameObject::Perhaps)
    advice.cautions.emplace_back(
        "The recording does not prove that the threads use the same object. One from perfsift record "
        "--sharing can.");
  return advice;
}

}  // namespace

std::string_view name_of(Advice::Verdict verdict) {
  constexpr std::string_view names[] = {"reorder", "no_gain", "library", "fixed"};
  return names[static_cast<size_t>(verdict)];
}

void prepare(query::Plan& plan, const query::Inputs& inputs) {
  plan.needs.data_types = true;
  for (const profile::Attribute& attribute :
       {profile::process_attribute, profile::thread_attribute, profile::time_attribute})
    plan.add_attribute(attribute);
  plan.time_quantum = 20'000'000;
  if (!sharing::can_find_contention(inputs) || plan.stage() != nullptr) return;
  const profile::Metric* chosen_cost = plan.cost;
  sharing::prepare(plan, inputs);
  plan.cost = chosen_cost;
  plan.passes.emplace_back([](profile::Profile& profile, const Workers& workers) {
    auto findings = std::make_shared<sharing::Findings>(sharing::find_contention(profile, workers));
    if (findings->samples_with_address != 0) profile.results[typeid(sharing::Findings)] = std::move(findings);
  });
}

std::vector<Advice> advise(const datatype::TypeCosts& costs,
                           std::span<const datatype::CostedType* const> types,
                           FunctionRef<bool(profile::LocationId)> keeps, const profile::Naming& naming,
                           const Workers& workers) {
  const Adviser adviser(costs, keeps, naming, workers);
  std::vector<Advice> advice(types.size());
  workers.for_each(types.size(), [&](size_t index, unsigned) {
    advice[index] = adviser.advise(*types[index]);
    if (costs.percent(*types[index]) >= least_percent)
      adviser.point_to_inner_types(*types[index], advice[index]);
  });
  return advice;
}

}  // namespace perfsift::advice
