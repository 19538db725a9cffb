#pragma once

#include "command.h"
#include "destination.h"
#include "diff/options.h"
#include "input.h"
#include "isa/instruction.h"

namespace perfsift::cmd {

enum class DiffFormat : uint8_t { Text, Markdown, Json, FlameGraph };

struct DiffArguments {
  Input input;
  Destination destination;
  std::vector<std::string> files;
  std::vector<std::string> base_files;
  std::vector<std::string> new_files;
  diff::Options options;
  std::optional<double> percent_limit;
  std::optional<bool> short_names;
  std::string annotate;
  isa::Syntax syntax = isa::Syntax::Default;
  DiffFormat format = DiffFormat::Text;
};

// Its options fill in `arguments`.
Manual describe_diff(DiffArguments& arguments, sort::Keys& keys);

}  // namespace perfsift::cmd
