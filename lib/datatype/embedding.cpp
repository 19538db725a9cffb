#include "datatype/embedding.h"

#include <algorithm>
#include <map>

#include "datatype/analyzer.h"
#include "datatype/fields.h"

namespace perfsift::datatype {
namespace {

struct InnerRecord {
  const Type* type;
  uint64_t offset;
};

class InnerRecordFinder {
 public:
  InnerRecordFinder(Fields& fields, const Access& access) : fields_(fields), access_(access) {}

  // Of a union, only those that all the members in question have there.
  std::vector<InnerRecord> below(const Type& record, uint64_t offset) {
    std::vector<InnerRecord> common;
    if (steps_left_-- <= 0) return common;
    const std::vector<const typeinfo::Member*> members = fields_.members_at(record, offset, access_.how);
    for (const typeinfo::Member* member : members) {
      const std::vector<InnerRecord> own = from(member->type, offset - member->offset);
      if (member == members[0]) common = own;
      std::erase_if(common, [&](const InnerRecord& one) {
        return std::ranges::none_of(own, [&](const InnerRecord& other) {
          return one.offset == other.offset && fields_.types().same(*one.type, *other.type);
        });
      });
    }
    return common;
  }

 private:
  std::vector<InnerRecord> from(const Type* type, uint64_t offset) {
    for (; type->kind == Type::Kind::Array; type = type->element) offset %= type->element->size;
    const bool holds_both = access_.to_alternative == 0 || offset + access_.to_alternative < type->size;
    if (!type->is_record() || !holds_both) return {};
    std::vector<InnerRecord> found = below(*type, offset);
    if (!type->name.empty()) found.push_back({type, offset});
    return found;
  }

  Fields& fields_;
  const Access& access_;
  int steps_left_ = 256;  // damaged debug information can nest types without end
};

}  // namespace

std::optional<uint64_t> offset_inside(const CostedType& inner, const Type& outer, const Access& access,
                                      Fields& fields) {
  if (access.is_span) return std::nullopt;
  for (const auto& [type, offset] : InnerRecordFinder(fields, access).below(outer, access.offset))
    if (type->size == inner.size && fields.types().full_name(*type) == inner.name) return offset;
  return std::nullopt;
}

void add_embedded_costs(std::vector<CostedType>& types) {
  std::map<std::pair<std::string, uint64_t>, size_t> places;
  for (const CostedType& type : types) places.try_emplace({type.name, type.size}, places.size());
  const Analyzer analyzer;
  const size_t outermost_count = types.size();
  for (size_t outer = 0; outer < outermost_count; ++outer) {
    const TypeHandle handle = types[outer].handle;
    analyzer.with_type(handle, [&](const Type& record, Fields& fields) {
      for (size_t index = 0; index < types[outer].uses.size() && !types[outer].uses[index].is_embedded;
           ++index) {
        const CostedType::Use use = types[outer].uses[index];
        if (use.access->is_span) continue;
        for (const auto& [inner, offset] : InnerRecordFinder(fields, *use.access).below(record, use.offset)) {
          const std::string& name = fields.types().full_name(*inner);
          const auto [place, is_new] = places.try_emplace({name, inner->size}, types.size());
          if (is_new) types.push_back({name, inner->size, {handle.binary, inner->id}});
          if (place->second != outer)
            types[place->second].add(
                {use.access, use.costs, offset, true, use.is_division, use.function, use.location});
        }
      }
    });
  }
}

}  // namespace perfsift::datatype
