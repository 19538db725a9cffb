#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "annotate/options.h"
#include "annotate/source_files.h"

namespace perfsift::report {

// How call graphs are cut and shown.
struct GraphOptions {
  enum class Mode : uint8_t { None, Graph, Fractal, Flat, Folded };
  enum class Order : uint8_t { CallerFirst, CalleeFirst };
  enum class Label : uint8_t { Function, Address, SourceLine };
  enum class Value : uint8_t { Percent, Period, Count };

  // As in perf, a branch then starts under the name that it leaves.
  static constexpr uint32_t widest_indent = 11;

  // Takes in perf's -g argument, such as "graph,0.5,caller". Throws Error for an unknown word.
  void parse(std::string_view text);

  // Whether it asks for something that only a graph under a row can show, and whole stacks cannot.
  bool shapes_graphs() const {
    return mode == Mode::Fractal || mode == Mode::Flat || threshold.value_or(0) > 0 ||
           print_limit != SIZE_MAX || order == Order::CalleeFirst || label != Label::Function;
  }

  Mode mode = Mode::Graph;
  std::optional<double> threshold;  // percent; by default the report's limit, or 0.5
  size_t print_limit = SIZE_MAX;    // of chains under a row
  std::optional<Order> order;       // by default callers first with children costs, else callees
  uint32_t indent = widest_indent;  // of a branch under the one before, in columns
  Label label = Label::Function;
  Value value = Value::Percent;
};

enum class Grouping : uint8_t { AsRecorded, AllTogether, Apart };
// Shows only the chosen functions, each with those around it.
enum class Focus : uint8_t { None, Callers, Callees };

// A report as the user asked for it. make_schema() fills in what depends on the recording.
struct Options {
  std::string sort;    // as perf's -s; "+key" adds to the default
  std::string fields;  // as perf's -F
  bool hierarchy = false;
  bool show_samples = false;
  bool show_period = false;
  bool show_cpu_modes = false;
  std::optional<bool> children;  // by default where there are call chains
  std::optional<bool> branches;  // by default where there are branch stacks
  bool memory = false;           // the memory keys, with weights for costs

  Grouping grouping = Grouping::AsRecorded;
  GraphOptions graph;
  Focus focus = Focus::None;
  std::string focus_name;
  std::optional<uint32_t> focus_depth;  // by default what fits one screen
  bool keeps_stacks = false;            // for list_stacks()

  std::optional<double> percent_limit;
  bool percent_of_shown = false;  // 100% is what the filters keep
  std::string symbol_part;        // chooses rows: those whose function has this in its name
  std::string row_binary;         // likewise: those in the binaries with this short name

  // For excerpts.
  annotate::Options listing;
  annotate::SourceSearch sources;
};

}  // namespace perfsift::report
