#pragma once

#include <map>
#include <mutex>

#include "disasm/references.h"

namespace perfsift::datatype {

// Tells whether a call instruction leads to some function. A frame in a call chain does not prove that, since
// tail calls and functions without a frame pointer leave none. Safe to share between threads.
class CallTargets {
 public:
  // The name by which `call` reaches the function that starts at `entry` of `binary`. Empty if it does not.
  // `references` are the caller's.
  std::optional<std::string_view> name_of_call(const isa::Instruction& call, const symbols::Binary& caller,
                                               const disasm::References& references,
                                               const symbols::Binary& binary, ElfAddress entry);

 private:
  // Several for an ifunc.
  const std::vector<ElfAddress>& entries_of(const symbols::Binary& binary, std::string_view name);

  std::mutex mutex_;
  std::map<std::pair<const symbols::Binary*, std::string_view>, std::vector<ElfAddress>> entries_;
};

}  // namespace perfsift::datatype
