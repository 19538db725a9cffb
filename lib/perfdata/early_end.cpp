#include "perfdata/early_end.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfsift::perfdata {

void EarlyEndCheck::note(const Record& record, std::endian order) {
  switch (record.type) {
    case RecordType::FinishedInit: has_finished_init_ = true; break;
    case RecordType::Mmap2:
      if (!has_rounds_)
        has_injected_jit_code_ |= as_text(record.body).find("jitted-") != std::string_view::npos;
      break;
    case RecordType::Compressed:
    case RecordType::Compressed2: has_compressed_in_round_ = true; break;
    case RecordType::FinishedRound:
      has_rounds_ = true;
      rounds_follow_samples_ |= last_in_round_ || has_compressed_in_round_;
      last_in_round_ = {};
      has_compressed_in_round_ = false;
      break;
    case RecordType::IdIndex: {
      ByteReader reader(record.body, order, "an index of ids");
      for (uint64_t count = reader.u64(); count > 0; --count) {
        reader.skip(8);
        buffers_ = std::max(buffers_, uint64_t{static_cast<uint32_t>(reader.u64())} + 1);
        reader.skip(16);
      }
      break;
    }
    default: break;
  }
}

bool EarlyEndCheck::ends_within_a_round(const Header& header) const {
  // Old perfs write no rounds. perf inject writes them ahead of the samples that it sorts, or with --jit
  // drops them.
  if (has_rounds_ ? !rounds_follow_samples_ : !has_finished_init_ || has_injected_jit_code_) return false;
  // perf record --off-cpu adds its samples after the last round.
  return last_in_round_ ? !header[last_in_round_].is_bpf_output() : has_compressed_in_round_;
}

std::optional<std::string> EarlyEndCheck::finding(const OpenedRecording& recording, uint64_t latest) const {
  if (recording.has_pipe_format && ends_within_a_round(recording.header))
    return "the recording is cut short: it stops in the middle of what perf was writing, and the samples "
           "after that are missing";
  if (!recording.header.has_buffer_files) return std::nullopt;

  const std::vector<unsigned>& present = recording.buffer_files;
  const uint64_t expected = std::max(buffers_, present.empty() ? 1 : uint64_t{present.back()} + 1);
  if (present.size() < expected) {
    unsigned first = 0;
    while (first < present.size() && present[first] == first) ++first;
    return fmt::format("{} of the {} files that hold its samples {} missing, starting with data.{}",
                       expected - present.size(), expected, expected - present.size() == 1 ? "is" : "are",
                       first);
  }
  if (recording.header.sample_times && latest != 0 && latest < recording.header.sample_times->last)
    return "one of its data.N files is cut short: the last samples are missing";
  return std::nullopt;
}

}  // namespace perfsift::perfdata
