// The branches of perf record -b.
#include "sort/key_tables.h"

namespace perfsift::sort {
namespace {

using profile::Attribute;
using profile::SampleView;

constexpr profile::Requirement with_branches{perfdata::field::branch_stack, "-b"};

constexpr Attribute branch_source{.name = "branch_from",
                                  .requirement = with_branches,
                                  .address = [](const SampleView& view) { return view.branch->from; },
                                  .is_of_branch = true};
constexpr Attribute branch_target{.name = "branch_to",
                                  .requirement = with_branches,
                                  .address = [](const SampleView& view) { return view.branch->to; },
                                  .is_of_branch = true};

// 'Y' if it was mispredicted, 'N' if not, and 0 if the CPU does not say.
uint64_t read_prediction(const SampleView& view) {
  return view.branch->mispredicted() ? 'Y' : view.branch->predicted() ? 'N' : 0;
}

constexpr Attribute prediction{
    .name = "mispredict", .number = read_prediction, .requirement = with_branches, .is_of_branch = true};
constexpr Attribute block_cycles{
    .name = "cycles",
    .number = [](const SampleView& view) -> uint64_t { return view.branch->cycles(); },
    .requirement = with_branches,
    .is_of_branch = true};

constexpr Key branch_table[] = {
    attribute_key("dso_from", "Source Shared Object", "The binary that a branch left.", Kind::Binary,
                  branch_source, describe_binary, identify_binary),
    attribute_key("dso_to", "Target Shared Object", "The binary that it entered.", Kind::Binary,
                  branch_target, describe_binary, identify_binary),
    attribute_key("symbol_from", "Source Symbol", "The function that a branch left.", Kind::Function,
                  branch_source, describe_function, identify_function),
    attribute_key("symbol_to", "Target Symbol", "The function that it entered.", Kind::Function,
                  branch_target, describe_function, identify_function),
    attribute_key("addr_from", "Source Address", "The branch instruction.", Kind::Instruction, branch_source,
                  describe_address, identify_address),
    attribute_key("addr_to", "Target Address", "Its target.", Kind::Instruction, branch_target,
                  describe_address, identify_address),
    attribute_key("srcline_from", "From Source:Line", "The branch's source line.", Kind::SourceLine,
                  branch_source, describe_line),
    attribute_key("srcline_to", "To Source:Line", "Its target's source line.", Kind::SourceLine,
                  branch_target, describe_line),
    attribute_key("mispredict", "Branch Mispredicted", "Y, N, or N/A where the CPU does not say.", Kind::Text,
                  prediction,
                  [](const Subject& s) {
                    return Value{s.number == 0 ? "N/A" : std::string{static_cast<char>(s.number)}};
                  }),
    attribute_key(
        "cycles", "Basic Block Cycles", "Cycles since the branch before.", Kind::Number, block_cycles,
        [](const Subject& s) { return s.number == 0 ? Value{"-"} : largest_first(s); }, identify_number),
};

}  // namespace

std::span<const Key> branch_keys() { return branch_table; }

}  // namespace perfsift::sort
