#include "datatype/layout.h"

#include <algorithm>
#include <map>

#include "datatype/fields.h"

namespace perfsift::datatype {
namespace {

class LayoutMaker {
 public:
  struct Touch {
    const CostedType::Use* use;
    uint64_t offset;  // in the type at hand
  };

  explicit LayoutMaker(Fields& fields) : fields_(fields) {}

  void add_members(const Type& record, uint64_t start, uint32_t depth, std::span<const Touch> touches) {
    constexpr uint32_t deepest = 32;
    constexpr size_t most_lines = 100'000;
    if (depth > deepest || lines.size() > most_lines) return;
    std::map<const dwarf::Member*, std::vector<Touch>> by_member;
    for (const Touch& touch : touches)
      for (const dwarf::Member* member : fields_.members_at(record, touch.offset, touch.use->access->how))
        by_member[member].push_back({touch.use, touch.offset - member->offset});

    uint64_t end = 0;
    for (const dwarf::Member& member : fields_.types().members(record)) {
      const bool is_empty_base =
          member.is_base && member.size == 1 &&
          std::ranges::all_of(fields_.types().members(*member.type), &dwarf::Member::is_base);
      if (is_empty_base) continue;
      add_hole(start, end, member.offset, depth);
      end = std::max(end, member.offset + member.size);
      add_member(member, start + member.offset, depth, by_member[&member]);
    }
    add_hole(start, end, record.size, depth);
  }

  std::vector<LayoutLine> lines;

 private:
  void add_hole(uint64_t start, uint64_t from, uint64_t to, uint32_t depth) {
    if (from < to) lines.push_back({LayoutLine::Kind::Hole, depth, start + from, to - from});
  }

  void add_member(const dwarf::Member& member, uint64_t start, uint32_t depth, std::vector<Touch>& touches) {
    LayoutLine line{member.is_base ? LayoutLine::Kind::Base : LayoutLine::Kind::Field,
                    depth,
                    start,
                    member.size,
                    member.bit_count,
                    std::string(member.is_base ? "" : member_label(member)),
                    fields_.types().full_name(*member.type)};
    for (const Touch& touch : touches) {
      line.costs.resize(touch.use->costs.size());
      for (size_t column = 0; column < line.costs.size(); ++column)
        line.costs[column] += touch.use->costs[column];
    }
    lines.push_back(std::move(line));
    const Type* inner = member.type;
    for (; inner->kind == Type::Kind::Array; inner = inner->element)
      for (Touch& touch : touches) touch.offset %= inner->element->size;
    const bool is_anonymous = member.name.empty() && !member.is_base;
    if (inner->is_record() && (is_anonymous || !touches.empty()))
      add_members(*inner, start, depth + 1, touches);
  }

  Fields& fields_;
};

// Globals without fields share a type, so each gets a line.
std::vector<LayoutLine> lay_out_scalar(const CostedType& type) {
  std::map<std::string_view, std::vector<AccessCost>> by_variable;
  for (const CostedType::Use& use : type.uses) {
    std::vector<AccessCost>& costs = by_variable[use.access->field];
    costs.resize(use.costs.size());
    for (size_t column = 0; column < costs.size(); ++column) costs[column] += use.costs[column];
  }
  std::vector<LayoutLine> lines;
  lines.reserve(by_variable.size());
  for (auto& [name, costs] : by_variable)
    lines.push_back({.size = type.any_access().type_size,
                     .name = std::string(name),
                     .type = type.any_access().type,
                     .costs = std::move(costs)});
  return lines;
}

}  // namespace

std::vector<LayoutLine> lay_out(const CostedType& type, const Analyzer& analyzer) {
  std::vector<LayoutLine> lines;
  analyzer.with_type(type.any_access().handle, [&](const Type& found, Fields& fields) {
    if (!found.is_record()) return;
    std::vector<LayoutMaker::Touch> touches;
    touches.reserve(type.uses.size());
    for (const CostedType::Use& use : type.uses) touches.push_back({&use, use.access->offset});
    LayoutMaker maker(fields);
    maker.add_members(found, 0, 0, touches);
    lines = std::move(maker.lines);
  });
  return lines.empty() ? lay_out_scalar(type) : lines;
}

}  // namespace perfsift::datatype
