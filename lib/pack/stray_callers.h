// The kernel follows a process's frame pointer wherever it leads. In code that uses that register for
// something else, the "callers" that it finds are any words of the process's memory, such as eight letters of
// a password. A pack has a number in place of each one that lies in no map. The numbers have the order of the
// words, so that results keep their rows and costs, and the order of those.
#pragma once

#include "base/hash.h"
#include "perfdata/sample.h"

namespace perfsift::pack {

// Visits the indexes of the entries that were read from the process's memory. `is_in_process` is for a chain
// that starts without a marker.
template <class Visit>
void for_each_user_caller(const perfdata::Words& chain, bool is_in_process, const Visit& visit) {
  size_t start = 0;
  if (!is_in_process || (chain.size() > 0 && chain[0] >= perfdata::marker::lowest)) {
    while (start < chain.size() && chain[start] != perfdata::marker::user) ++start;
    ++start;
  }
  // The first is the program counter.
  for (size_t index = start + 1; index < chain.size(); ++index)
    if (chain[index] != 0 && chain[index] < perfdata::marker::lowest) visit(index);
}

class StrayCallers {
 public:
  void add(uint64_t caller, bool is_mapped) { (is_mapped ? mapped_ : unmapped_).insert(caller); }
  void add(const StrayCallers& other);
  // After the last add(), and before the other methods.
  void number();

  bool has_any() const { return !strays_.empty(); }
  // A word that no sample had is stray too.
  uint64_t stand_in_for(uint64_t caller) const;

 private:
  HashSet<uint64_t> mapped_;  // in any process
  HashSet<uint64_t> unmapped_;
  std::vector<uint64_t> strays_;  // in order
};

}  // namespace perfsift::pack
