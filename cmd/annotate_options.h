#pragma once

#include "annotate/options.h"
#include "annotate/selection.h"
#include "annotate/source_files.h"
#include "command.h"
#include "destination.h"
#include "input.h"

namespace perfsift::cmd {

struct AnnotateArguments {
  Input input;
  Destination destination;
  std::string binary_path;
  bool as_json = false;
  bool source_only = false;
  std::optional<bool> children;
  std::optional<std::string> type_name;  // empty for all types
  bool type_statistics = false;
  bool advises = false;
  annotate::Request request;
  annotate::CostOptions costs;
  annotate::SourceSearch sources;
  annotate::Options options;
};

// Its options fill in `arguments`.
Manual describe_annotate(AnnotateArguments& arguments);

}  // namespace perfsift::cmd
