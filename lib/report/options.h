#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/code_filter.h"
#include "profile/speller.h"

namespace perfsift::report {

// How call graphs are cut and shown.
struct GraphOptions {
  enum class Mode : uint8_t { None, Graph, Fractal, Flat, Folded };
  enum class Order : uint8_t { CallerFirst, CalleeFirst };
  enum class Label : uint8_t { Function, Address, SourceLine };
  enum class Value : uint8_t { Percent, Period, Count };

  // Takes in perf's -g argument, such as "graph,0.5,caller". Throws Error for an unknown word.
  void parse(std::string_view text);

  Mode mode = Mode::Graph;
  std::optional<double> threshold;  // percent; by default the report's limit, or 0.5
  size_t print_limit = SIZE_MAX;    // of chains under a row
  std::optional<Order> order;       // by default callers first with children costs, else callees
  Label label = Label::Function;
  Value value = Value::Percent;
};

enum class Grouping : uint8_t { AsRecorded, AllTogether, Apart };
// Shows only the chosen functions, each with those around it.
enum class Focus : uint8_t { None, Callers, Callees };

// A report as the user asked for it. make_plan() fills in what depends on the recording.
struct Options {
  std::string sort;    // as perf's -s; "+key" adds to the default
  std::string fields;  // as perf's -F
  bool hierarchy = false;
  bool show_samples = false;
  bool show_period = false;
  bool show_cpu_modes = false;
  std::optional<bool> children;  // by default where there are call chains
  std::optional<bool> branches;  // by default where there are branch stacks
  bool memory = false;
  bool inline_frames = true;
  Grouping grouping = Grouping::AsRecorded;
  GraphOptions graph;
  Focus focus = Focus::None;
  std::string focus_name;

  std::optional<double> percent_limit;
  bool percent_of_shown = false;  // 100% is what the filters keep
  bool hide_unresolved = false;
  profile::CodeFilter filter;  // chooses samples, whose callers stay
  std::string symbol_part;     // chooses rows: those whose function has this in its name
  std::string parent_pattern;  // an extended regular expression
  bool exclude_other = false;  // hide the samples without such a parent
  profile::Naming naming;
  std::string symfs;  // where excerpts look for source first
};

}  // namespace perfsift::report
