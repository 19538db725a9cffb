#pragma once

#include <vector>

#include "base/prefetch.h"
#include "profile/homonyms.h"
#include "sort/key.h"

namespace perfsift::sort {

using ValueId = Id<Value>;

// What a row is made from: a sample, seen at one of its frames.
struct Origin {
  profile::AttributeSetId attributes;
  profile::FrameId parent;
  profile::FrameId frame;
};

// At the sampled frame.
inline Origin origin_of(const profile::Profile& profile, const profile::Entry& entry) {
  return {entry.attributes,
          entry.stack && !profile.parents.empty() ? profile.parents[entry.stack.index()] : profile::FrameId(),
          profile::FrameTable::whole(entry.location)};
}

// A key's values for one profile. A value is a number, and gets its text only if it is to be shown.
class Column {
 public:
  // With `for_callers`, a key of code knows the frames of stacks too. `key` and `profile` must outlive it.
  Column(const Key& key, const profile::Profile& profile, bool for_callers, profile::Naming naming,
         const Workers& workers);

  const Key& key() const { return *key_; }
  size_t size() const { return firsts_.size(); }

  ValueId of(const Origin& origin) const {
    if (attribute_ != nullptr) return ValueId(numbers_[attribute_->index_of(origin.attributes)]);
    const profile::FrameId frame = key_->part == Part::Parent ? origin.parent : origin.frame;
    return ValueId(frame ? numbers_[frame.index()] : numbers_.back());
  }

  // For a loop that will soon ask for the value of a frame.
  void prefetch(profile::FrameId frame) const {
    if (attribute_ == nullptr) prefetch_memory(&numbers_[frame.index()]);
  }

  // By value, whether `test` accepts it.
  std::vector<uint8_t> select(FunctionRef<bool(const Subject&, unsigned worker)> test,
                              const Workers& workers) const;

  // Adds the functions and files that the values which `is_wanted` marks will name.
  void list_code(std::span<const uint8_t> is_wanted, profile::ShownCode& shown, const Workers& workers) const;
  // Gives their texts to those values, besides the ones that have them.
  void spell(std::span<const uint8_t> is_wanted, const profile::Naming& naming, const Workers& workers);

  // These two are for a value that has its text.
  const Value& operator[](ValueId id) const { return texts_[slots_[id.index()]]; }
  // Its place among those, in an order that is the same in every run.
  uint32_t rank(ValueId id) const { return ranks_[slots_[id.index()]]; }

 private:
  Subject subject_at(uint32_t index, profile::Speller& speller) const;

  void unfold_equal_types(const Workers& workers);

  const Key* key_;
  const profile::Profile* profile_;
  const profile::AttributeValues* attribute_;  // null for a key of code
  profile::Naming naming_;
  // A subject is a value of the attribute, or a frame. One past the frames stands for no parent.
  std::vector<uint32_t> numbers_;  // by subject
  std::vector<uint32_t> firsts_;   // by value, its first subject
  std::vector<uint32_t> slots_;    // by value, its place in the three below
  std::vector<Value> texts_;
  std::vector<uint32_t> subjects_;
  std::vector<uint32_t> ranks_;
};

}  // namespace perfsift::sort
