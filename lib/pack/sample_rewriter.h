#pragma once

#include "pack/sample_digests.h"
#include "perfdata/sample_index.h"

namespace perfsift::pack {

// Takes the memory and registers of the process out of sample records. What is left is still a sample of the
// same event.
class SampleRewriter {
 public:
  SampleRewriter(const perfdata::Header& header, const SampleDigests& digests, bool keeps_registers)
      : header_(header), index_(header), digests_(digests), keeps_registers_(keeps_registers) {}

  // The result is valid until the next call.
  Bytes rewritten(Bytes record);

 private:
  void clear(Bytes part);
  void clear_registers(const perfdata::Registers& registers, uint64_t sampled, uint64_t needed);
  void replace_stack(const perfdata::Event& event, const SampleDigest& digest);
  void set_size();

  const perfdata::Header& header_;
  perfdata::SampleIndex index_;
  const SampleDigests& digests_;
  bool keeps_registers_;

  Bytes record_;
  perfdata::Sample sample_;  // which points into that
  std::vector<uint8_t> copy_;
};

}  // namespace perfsift::pack
