#pragma once

#include <string>

#include "../support/packed.h"

namespace perfsift::test {

// The tracing data of a recording with one tracepoint, of the system "test".
inline std::string tracing_data_for(std::string_view format, std::string_view constant_strings = "") {
  using namespace std::string_literals;
  return "\027\010Dtracing0.6\0\0\010"s + little_endian(4096U) + "header_page\0"s + little_endian(0UL) +
         "header_event\0"s + little_endian(0UL, 0U, 1U) + "test\0"s + little_endian(1U, format.size()) +
         std::string(format) + little_endian(0U, static_cast<uint32_t>(constant_strings.size())) +
         std::string(constant_strings);
}

}  // namespace perfsift::test
