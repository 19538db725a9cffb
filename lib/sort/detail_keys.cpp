#include "perfdata/data_source.h"
#include "sort/key.h"

namespace perfsift::sort {
namespace {

using perfdata::DataSource;
using profile::Detail;
using Describe = Value (*)(const Subject&);

template <profile::LocationId Detail::*end>
Value binary_at(const Subject& s) {
  return {std::string(binary_name(s.profile[s.detail->*end]))};
}
template <profile::LocationId Detail::*end>
Value function_at(const Subject& s) {
  return describe_function(s, s.detail->*end);
}
template <profile::LocationId Detail::*end>
Identity function_identity_at(const Subject& s) {
  return identify_function(s, s.detail->*end);
}
template <profile::LocationId Detail::*end>
Value address_at(const Subject& s) {
  const profile::Location& location = s.profile[s.detail->*end];
  return {.text = s.speller.function_and_offset(location, s.profile.place(s.detail->*end)),
          .mode = location.mode};
}
template <profile::LocationId Detail::*end>
Value line_at(const Subject& s) {
  const profile::Location& location = s.profile[s.detail->*end];
  const profile::Place& place = s.profile.place(s.detail->*end);
  return {s.speller.source_label(location, place, source_line(location, place))};
}
template <std::string (DataSource::*aspect)() const>
Value access(const Subject& s) {
  return {(DataSource(s.detail->data_source).*aspect)()};
}

std::string_view trace_text(const Subject& s) {
  return s.detail->trace && !s.profile[s.detail->trace].text.empty()
             ? std::string_view(s.profile[s.detail->trace].text)
             : "N/A";
}

Value largest_first(uint64_t number) { return {std::to_string(number), ~number}; }

Value mispredicted(const Subject& s) {
  if (!s.detail->mispredicted) return {"N/A"};
  return {*s.detail->mispredicted ? "Y" : "N"};
}

constexpr Key branch_key(std::string_view name, std::string_view heading, std::string_view help,
                         Describe describe, Identity (*identify)(const Subject&) = nullptr) {
  return {name,
          heading,
          help,
          Part::Detail,
          {.symbols = true, .branches = true},
          describe,
          identify,
          "",
          perfdata::field::branch_stack,
          "-b"};
}

constexpr Key data_key(std::string_view name, std::string_view heading, std::string_view help,
                       Describe describe) {
  return {name,     heading, help, Part::Detail,          {.symbols = true, .data_addresses = true},
          describe, nullptr, "",   perfdata::field::addr, "-d"};
}

constexpr Key access_key(std::string_view name, std::string_view heading, std::string_view help,
                         Describe describe) {
  return {name,
          heading,
          help,
          Part::Detail,
          {.data_sources = true},
          describe,
          nullptr,
          "",
          perfdata::field::data_src,
          "-d"};
}

constexpr Key weight_key(std::string_view name, std::string_view alias, std::string_view heading,
                         std::string_view help, Describe describe) {
  return {name,
          heading,
          help,
          Part::Detail,
          {.weights = true},
          describe,
          nullptr,
          alias,
          perfdata::field::weight | perfdata::field::weight_struct,
          "-W"};
}

constexpr auto source = &Detail::branch_from;
constexpr auto target = &Detail::branch_to;

constexpr Key detail_table[] = {
    {"trace",
     "Trace output",
     "A tracepoint's fields.",
     Part::Detail,
     {.traces = true},
     [](const Subject& s) { return Value{std::string(trace_text(s))}; },
     [](const Subject& s) { return Identity{.name = trace_text(s)}; }},
    branch_key("dso_from", "Source Shared Object", "The binary that a branch left.", binary_at<source>),
    branch_key("dso_to", "Target Shared Object", "The binary that it entered.", binary_at<target>),
    branch_key("symbol_from", "Source Symbol", "The function that a branch left.", function_at<source>,
               function_identity_at<source>),
    branch_key("symbol_to", "Target Symbol", "The function that it entered.", function_at<target>,
               function_identity_at<target>),
    branch_key("addr_from", "Source Address", "The branch instruction.", address_at<source>),
    branch_key("addr_to", "Target Address", "Its target.", address_at<target>),
    branch_key("srcline_from", "From Source:Line", "The branch's source line.", line_at<source>),
    branch_key("srcline_to", "To Source:Line", "Its target's source line.", line_at<target>),
    branch_key("mispredict", "Branch Mispredicted", "Y, N, or N/A where the CPU does not say.", mispredicted),
    branch_key("cycles", "Basic Block Cycles", "Cycles since the branch before.",
               [](const Subject& s) {
                 return s.detail->branch_cycles == 0 ? Value{"-"} : largest_first(s.detail->branch_cycles);
               }),
    weight_key("weight", "local_weight", "Weight", "A sample's weight, usually the cycles that a load took.",
               [](const Subject& s) { return largest_first(s.detail->weight); }),
    weight_key("ins_lat", "local_ins_lat", "INSTR Latency", "The cycles that the whole instruction took.",
               [](const Subject& s) { return largest_first(s.detail->instruction_latency); }),
    data_key("symbol_daddr", "Data Symbol", "The variable that was accessed, or its address.",
             address_at<&Detail::data>),
    data_key("dso_daddr", "Data Object", "The map that holds it.", binary_at<&Detail::data>),
    access_key("mem", "Memory access", "The cache level or memory that served the access.",
               access<&DataSource::level>),
    access_key("snoop", "Snoop", "What other cores' caches answered.", access<&DataSource::snoop>),
    access_key("tlb", "TLB access", "Where the address was translated.", access<&DataSource::tlb>),
    access_key("locked", "Locked", "Whether the access was atomic.", access<&DataSource::locked>),
    access_key("blocked", "Blocked", "What held up a load.", access<&DataSource::blocked>),
};

}  // namespace

std::span<const Key> detail_keys() { return detail_table; }

}  // namespace perfsift::sort
