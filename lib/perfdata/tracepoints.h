#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::perfdata {

struct TraceField;

// The formats of a recording's tracepoints. Not safe to share between threads.
class Tracepoints {
 public:
  struct KernelFunction {
    std::string name;
    RuntimeAddress start;
  };
  // Names the code pointers that a format prints with %pS.
  using FunctionFinder = std::function<std::optional<KernelFunction>(RuntimeAddress)>;

  // Takes what it can from `tracing_data`, which may be empty or damaged, and must outlive this.
  explicit Tracepoints(Bytes tracing_data, FunctionFinder finder = {});
  ~Tracepoints();

  // "sched:sched_switch"; empty if the format is unknown.
  std::string name(uint64_t id) const;
  // The fields as the kernel would print them; as a plain list where that cannot be done safely; or the bytes
  // in hex if the format is unknown.
  std::string format(uint64_t id, Bytes raw);
  std::vector<std::string> field_names(uint64_t id) const;
  // Null if there is none. It lives as long as this, and threads may share it.
  const TraceField* find_field(uint64_t id, std::string_view field_name) const;
  // A number is spelt as in format(), if that has "NAME=VALUE". Empty if the tracepoint has no such field.
  std::optional<std::string> field(uint64_t id, std::string_view field_name, Bytes raw);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfsift::perfdata
