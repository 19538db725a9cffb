#include "sort/column.h"

#include "sort/distinct.h"
#include "sort/ranking.h"

namespace perfsift::sort {
namespace {

constexpr uint32_t no_slot = UINT32_MAX;

std::vector<uint32_t> frames_in_use(const profile::Profile& profile, bool with_stacks) {
  std::vector<uint8_t> is_used(profile.frames.size());
  for (const profile::Entry& entry : profile.entries)
    is_used[profile::FrameTable::whole(entry.location).index()] = 1;
  for (size_t index = 0; with_stacks && index < profile.locations.size(); ++index)
    for (const profile::FrameId frame : profile.frames.in_stack(profile::LocationId(index)))
      is_used[frame.index()] = 1;
  std::vector<uint32_t> used;
  for (uint32_t frame = 0; frame < is_used.size(); ++frame)
    if (is_used[frame] != 0) used.push_back(frame);
  return used;
}

}  // namespace

size_t hash_value(const Identity& identity) {
  return hash_mix(reinterpret_cast<uintptr_t>(identity.owner) << 16, identity.number) +
         (identity.name.empty() ? 0 : Hash<std::string_view>()(identity.name));
}

Column::Column(const Key& key, const profile::Profile& profile, bool for_callers, profile::Naming naming,
               const Workers& workers)
    : key_(&key),
      profile_(&profile),
      attribute_(key.part == Part::Attribute ? profile.values_of(key.attribute) : nullptr),
      naming_(naming) {
  // A key without `identify` tells values apart by their texts, so these must not be shortened.
  naming.shorten = false;
  naming.full_paths = true;
  std::vector<uint32_t> frames;
  if (attribute_ == nullptr) frames = frames_in_use(profile, for_callers || key.part == Part::Parent);
  if (key.part == Part::Parent) frames.push_back(static_cast<uint32_t>(profile.frames.size()));

  PerWorker<profile::Speller> spellers(workers);
  PerWorker<std::deque<std::string>> texts(workers);
  const auto identify = [&](uint32_t item, unsigned worker) {
    const Subject subject =
        subject_at(attribute_ != nullptr ? item : frames[item], spellers.get(worker, naming));
    if (key.identify != nullptr) return key.identify(subject);
    Value value = key.describe(subject);
    std::deque<std::string>& kept = texts.get(worker);
    if (kept.empty() || kept.back() != value.text) kept.push_back(std::move(value.text));
    return Identity{.number = value.mode ? 1U + static_cast<unsigned>(*value.mode) : 0, .name = kept.back()};
  };
  Numbering numbering = number_distinct<Identity>(attribute_ != nullptr ? attribute_->size() : frames.size(),
                                                  identify, workers);
  firsts_ = std::move(numbering.firsts);
  if (attribute_ != nullptr) {
    numbers_ = std::move(numbering.numbers);
    return;
  }
  numbers_.resize(profile.frames.size() + 1);
  for (size_t item = 0; item < frames.size(); ++item) numbers_[frames[item]] = numbering.numbers[item];
  for (uint32_t& first : firsts_) first = frames[first];
}

Subject Column::subject_at(uint32_t index, profile::Speller& speller) const {
  Subject subject{speller, key_->argument, profile_};
  if (attribute_ != nullptr) {
    if (!attribute_->numbers.empty()) subject.number = attribute_->numbers[index];
    if (!attribute_->texts.empty()) subject.text = attribute_->texts[index];
    if (attribute_->locations.empty()) return subject;
    subject.where = &attribute_->locations[index];
    if (key_->kind != Kind::Binary) subject.place = find_place(*subject.where);
  } else if (index < profile_->frames.size()) {
    subject.frame = profile_->frames[profile::FrameId(index)];
    subject.where = &(*profile_)[subject.frame.location];
    subject.place = profile_->place(subject.frame.location);
  }
  return subject;
}

std::vector<uint8_t> Column::select(FunctionRef<bool(const Subject&, unsigned)> test,
                                    const Workers& workers) const {
  std::vector<uint8_t> is_selected(size());
  PerWorker<profile::Speller> spellers(workers);
  workers.for_each_spread(size(), [&](size_t value, unsigned worker) {
    is_selected[value] = test(subject_at(firsts_[value], spellers.get(worker, naming_)), worker) ? 1 : 0;
  });
  return is_selected;
}

void Column::list_code(std::span<const uint8_t> is_wanted, profile::ShownCode& shown,
                       const Workers& workers) const {
  const Kind kind = key_->kind;
  const bool names_functions = kind == Kind::Function || kind == Kind::Instruction;
  const bool names_files =
      kind == Kind::SourceLine || kind == Kind::Path || (names_functions && key_->needs.debug_info);
  if ((!names_functions && !names_files) || (attribute_ != nullptr && attribute_->locations.empty())) return;
  PerWorker<profile::ShownCode> parts(workers);
  workers.at_most(size() / 1024 + 1).for_each_range(size(), [&](size_t begin, size_t end, unsigned worker) {
    profile::Speller unused;
    profile::ShownCode& part = parts.get(worker);
    for (size_t value = begin; value < end; ++value) {
      if (is_wanted[value] == 0) continue;
      const Subject subject = subject_at(firsts_[value], unused);
      if (subject.where == nullptr) continue;
      const std::string_view file = names_files ? subject.line().file : "";
      part.add_file(file);
      if (names_functions || (kind == Kind::SourceLine && file.empty()))
        part.add_function(subject.function(), naming_);
    }
  });
  parts.for_each([&](const profile::ShownCode& part) { shown.add(part); });
}

void Column::unfold_equal_types(const Workers& workers) {
  profile::Speller whole({.demangle = naming_.demangle});
  const auto hash_of = [&](size_t slot) { return Hash<std::string_view>()(texts_[slot].text); };
  for (const std::vector<uint32_t>& group : profile::groups_of_equals(texts_.size(), hash_of, workers))
    for (const uint32_t slot : group) texts_[slot] = key_->describe(subject_at(subjects_[slot], whole));
}

void Column::spell(std::span<const uint8_t> is_wanted, const profile::Naming& naming,
                   const Workers& workers) {
  const size_t known = subjects_.size();
  for (size_t value = 0; value < is_wanted.size(); ++value) {
    if (is_wanted[value] == 0) continue;
    slots_.resize(size(), no_slot);
    if (slots_[value] != no_slot) continue;
    slots_[value] = static_cast<uint32_t>(subjects_.size());
    subjects_.push_back(firsts_[value]);
  }
  if (subjects_.size() == known) return;
  texts_.resize(subjects_.size());
  PerWorker<profile::Speller> spellers(workers);
  workers.for_each_spread(subjects_.size() - known, [&](size_t index, unsigned worker) {
    texts_[known + index] =
        key_->describe(subject_at(subjects_[known + index], spellers.get(worker, naming)));
  });
  if (naming.shorten && (key_->kind == Kind::Type || key_->kind == Kind::Field)) unfold_equal_types(workers);
  // Frames are in the same order in every run, and an attribute's values are not.
  ranks_ = rank_values(texts_, attribute_ != nullptr ? std::span<const uint32_t>() : subjects_, workers);
}

}  // namespace perfsift::sort
