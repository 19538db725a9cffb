#pragma once

// libtraceevent trusts both formats and records: it divides by zero, takes lengths and indexes unchecked,
// and does not recover from every syntax error. So it gets only what has been checked here.

#include "perfdata/trace_format.h"

namespace perfsift::perfdata {

class PrintFormat {
 public:
  // Empty if the format's C has anything that is not known to be safe. `format` must outlive the result.
  static std::optional<PrintFormat> check(const TraceFormat& format);

  // The whole format, spelt anew from what was checked.
  const std::string& text() const { return text_; }
  // Whether the record may be printed, from a copy that `padding` zeros follow.
  bool admits(Bytes record, std::endian order) const;

  static constexpr size_t padding = 64 << 10;

 private:
  class Checker;

  explicit PrintFormat(const TraceFormat& format) : format_(&format) {}

  const TraceFormat* format_;
  std::string text_;
  std::vector<const TraceField*> divisors_;
  std::vector<const TraceField*> lengths_;
  std::vector<const TraceField*> masks_;
};

}  // namespace perfsift::perfdata
