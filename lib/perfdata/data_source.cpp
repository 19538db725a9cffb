#include "perfdata/data_source.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsift::perfdata {
namespace {

// The names, which commas separate, of the bits that are set.
std::string any_of(uint64_t bits, std::string_view names) {
  std::string text;
  for (const std::string_view name : split(names, ',')) {
    if ((bits & 1) != 0) text.append(text.empty() ? "" : " or ").append(name);
    bits >>= 1;
  }
  return text.empty() ? "N/A" : text;
}

// Levels and TLBs both start with the bits "not available", "hit" and "miss".
std::string_view outcome(uint64_t bits) {
  if ((bits & 2) != 0) return " hit";
  return (bits & 4) != 0 ? " miss" : "";
}

}  // namespace

std::string DataSource::operation() const { return any_of(field(1, 4), "LOAD,STORE,PFETCH,EXEC"); }

std::string DataSource::level() const {
  const uint64_t flags = field(5, 14);
  const uint64_t number = field(33, 4);
  constexpr uint64_t number_not_available = 15;
  if (number == 0 || number == number_not_available) {
    if (flags >> 3 == 0) return "N/A";
    return any_of(flags >> 3,
                  "L1,LFB/MAB,L2,L3,Local RAM,Remote RAM (1 hop),Remote RAM (2 hops),Remote Cache (1 hop),"
                  "Remote Cache (2 hops),I/O,Uncached")
        .append(outcome(flags));
  }
  std::string text = field(37, 1) != 0 ? "Remote " : "";
  if (const uint64_t hops = field(43, 3); hops != 0)
    text +=
        any_of(1U << (hops - 1), "core of this node,node of this socket,socket of this board,board") + " ";
  return text + any_of(1U << (number - 1),
                       "L1,L2,L3,L4,L2 MHB,Memory-side Cache,L0,Uncached,CXL,I/O,Any cache,LFB/MAB,RAM,PMEM")
                    .append(outcome(flags));
}

std::string DataSource::snoop() const {
  return any_of(field(20, 4) | field(38, 2) << 4, "None,Hit,Miss,HitM,Fwd,Peer");
}

std::string DataSource::tlb() const {
  return any_of(field(29, 4), "L1,L2,Walker,Fault").append(outcome(field(26, 3)));
}

std::string DataSource::locked() const {
  if (field(24, 1) != 0) return "N/A";
  return field(25, 1) != 0 ? "Yes" : "No";
}

std::string DataSource::blocked() const { return any_of(field(41, 2), "Data,Addr"); }

std::string DataSource::describe() const {
  return fmt::format("|OP {}|LVL {}|SNP {}|TLB {}|LCK {}|BLK  {}", operation(), level(), snoop(), tlb(),
                     locked(), blocked());
}

}  // namespace perfsift::perfdata
