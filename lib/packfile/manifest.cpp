#include "packfile/manifest.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace perfsift::packfile {
namespace {

using Json = nlohmann::json;

std::string text_in(const Json& value) {
  const auto& encoded = value.get_ref<const std::string&>();
  std::string bytes;
  for (size_t index = 0; index < encoded.size(); ++index) {
    if (encoded[index] != '%') {
      bytes += encoded[index];
      continue;
    }
    const std::optional<uint8_t> byte = parse_integer<uint8_t>(encoded.substr(index + 1, 2), 16);
    if (!byte) fail("its manifest has a stray '%'");
    bytes += static_cast<char>(*byte);
    index += 2;
  }
  return bytes;
}

uint64_t number_in(const Json& value) {
  if (!value.is_number_unsigned()) fail("its manifest has something else in place of a whole number");
  return value.get<uint64_t>();
}

const Json::array_t& array_in(const Json& value) {
  if (!value.is_array()) fail("its manifest has something else in place of an array");
  return value.get_ref<const Json::array_t&>();
}

Json time_as_json(const std::optional<WallTime>& time) {
  return time ? Json(time->time_since_epoch().count()) : Json();
}

std::optional<WallTime> time_in(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return wall_time(number_in(value));
}

Json original_as_json(const OriginalRecording& original) {
  Json json = {{"name", percent_encoded(original.name)},
               {"created", time_as_json(original.created)},
               {"modified", time_as_json(original.modified)},
               {"data_offset", original.data_offset},
               {"data_size", original.data_size},
               {"trace_bytes", original.trace_bytes},
               {"dropped_records", Json::array()},
               {"damage", Json::array()}};
  for (const auto& [type, count] : original.dropped_records)
    json["dropped_records"].push_back({{"type", type}, {"count", count}});
  for (const std::string& line : original.damage) json["damage"].push_back(percent_encoded(line));
  return json;
}

OriginalRecording original_in(const Json& json) {
  OriginalRecording original{.name = text_in(json.at("name")),
                             .created = time_in(json.at("created")),
                             .modified = time_in(json.at("modified")),
                             .data_offset = number_in(json.at("data_offset")),
                             .data_size = number_in(json.at("data_size")),
                             .trace_bytes = number_in(json.at("trace_bytes"))};
  for (const Json& dropped : array_in(json.at("dropped_records")))
    original.dropped_records[static_cast<uint32_t>(number_in(dropped.at("type")))] =
        number_in(dropped.at("count"));
  for (const Json& line : array_in(json.at("damage"))) original.damage.push_back(text_in(line));
  return original;
}

Json recording_as_json(const PackedRecording& recording) {
  Json json = {{"member", recording.member},
               {"records_offset", recording.records_offset},
               {"records_size", recording.records_size},
               {"buffers", Json::array()},
               {"has_all_registers", recording.has_all_registers},
               {"original", original_as_json(recording.original)}};
  for (const auto& [number, member] : recording.buffer_members)
    json["buffers"].push_back({{"number", number}, {"member", member}});
  return json;
}

PackedRecording recording_in(const Json& json) {
  PackedRecording recording{.member = json.at("member").get<std::string>(),
                            .records_offset = number_in(json.at("records_offset")),
                            .records_size = number_in(json.at("records_size")),
                            .has_all_registers = json.at("has_all_registers").get<bool>(),
                            .original = original_in(json.at("original"))};
  for (const Json& buffer : array_in(json.at("buffers")))
    recording.buffer_members[static_cast<unsigned>(number_in(buffer.at("number")))] =
        buffer.at("member").get<std::string>();
  return recording;
}

Manifest manifest_in(const Json& json) {
  const Json& options = json.at("options");
  Manifest manifest{.recording = recording_in(json.at("recording")),
                    .options = {text_in(options.at("symfs")), text_in(options.at("kallsyms")),
                                text_in(options.at("vmlinux")), text_in(options.at("buildid_dir"))}};
  for (const Json& file : array_in(json.at("files")))
    manifest.files[text_in(file.at("path"))] = {file.at("member").get<std::string>(),
                                                text_in(file.at("role"))};
  for (const Json& answer : array_in(json.at("answers"))) {
    const bool is_error = answer.contains("error");
    manifest.answers[{text_in(answer.at("topic")), text_in(answer.at("subject"))}] = {
        text_in(answer.at(is_error ? "error" : "answer")), is_error};
  }
  return manifest;
}

}  // namespace

std::string percent_encoded(std::string_view bytes) {
  std::string encoded;
  for (const char letter : bytes) {
    if (letter >= ' ' && letter <= '~' && letter != '%') {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(letter));
    }
  }
  return encoded;
}

std::string to_json(const Manifest& manifest) {
  const PackedOptions& options = manifest.options;
  Json json = {{"version", format_version},
               {"recording", recording_as_json(manifest.recording)},
               {"options",
                {{"symfs", percent_encoded(options.symfs)},
                 {"kallsyms", percent_encoded(options.kallsyms)},
                 {"vmlinux", percent_encoded(options.vmlinux)},
                 {"buildid_dir", percent_encoded(options.build_id_cache)}}},
               {"files", Json::array()},
               {"answers", Json::array()}};
  for (const auto& [path, file] : manifest.files)
    json["files"].push_back({{"path", percent_encoded(path)}, {"member", file.member}, {"role", file.role}});
  for (const auto& [question, answer] : manifest.answers)
    json["answers"].push_back({{"topic", question.first},
                               {"subject", percent_encoded(question.second)},
                               {answer.is_error ? "error" : "answer", percent_encoded(answer.text)}});
  return json.dump(1) + "\n";
}

std::optional<Manifest> parse_manifest(std::string_view json) {
  try {
    const Json parsed = Json::parse(json);
    if (number_in(parsed.at("version")) > format_version) return std::nullopt;
    return manifest_in(parsed);
  } catch (const Json::exception&) {
    fail("its manifest is not JSON, or lacks a field");
  }
}

}  // namespace perfsift::packfile
