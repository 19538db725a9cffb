#include "perfdata/trace_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace perfsift::perfdata {
namespace {

constexpr size_t most_trace_fields = 256;
constexpr size_t longest_declaration = 256;

std::optional<std::string_view> after_label(std::string_view text, std::string_view label) {
  return text.starts_with(label) ? std::optional(trim(text.substr(label.size()))) : std::nullopt;
}

std::optional<uint16_t> number_after(std::string_view text, std::string_view label) {
  return parse_integer<uint16_t>(after_label(text, label).value_or(""));
}

// Such as "unsigned long args[6]" or "__data_loc char[] name". Attributes in parentheses are dropped.
bool read_declaration(std::string_view text, TraceField& field) {
  for (int depth = 0; !text.empty(); text = trim(text)) {
    const std::string_view token = text.substr(0, std::max<size_t>(leading_word_size(text), 1));
    text.remove_prefix(token.size());
    if (token == "(" || token == ")") {
      depth += token == "(" ? 1 : -1;
    } else if (token == "[") {
      const std::string_view inside = text.substr(0, text.find(']'));
      field.dimension = inside.empty() || parse_integer<uint16_t>(inside) ? inside : "SOME";
      text.remove_prefix(std::min(inside.size() + 1, text.size()));
    } else if (token == "__data_loc" || token == "__rel_loc") {
      field.place = token == "__data_loc" ? TraceField::Place::Dynamic : TraceField::Place::Relative;
    } else if (depth == 0 && token != "__attribute__") {
      if (token != "*" && leading_word_size(token) == 0) return false;
      if (!field.name.empty()) field.type.append(field.type.empty() ? "" : " ").append(field.name);
      field.name = token;
    }
  }
  return leading_word_size(field.type) > 0 && field.name != "*";
}

std::optional<TraceField> read_trace_field(std::string_view line) {
  const std::vector<std::string_view> parts = split(line, ';');
  if (parts.size() < 3 || parts[0].size() > longest_declaration) return std::nullopt;
  const auto offset = number_after(parts[1], "offset:");
  const auto size = number_after(parts[2], "size:");
  if (!offset || !size) return std::nullopt;
  TraceField field{.offset = *offset, .size = *size, .is_signed = parts.back() == "signed:1"};
  if (!read_declaration(parts[0], field) || (field.place != TraceField::Place::Inline && field.size != 4))
    return std::nullopt;
  return field;
}

}  // namespace

size_t leading_word_size(std::string_view text) {
  const auto is_in_word = [](unsigned char letter) { return letter == '_' || std::isalnum(letter) != 0; };
  return static_cast<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
}

std::optional<Bytes> TraceField::data_in(Bytes record, std::endian order) const {
  const size_t end = size_t{offset} + size;
  if (end > record.size()) return std::nullopt;
  if (place == Place::Inline) return size == 0 ? record.subspan(offset) : record.subspan(offset, size);
  const auto where = load<uint32_t>(&record[offset], order);
  const size_t start = (where & 0xffff) + (place == Place::Relative ? end : 0);
  if (start + (where >> 16) > record.size()) return std::nullopt;
  return record.subspan(start, where >> 16);
}

std::optional<uint64_t> TraceField::number_in(Bytes record, std::endian order) const {
  const std::optional<Bytes> data = data_in(record, order);
  if (!data || dimension || place != Place::Inline) return std::nullopt;
  const auto widened = [&]<class Signed>(Signed) {
    const auto value = load<Signed>(data->data(), order);
    return is_signed ? static_cast<uint64_t>(value) : static_cast<std::make_unsigned_t<Signed>>(value);
  };
  switch (size) {
    case 1: return widened(int8_t{});
    case 2: return widened(int16_t{});
    case 4: return widened(int32_t{});
    case 8: return widened(int64_t{});
    default: return std::nullopt;
  }
}

std::optional<TraceFormat> TraceFormat::parse(std::string_view text) {
  const std::string_view name = after_label(take_line(text), "name:").value_or("");
  const std::optional<uint16_t> id = number_after(take_line(text), "ID:");
  if (name.empty() || !id) return std::nullopt;
  TraceFormat format{name, *id};
  while (!text.empty() && !text.starts_with("print fmt:")) {
    const auto line = after_label(trim(take_line(text)), "field:");
    if (!line) continue;
    const std::optional<TraceField> field = read_trace_field(*line);
    if (!field || format.fields.size() == most_trace_fields) return std::nullopt;
    if (!field->name.starts_with("common_") || field->offset >= 8) format.fields.push_back(*field);
  }
  format.print_format = after_label(text, "print fmt:").value_or("");
  return format;
}

const TraceField* TraceFormat::find(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &TraceField::name);
  return found != fields.end() ? &*found : nullptr;
}

std::optional<std::string> TraceField::text_in(Bytes record, std::endian order) const {
  const std::optional<Bytes> data = data_in(record, order);
  if (!data) return std::nullopt;
  const std::optional<uint64_t> number = number_in(record, order);
  if (!number) return type == "char" || type == "const char" ? std::string(before_nul(*data)) : to_hex(*data);
  if (is_signed) return std::to_string(static_cast<int64_t>(*number));
  const bool looks_like_address = type.ends_with('*') || *number >> 32 != 0;
  return looks_like_address ? fmt::format("{:#x}", *number) : std::to_string(*number);
}

std::string TraceFormat::list_fields(Bytes record, std::endian order) const {
  std::string text;
  for (const TraceField& field : fields)
    if (const std::optional<std::string> value = field.text_in(record, order))
      text.append(text.empty() ? "" : " ").append(field.name).append("=").append(*value);
  return text;
}

}  // namespace perfsift::perfdata
