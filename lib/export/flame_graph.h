#pragma once

#include <array>
#include <span>

#include "base/child_index.h"
#include "base/hash.h"
#include "base/json_writer.h"
#include "base/output.h"
#include "export/stacks.h"

namespace perfsift::exports {

// The boxes of one event's flame graph. Once anything is added to Side::Before, the page colours each box
// by its change, and can take the widths from either side.
class FlameGraph {
 public:
  using BoxId = Id<struct Box>;
  static constexpr BoxId root{0};

  enum class Side : uint8_t { After, Before };

  // Callees of one box with equal labels are one box.
  struct Label {
    std::string name;
    std::string binary;
    CodeKind kind = CodeKind::Unknown;
    bool is_function = false;  // a narrow box may then drop its scopes

    auto operator<=>(const Label&) const = default;
  };

  // With `is_time`, periods are nanoseconds.
  FlameGraph(std::string title, bool is_time);

  BoxId callee(BoxId caller, const Label& label) { return callee(caller, labels_.intern(label)); }
  // The cost of stacks that end in `box`. `scale` is 1/N for the mean of N runs.
  void add(BoxId box, Cost cost, Side side = Side::After, double scale = 1);
  // All of a series, with its threads and their states. `stacks` has Granularity::Function.
  void add(const Stacks& stacks, const Series& series);

  // What the page reads.
  void write(JsonWriter& json) const;

 private:
  using LabelId = Id<Label>;
  struct Amount {
    double period = 0;
    double samples = 0;
  };
  struct Node {
    BoxId caller;
    LabelId label;
  };
  // The stacks of one thread in one state that end in a box. The page builds each of its views from these.
  struct Ending {
    BoxId box;
    uint32_t thread = 0;
    uint32_t state = 0;
    std::array<Amount, 2> costs = {};  // by Side
  };

  BoxId callee(BoxId caller, LabelId label);
  void write_labels(JsonWriter& json) const;

  std::string title_;
  bool is_time_;
  bool compares_ = false;
  Interner<Label, LabelId> labels_;
  std::vector<Node> boxes_;
  std::vector<Ending> endings_;
  std::vector<std::pair<std::string, int32_t>> threads_;  // names and ids; none in a comparison
  std::vector<std::string> states_ = {"running"};
  ChildIndex<BoxId> callees_;  // by label
};

size_t hash_value(const FlameGraph::Label& label);

// What stands above the graphs.
struct FlameHeading {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts = {};  // each with its name
  std::vector<std::string> warnings = {};
};

// One HTML page that needs no other file. It has a menu if there are several graphs.
void write_flame_page(const FlameHeading& heading, std::span<const FlameGraph> graphs, Output& output);
// A graph for each event. `stacks` has Granularity::Function.
void write_flame_page(std::string_view title, const Stacks& stacks, Output& output);

}  // namespace perfsift::exports
