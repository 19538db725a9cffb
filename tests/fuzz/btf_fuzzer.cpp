// BTF, read as a kernel's and then as a module's that continues it: every type, with its name and members.
#include <bpf/btf.h>

#include "harness.h"
#include "typeinfo/btf_types.h"

namespace perfsift::fuzz {
namespace {

void read_all_types(const symbols::Btf& btf) {
  typeinfo::BtfTypes types(btf);
  for (uint32_t id = 1; btf.type(id) != nullptr; ++id) {
    const typeinfo::Type& type = types.definition(types.at(id));
    types.full_name(type);
    types.parameters(type);
    types.target(type);
    expect(type.size < typeinfo::Type::largest_size, "no size overflows a sum");
    expect(type.kind != typeinfo::Type::Kind::Array || type.element->size != 0, "an element has a size");
    for (const typeinfo::Member& member : types.members(type)) types.full_name(*member.type);
  }
  types.array_of_words();
  if (const auto variable = btf.per_cpu_variable_at(8)) types.at(variable->id);
}

}  // namespace

void try_input(Bytes input) {
  const Bytes first = symbols::find_btf(input, std::endian::little);
  const std::shared_ptr<const symbols::Btf> kernel = symbols::Btf::open(first.empty() ? input : first);
  if (!kernel) return;
  read_all_types(*kernel);
  if (first.empty()) return;
  const Bytes rest = input.subspan(static_cast<size_t>(first.data() - input.data()) + first.size());
  if (const auto module = symbols::Btf::open(rest, kernel)) read_all_types(*module);
}

}  // namespace perfsift::fuzz
