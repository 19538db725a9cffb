// Contended cache lines. Call prepare() on a plan, load it, and give the profile to find_contention().
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "datatype/access.h"
#include "query/plan.h"

namespace perfsift::sharing {

class AccessTypes;

enum class Verdict : uint8_t {
  False,    // threads use different bytes of the line
  True,     // they use the same bytes
  Unknown,  // the hardware saw the line change hands, but only one thread was sampled on it
};

std::string_view name_of(Verdict verdict);

struct Thread {
  int32_t tid = 0;
  std::string name;
  uint64_t reads = 0;  // samples; an update is in both
  uint64_t writes = 0;
};

struct Code {
  profile::Location location;
  uint64_t samples = 0;
};

// What is at one offset of a line, and who uses it while the line is contended.
struct Slot {
  uint32_t offset = 0;  // in the line
  uint32_t size = 0;
  const datatype::Access* typed = nullptr;    // its type, and its offset and field in that; null if unknown
  const symbols::Symbol* variable = nullptr;  // the global that holds it, if any
  uint64_t variable_offset = 0;
  double percent = 0;
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t hitm = 0;            // loads that found the line modified in another CPU's cache
  std::vector<Thread> threads;  // by tid
  std::vector<int32_t> cpus;
  std::vector<Code> code;  // most samples first
};

// Whether one thread writes either while another uses the other, so that they belong on different lines.
bool disturb_each_other(const Slot& one, const Slot& other);

// One line, or all the lines of many objects that are used in the same way.
struct Finding {
  Verdict verdict = Verdict::False;  // of most of its cost
  double percent = 0;
  double false_percent = 0;  // the part of `percent` that padding can remove
  uint64_t samples = 0;
  uint64_t hitm = 0;
  size_t line_count = 1;
  profile::Datum line;      // the costliest
  std::vector<Slot> slots;  // by offset
};

// It points into its profile.
struct Findings {
  std::vector<Finding> lines;  // costliest first
  uint32_t line_size = 64;
  bool is_by_hitm = false;          // the hardware's word is the evidence, and not the samples' times
  std::vector<std::string> events;  // whose cost is 100%
  uint64_t samples = 0;
  uint64_t samples_with_address = 0;
  double unread_percent = 0;  // of the samples that have no address because their code is not at hand
  std::vector<std::string> warnings;
  std::shared_ptr<const AccessTypes> types;  // holds what slots point at
};

// Whether the recording has what it takes: times, and addresses or registers.
bool can_find_contention(const query::Inputs& inputs);

// Adds what find_contention() needs, which includes data types. Throws Error if the recording lacks it.
void prepare(query::Plan& plan, const query::Inputs& inputs);

Findings find_contention(const profile::Profile& profile, const Workers& workers);

}  // namespace perfsift::sharing
