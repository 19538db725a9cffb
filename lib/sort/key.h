#pragma once

// A sort key is one row in a table of keys: see code_keys.cpp for some.

#include <deque>
#include <string>

#include "base/row.h"
#include "profile/frames.h"
#include "profile/speller.h"

namespace perfsift::sort {

// The part of a sample that a key's value depends on. It is worked out once for each distinct part.
enum class Part : uint8_t {
  Context,  // thread, CPU and time
  Code,     // the sampled frame, or for children costs each frame of the stack
  Detail,   // branch, memory access or tracepoint fields
  Parent,   // the innermost frame of the stack that matches --parent; may be null
};

// Only the member for the key's part is set.
struct Subject {
  const profile::Profile& profile;
  profile::Speller& speller;
  std::string_view key_name;
  const profile::Context* context = nullptr;
  const profile::Frame* frame = nullptr;
  const profile::Detail* detail = nullptr;

  const profile::Location& location() const { return profile[frame->location]; }
  const profile::Place& place() const { return profile.place(frame->location); }
};

struct Value {
  std::string text;
  uint64_t order = 0;                         // sorts before the text
  std::optional<profile::CpuMode> mode = {};  // shown as "[k] " before the text
  bool is_inlined = false;                    // shown as " (inlined)" after it
  uint8_t indent = 0;                         // blanks before it that line up numbers

  // As the text report shows it.
  void add_to(Row& line) const;
};

// What tells one value from another, where that is not its text or is cheaper to get.
struct Identity {
  const void* owner = nullptr;
  uint64_t number = 0;
  std::string_view name;

  bool operator==(const Identity&) const = default;
};

struct Key {
  std::string_view name;
  std::string_view heading;
  std::string_view help;
  Part part = Part::Code;
  profile::Dimensions needs;
  // Both are called from several threads at once.
  Value (*describe)(const Subject&) = nullptr;
  Identity (*identify)(const Subject&) = nullptr;  // without it, equal texts are one value
  std::string_view alias;
  // The sample fields, of which the recording must have one, and the perf record option that adds them.
  uint64_t sample_fields = 0;
  std::string_view record_option;
  // It means nothing for a caller, so children costs are off unless asked for.
  bool is_about_sampled_instruction = false;
  bool is_trace_field = false;  // its name must be among LoadOptions::trace_fields
};

class Keys {
 public:
  // With the built-in keys.
  Keys();

  void add(const Key& key) { keys_.push_back(key); }
  const Key& add_trace_field(std::string name);
  // A key for each field of the recording's tracepoints, unless its name is taken.
  void add_trace_fields(const perfdata::Header& header);
  // By name or alias; null if there is none. The pointer lives as long as this object.
  const Key* find(std::string_view name) const;
  const std::deque<Key>& all() const { return keys_; }

 private:
  std::deque<Key> keys_;
  std::deque<std::string> names_;
};

std::span<const Key> context_keys();
std::span<const Key> code_keys();
std::span<const Key> detail_keys();
std::span<const Key> type_keys();

// The value and identity of the function at a location, for the keys that show one.
Value describe_function(const Subject& subject, profile::LocationId location);
Identity identify_function(const Subject& subject, profile::LocationId location);

}  // namespace perfsift::sort
