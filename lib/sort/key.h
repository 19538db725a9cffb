// A sort key is one row in a table of keys: see access_keys.cpp for some.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "base/row.h"
#include "profile/profile.h"
#include "profile/speller.h"

namespace perfsift::sort {

// What a key's value depends on. It is worked out once for each distinct one of those.
enum class Part : uint8_t {
  Code,       // the sampled frame, or for children costs each frame of the stack
  Attribute,  // the value of Key::attribute
  Parent,     // the innermost frame of the stack that matches --parent, if there is one
};

// What sort of thing a key's values are. It says how --where compares them, and what diff takes out of
// them because it differs between builds or runs.
enum class Kind : uint8_t {
  Text,
  Number,
  Time,
  Command,
  Task,  // "1234:name"
  Binary,
  Function,
  Instruction,  // "function+0x12"
  SourceLine,
  Path,
  Type,
  Field,
  CacheLine,  // "queue+0x40 (pid 1234)"
};

// What a profile must have for a key, besides its attribute.
struct Needs {
  Needs& operator|=(const Needs& other);

  bool symbols = false;
  bool stacks = false;
  bool inlined_frames = false;
  bool parents = false;
  bool debug_info = false;  // only says that its lack is worth a warning
  bool data_types = false;
  bool binaries = false;  // only says that code without a map is worth a warning
};

// What a key describes. An attribute gives a number, a text or a location, and code a location and a frame.
struct Subject {
  const profile::Location& location() const { return *where; }
  dwarf::SourceLine line() const { return frame.line(*where, place); }
  profile::FunctionUse function() const { return frame.function(*where, place); }

  profile::Speller& speller;
  std::string_view argument;                  // the 2 of namespace:2
  const profile::Profile* profile = nullptr;  // null in script, which has none
  uint64_t number = 0;
  std::string_view text;
  const profile::Location* where = nullptr;  // null too for a stack without a parent
  profile::Place place;
  profile::Frame frame;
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
  // It means nothing for a caller, so children costs are off unless asked for.
  bool is_about_sampled_instruction() const { return needs.data_types; }
  bool is_trace_field() const { return !attribute.argument.empty(); }

  std::string_view name;
  std::string_view heading;
  std::string_view help;
  Kind kind = Kind::Text;
  // Both are called from several threads at once.
  Value (*describe)(const Subject&) = nullptr;
  Identity (*identify)(const Subject&) = nullptr;  // without it, equal texts are one value
  Needs needs;
  Part part = Part::Code;
  profile::Attribute attribute;
  std::string_view alias;
  std::string_view argument;
};

class Keys {
 public:
  // With the built-in keys.
  Keys();
  Keys(const Keys&) = delete;

  void add(const Key& key) { keys_.push_back(key); }

  // `name` may start with its event, as sched_switch.prev_pid does. Where JSON or CSV has a member of that
  // name, such as `id`, the key is `field.id`, and `name` is its alias.
  const Key& add_trace_field(const std::string& name);

  // A key for each field of the recording's tracepoints. A field's own name is its key's too, unless another
  // key has that name and can be had from the recording.
  void add_trace_fields(const perfdata::Header& header);

  // By name or alias; null if there is none. The pointer lives as long as this object.
  const Key* find(std::string_view name) const;

  // The same, and makes the key for a name with an argument, such as namespace:2.
  const Key* find_or_make(std::string_view name);

  // The same, but throws an Error with the nearest of the keys' names and `other_names`, or if the recording,
  // which has `events`, lacks what the key needs.
  const Key& get(std::string_view name, std::span<const perfdata::Event> events, std::string_view input_name,
                 std::span<const std::string_view> other_names = {});

  const std::deque<Key>& all() const { return keys_; }

 private:
  std::string_view keep(std::string text) { return names_.emplace_back(std::move(text)); }

  std::deque<Key> keys_;
  std::deque<std::string> names_;
};

}  // namespace perfsift::sort
