// The memory that a sample accessed: as the hardware recorded it, or else from the registers and the code.
#pragma once

#include "profile/attribute.h"

namespace perfsift::access {

constexpr profile::Requirement with_addresses{
    perfdata::field::addr | perfdata::field::regs_user | perfdata::field::regs_intr, "-d or --user-regs"};

struct SampledAccess {
  RuntimeAddress address;  // 0 if there is none, or it cannot be known
  uint16_t size = 0;       // 0 if unknown
  bool reads = false;
  bool writes = false;
  uint64_t registers = 0;  // those that the address is from, by perf's number
};

// It reads the sampled code even if the address was recorded.
SampledAccess sampled_access(const profile::SampleView& view);
RuntimeAddress data_address(const profile::SampleView& view);

// One of the accesses that ran beside the sample, as Operand::nearby() lists them, chosen by the sample's
// time. It is never to the address that the sample itself has.
struct NearbyAccess {
  SampledAccess access;
  RuntimeAddress instruction;
};
NearbyAccess nearby_access(const profile::SampleView& view);

bool is_page_fault(const perfdata::Event& event);

}  // namespace perfsift::access
