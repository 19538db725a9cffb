// The memory access of a sample.
#include "access/cache_line.h"
#include "access/sampled_access.h"
#include "base/text.h"
#include "perfdata/data_source.h"
#include "sort/key_tables.h"
#include "symbols/names.h"

namespace perfsift::sort {
namespace {

namespace field = perfdata::field;
using perfdata::DataSource;
using perfdata::Sample;
using profile::SampleView;

template <auto member>
uint64_t read(const SampleView& view) {
  return view.sample.*member;
}

constexpr profile::Attribute data_address{
    .name = "data_address", .requirement = access::with_addresses, .address = access::data_address};
constexpr profile::Attribute data_line{
    .name = "dcacheline", .requirement = access::with_addresses, .datum = access::accessed_line};

// An address from registers takes the instruction, so missing code is worth a warning.
constexpr Key needing_code(Key key) {
  key.needs.symbols = true;
  return key;
}

Value describe_cache_line(const Subject& s) {
  return {access::line_label({s.location(), s.number}, s.place, s.speller)};
}

template <std::string (DataSource::*aspect)() const>
constexpr Key data_source_key(std::string_view name, std::string_view heading, std::string_view help) {
  return attribute_key(name, heading, help, Kind::Text,
                       {"data_source", read<&Sample::data_source>, {field::data_src, "-d"}},
                       [](const Subject& s) { return Value{(DataSource(s.number).*aspect)()}; });
}

Value raw_address(const Subject& s) { return {symbols::name_by_address(s.number), s.number}; }
Value page_size(const Subject& s) { return {page_size_text(s.number), ~s.number}; }

constexpr profile::Requirement with_weights{field::weight | field::weight_struct, "-W"};

constexpr Key access_table[] = {
    number_key("weight", "Weight", "A sample's weight, usually the cycles that a load took.",
               read<&Sample::weight>, with_weights, largest_first, "local_weight"),
    number_key("ins_lat", "INSTR Latency", "The cycles that the whole instruction took.",
               read<&Sample::instruction_latency>, with_weights, largest_first, "local_ins_lat"),
    attribute_key("symbol_daddr", "Data Symbol", "The variable that was accessed, or its address.",
                  Kind::Instruction, data_address, describe_address, identify_address),
    attribute_key("dso_daddr", "Data Object", "The map that holds it.", Kind::Binary, data_address,
                  describe_binary, identify_binary),
    attribute_key("dcacheline", "Data Cacheline",
                  "Its cache line, and the process or the shared memory that has it.", Kind::CacheLine,
                  data_line, describe_cache_line),
    needing_code(number_key(
        "addr", "Address", "Its address at run time.",
        [](const SampleView& view) { return access::data_address(view).value; }, access::with_addresses,
        raw_address)),
    number_key("phys_daddr", "Data Physical Address", "Its physical address.",
               read<&Sample::physical_address>, {field::phys_addr, "--phys-data"}, raw_address),
    number_key("data_page_size", "Data Page Size", "The size of its page.", read<&Sample::data_page_size>,
               {field::data_page_size, "--data-page-size"}, page_size),
    number_key("code_page_size", "Code Page Size", "The size of the instruction's page.",
               read<&Sample::code_page_size>, {field::code_page_size, "--code-page-size"}, page_size),
    data_source_key<&DataSource::operation>("op", "Operation",
                                            "Whether the access was a load, a store or another."),
    data_source_key<&DataSource::level>("mem", "Memory access",
                                        "The cache level or memory that served the access."),
    data_source_key<&DataSource::snoop>("snoop", "Snoop", "What other cores' caches answered."),
    data_source_key<&DataSource::tlb>("tlb", "TLB access", "Where the address was translated."),
    data_source_key<&DataSource::locked>("locked", "Locked", "Whether the access was atomic."),
    data_source_key<&DataSource::blocked>("blocked", "Blocked", "What held up a load."),
};

}  // namespace

std::span<const Key> access_keys() { return access_table; }

}  // namespace perfsift::sort
