#pragma once

// docs/pack.md describes each field.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/wall_time.h"

namespace perfsift::packfile {

constexpr std::string_view manifest_name = "perfsift-pack.json";
constexpr unsigned format_version = 1;

// What the recording's file said before it was rewritten for the pack.
struct OriginalRecording {
  std::string name;
  std::optional<WallTime> created;
  std::optional<WallTime> modified;
  uint64_t data_offset = 0;
  uint64_t data_size = 0;
  uint64_t trace_bytes = 0;
  std::map<uint32_t, uint64_t> dropped_records;  // by type
  std::vector<std::string> damage;
};

struct PackedRecording {
  std::string member;
  // The rest of that member is its header and trailer.
  uint64_t records_offset = 0;
  uint64_t records_size = 0;
  std::map<unsigned, std::string> buffer_members;  // by the N of perf's data.N
  bool has_all_registers = true;
  OriginalRecording original;
};

// The options that the files were sought with.
struct PackedOptions {
  std::string symfs;
  std::string kallsyms;
  std::string vmlinux;
  std::string build_id_cache;
};

struct PackedFile {
  std::string member;
  std::string role;
};

struct Answer {
  std::string text;
  bool is_error = false;
};
using Question = std::pair<std::string, std::string>;  // a topic and a subject

struct Manifest {
  PackedRecording recording;
  PackedOptions options;
  std::map<std::string, PackedFile> files;  // by the path that each was found at
  std::map<Question, Answer> answers;
};

std::string to_json(const Manifest& manifest);
// Empty if it is of a later version. Throws Error if it is damaged.
std::optional<Manifest> parse_manifest(std::string_view json);

// JSON and tar want Unicode, and a path is any bytes. So '%' and all but printable ASCII become %XX.
std::string percent_encoded(std::string_view bytes);

}  // namespace perfsift::packfile
