#pragma once

#include "advice/advice.h"
#include "advice/rivals.h"

namespace perfsift::advice {

// A type's present layout beside the best one, and what speaks for the change.
class Proposal {
 public:
  // All must outlive this.
  Proposal(const Shape& shape, std::span<const Use> uses, const Rivals& rivals, const CacheModel& model);

  bool parts_rivals() const { return !parted_.empty(); }
  Advice as_advice(const profile::Naming& naming) const;

 private:
  double mean_lines(const Arrangement& layout, const CacheModel& model) const;
  bool is_worthwhile() const;
  bool is_cold(size_t piece) const;
  std::vector<std::string> labels_of(const Use& use) const;
  std::string summary() const;
  void add_uses(Advice& advice, const profile::Naming& naming) const;
  void add_reasons(Advice& advice) const;
  void add_further_steps(Advice& advice) const;

  const Shape& shape_;
  std::span<const Use> uses_;
  const Rivals& rivals_;
  const CacheModel& model_;
  std::vector<double> heat_;  // by piece
  Arrangement before_;
  Arrangement after_;  // the same as before_ if no change is worthwhile
  Rivals parted_;
  bool reorders_ = false;
};

// The members that the source names, with the places that they have in `layout`.
std::vector<Advice::Member> members_in(const Shape& shape, const Arrangement& layout);

}  // namespace perfsift::advice
