#pragma once

#include "command.h"
#include "destination.h"
#include "input.h"
#include "report/text.h"

namespace perfsift::cmd {

enum class ReportFormat : uint8_t { Text, Json, Csv, Folded, FlameGraph, Pprof, Firefox };

struct ReportArguments {
  Input input;
  Destination destination;
  report::Options options;
  report::TextOptions text;
  ReportFormat format = ReportFormat::Text;

  bool header = false;
  bool header_only = false;
  bool full_header = false;
  bool statistics = false;
  bool tasks = false;
  bool maps = false;
  bool thread_counts = false;
  bool timeline = false;
  bool type_statistics = false;
};

// Its options fill in `arguments`.
Manual describe_report(ReportArguments& arguments, const sort::Keys& keys);

}  // namespace perfsift::cmd
