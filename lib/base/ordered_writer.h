#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/output.h"

namespace perfsift {

// Writes pieces of text that threads finish in any order by their numbers, which count from 0.
class OrderedWriter {
 public:
  explicit OrderedWriter(Output& output) : output_(output) {}

  // Leaves `text` empty, with room from an earlier piece. Waits while the output is blocked.
  void submit(size_t number, std::string& text);

 private:
  Output& output_;
  std::mutex mutex_;
  size_t next_ = 0;
  std::map<size_t, std::string> early_;
  std::vector<std::string> spare_;
};

}  // namespace perfsift
