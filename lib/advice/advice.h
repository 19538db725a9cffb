#pragma once

// Proposes an order for the members of a struct. Call prepare() on a plan, load it, and call advise().

#include "datatype/costs.h"
#include "query/plan.h"

namespace perfsift::advice {

struct Advice {
  enum class Verdict : uint8_t {
    Reorder,
    NoGain,   // no order is clearly better, or the type costs too little to tell
    Library,  // the program cannot change it
    Fixed,    // it has no order to change
  };
  struct Member {
    std::string name;
    uint64_t first_bit = 0;
  };
  // Cache lines that a use touches, as a mean over the places where an object may start.
  struct Lines {
    double before = 0;
    double after = 0;
  };
  struct HotUse {
    std::string function;
    std::string place;  // "file.c:12"; empty if it is not known
    bool is_loop = false;
    double percent = 0;  // of all uses
    Lines lines;
    std::vector<std::string> members;
  };

  Verdict verdict = Verdict::Fixed;
  std::string summary;
  // Without the verdict Reorder, these describe the type as it is, and there is no declaration.
  std::vector<Member> order;
  uint64_t size = 0;
  std::vector<std::string> declaration;  // its lines
  std::string place;                     // of the present declaration

  std::vector<std::string> cold;
  Lines lines;
  std::vector<HotUse> uses;  // the costliest first
  std::vector<std::string> reasons;
  std::vector<std::string> cautions;
};

std::string_view name_of(Advice::Verdict verdict);

void prepare(query::Plan& plan, const query::Inputs& inputs);

// One for each of `types`, which are among those of `costs`. `keeps` is the filter of `costs`.
std::vector<Advice> advise(const datatype::TypeCosts& costs,
                           std::span<const datatype::CostedType* const> types,
                           FunctionRef<bool(profile::LocationId)> keeps, const profile::Naming& naming,
                           const Workers& workers);

}  // namespace perfsift::advice
