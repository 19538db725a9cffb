#pragma once

// What /sys/kernel/tracing/events/SYSTEM/NAME/format says:
//   name: sched_wakeup
//   ID: 318
//   format:
//       field:char comm[16];  offset:8;  size:16;  signed:0;
//   print fmt: "comm=%s", REC->comm

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace perfsift::perfdata {

struct TraceField {
  enum class Place : uint8_t {
    Inline,
    Dynamic,   // it holds the offset and the size of its data
    Relative,  // the same, with the offset counted from its end
  };

  // Empty if the data lie outside the record.
  std::optional<Bytes> data_in(Bytes record, std::endian order) const;
  // Empty too if it is no number.
  std::optional<uint64_t> number_in(Bytes record, std::endian order) const;
  // A number, a string, or bytes in hex. Empty if the data lie outside the record.
  std::optional<std::string> text_in(Bytes record, std::endian order) const;

  std::string_view name;
  std::string type;                      // words and stars
  std::optional<std::string> dimension;  // between the brackets of an array
  Place place = Place::Inline;
  uint16_t offset = 0;
  uint16_t size = 0;
  bool is_signed = false;
};

// It points into the text that it was parsed from.
struct TraceFormat {
  // Empty if the text is damaged.
  static std::optional<TraceFormat> parse(std::string_view text);

  const TraceField* find(std::string_view field_name) const;
  // "NAME=VALUE" for each field of the event's own that lies in the record.
  std::string list_fields(Bytes record, std::endian order) const;

  std::string_view name;
  uint16_t id = 0;
  std::vector<TraceField> fields;  // without the common_ ones that every event starts with
  std::string_view print_format;
};

// The length of the run of letters, digits and underscores that `text` starts with.
size_t leading_word_size(std::string_view text);

}  // namespace perfsift::perfdata
