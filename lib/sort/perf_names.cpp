#include "sort/perf_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace perfsift::sort {
namespace {

constexpr std::string_view common_keys_of_perf =
    "pid comm comm_nodigit dso symbol parent cpu socket srcline srcfile local_weight weight transaction "
    "trace symbol_size dso_size cgroup cgroup_id ipc_null time code_page_size local_ins_lat ins_lat "
    "local_p_stage_cyc p_stage_cyc addr local_retire_lat retire_lat simd type typeoff symoff typecln "
    "parallelism tgid";
constexpr std::string_view figures_of_perf =
    "overhead latency overhead_sys overhead_us overhead_guest_sys overhead_guest_us overhead_children "
    "latency_children sample period weight1 weight2 weight3 op cache memory snoop dtlb";
constexpr std::string_view other_keys_of_perf =
    "dso_from dso_to symbol_from symbol_to mispredict abort in_tx cycles srcline_from srcline_to ipc_lbr "
    "addr_from addr_to callchain_branch_predicted callchain_branch_abort callchain_branch_cycles "
    "symbol_daddr dso_daddr locked tlb mem dcacheline symbol_iaddr phys_daddr data_page_size blocked "
    "trace_fields";

}  // namespace

std::string_view name_in_perf(std::string_view typed, Precedence precedence) {
  std::array tables = {common_keys_of_perf, figures_of_perf, other_keys_of_perf};
  if (precedence == Precedence::Figures) std::swap(tables[0], tables[1]);
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  for (const std::string_view table : tables)
    for (const std::string_view name : split(table, ' '))
      if (std::ranges::equal(name.substr(0, typed.size()), typed, {}, {}, lower)) return name;
  return typed;
}

bool is_name_of_perf(std::string_view name) {
  return std::ranges::any_of(std::array{common_keys_of_perf, figures_of_perf, other_keys_of_perf},
                             [&](std::string_view table) { return lists_word(table, name); });
}

}  // namespace perfsift::sort
