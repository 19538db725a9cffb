#pragma once

#include <string>
#include <vector>

#include "perfdata/header.h"

namespace perfsift::perfdata {

// The magic and the header's own size. A pipe has nothing more before its records.
constexpr size_t pipe_header_size = 16;

struct Signature {
  std::endian byte_order;
  bool is_pipe;
};

// Throws an Error that says what the bytes are instead, if they do not start a recording.
Signature read_signature(Bytes start);

// Fills `header` from a whole file and returns its records. What an unfinished or cut file lacks is
// added to `damage`.
Bytes read_file_header(Bytes file, Header& header, std::vector<std::string>& damage);

}  // namespace perfsift::perfdata
