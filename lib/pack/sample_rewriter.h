#pragma once

#include "pack/sample_digests.h"
#include "pack/stray_callers.h"
#include "perfdata/sample_index.h"

namespace perfsift::pack {

// Takes the memory and registers of the process out of sample records. What is left is still a sample of the
// same event.
class SampleRewriter {
 public:
  // Without `strays`, call chains stay as they are.
  SampleRewriter(const perfdata::Header& header, const SampleDigests& digests, const StrayCallers* strays,
                 bool keeps_registers)
      : header_(header),
        index_(header),
        digests_(digests),
        strays_(strays),
        keeps_registers_(keeps_registers) {}

  // The results are valid until the next call.
  Bytes rewritten(Bytes record);
  // For the record that brings a sample's user frames later.
  Bytes rewritten_deferred_chain(Bytes record);

 private:
  // These change `copy_` where their argument lies in `record_`.
  void clear(Bytes part);
  void replace(const perfdata::Words& words, size_t index, uint64_t value);
  void replace_strays(const perfdata::Words& chain, bool is_in_process);
  void clear_registers(const perfdata::Registers& registers, uint64_t sampled, uint64_t needed);
  void replace_stack(const perfdata::Event& event, const SampleDigest& digest);
  void set_size();

  const perfdata::Header& header_;
  perfdata::SampleIndex index_;
  const SampleDigests& digests_;
  const StrayCallers* strays_;
  bool keeps_registers_;

  Bytes record_;
  perfdata::Sample sample_;  // which points into that
  std::vector<uint8_t> copy_;
};

}  // namespace perfsift::pack
