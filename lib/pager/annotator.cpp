#include "pager/annotator.h"

#include <algorithm>

#include "annotate/selection.h"
#include "annotate/subject_match.h"
#include "annotate/type_view.h"
#include "base/error.h"
#include "symbols/names.h"

namespace perfsift::pager {

using annotate::Subject;

Annotator::Annotator(const profile::Profile& profile, AnnotatorSetup setup)
    : profile_(profile),
      setup_(std::move(setup)),
      options_(setup_.options),
      has_children_(profile.has_stacks && profile.has_call_chains()),
      summing_(setup_.workers.start([this](const std::stop_token&) { sums(); })) {}

const Annotator::Sums& Annotator::sums() const {
  return *sums_.get([&] {
    return std::make_unique<Sums>(profile_, annotate::CostOptions{has_children_, setup_.caller}, setup_);
  });
}

bool Annotator::has_types() const { return profile_.result<datatype::Attribution>() != nullptr; }

const annotate::SourceIndex& Annotator::sources() const {
  return sources_.get([&] { return annotate::SourceIndex(sums().costs, setup_.workers); });
}

Subject Annotator::subject_at(const symbols::Binary& binary, ElfAddress address) const {
  if (!disasm::has_code(binary)) throw Error(annotate::describe_missing_code(binary));
  std::optional<Subject> subject = sums().costs.subject_at(binary, address);
  if (!subject) fail("{} has no code at {:#x}", binary.short_name(), address.value);
  return *std::move(subject);
}

Subject Annotator::subject_at(profile::LocationId location) const {
  const symbols::Binary* binary = profile_[location].binary;
  const std::optional<ElfAddress> address = profile_.place(location).address;
  if (binary == nullptr) fail("cannot annotate {}: it is in no binary", nameless_label(profile_[location]));
  if (!address && disasm::has_code(*binary))
    fail("{} has no code at {}", binary->short_name(), nameless_label(profile_[location]));
  return subject_at(*binary, address.value_or(ElfAddress()));
}

std::optional<Subject> Annotator::find_import(const symbols::Binary& importer,
                                              std::string_view raw_name) const {
  std::vector<Subject> others;
  for (const Subject& subject : sums().costs.subjects())
    if (subject.binary != &importer && subject.is_named && !subject.raw_name.ends_with("@plt") &&
        disasm::has_code(*subject.binary))
      others.push_back({subject.binary, subject.extent, subject.raw_name, true});
  const std::vector<size_t> matches = annotate::match_subjects(others, symbols::unversioned(raw_name));
  return matches.empty() ? std::nullopt : std::optional(others[matches[0]]);
}

std::unique_ptr<annotate::Listing> Annotator::list(Subject subject) const {
  const auto known = std::ranges::find_if(sums().costs.subjects(), [&](const Subject& other) {
    return other.binary == subject.binary && other.extent.start == subject.extent.start &&
           other.extent.size == subject.extent.size;
  });
  if (known != sums().costs.subjects().end()) subject = *known;
  return std::make_unique<annotate::Listing>(sums().workspace, std::move(subject));
}

Annotator::Layout Annotator::layout_at(profile::LocationId location) const {
  if (!has_types()) fail("layouts need a report with a type key, such as -s +type");
  const datatype::Access& access = datatype::accesses_of(profile_)[location];
  const datatype::TypeCosts& costs = type_costs_.get([&] { return datatype::TypeCosts(profile_); });
  const auto type = std::ranges::find_if(costs.types(), [&](const datatype::CostedType& known) {
    return known.name == access.type && known.size == access.type_size;
  });
  if (access.verdict != datatype::Verdict::Typed || type == costs.types().end())
    fail("{} has no layout", access.type_label());
  Layout layout;
  layout.field_row = annotate::TypeView(costs, options_).render(*type, access, [&](const Row& row) {
    layout.rows.push_back(row);
  });
  return layout;
}

}  // namespace perfsift::pager
