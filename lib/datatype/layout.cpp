#include "datatype/layout.h"

#include <algorithm>
#include <map>

#include "datatype/fields.h"

namespace perfsift::datatype {
namespace {

void add_cost(LayoutLine& line, const CostedType::Use& use) {
  line.accesses.push_back(use.access);
  line.costs.resize(use.costs.size());
  for (size_t column = 0; column < line.costs.size(); ++column) line.costs[column] += use.costs[column];
  if (use.is_division) line.division_samples += samples_in(use.costs);
}

class LayoutMaker {
 public:
  struct Use {
    const CostedType::Use* use;
    uint64_t offset;  // in the type at hand
    uint32_t to_alternative;
  };

  explicit LayoutMaker(Fields& fields) : fields_(fields) {}

  // `base_size` is set if the record is a base class, whose virtual bases lie elsewhere.
  void add_members(const Type& record, uint64_t start, uint32_t depth, std::span<const Use> uses,
                   std::optional<uint64_t> base_size = std::nullopt) {
    constexpr uint32_t deepest = 32;
    constexpr size_t most_lines = 100'000;
    if (depth > deepest || lines.size() > most_lines) return;
    std::map<const typeinfo::Member*, std::vector<Use>> by_member;
    for (const Use& use : uses) {
      const isa::MemoryAccess& how = use.use->access->how;
      const uint64_t second = use.offset + use.to_alternative;
      std::vector<const typeinfo::Member*> others;
      if (use.to_alternative != 0) others = fields_.members_at(record, second, how);
      for (const typeinfo::Member* member : fields_.members_at(record, use.offset, how))
        by_member[member].push_back(
            {use.use, use.offset - member->offset, std::erase(others, member) != 0 ? use.to_alternative : 0});
      for (const typeinfo::Member* member : others)
        by_member[member].push_back({use.use, second - member->offset, 0});
    }

    const std::vector<const Type*> shared = virtual_bases_of(record);
    const std::span<const typeinfo::Member> members = fields_.types().members(record);
    uint64_t end = 0;
    for (const typeinfo::Member& member : members) {
      if (member.is_base && is_empty_class(fields_.types(), *member.type)) continue;
      // A virtual base that has only a virtual table may come first, and lend its pointer.
      add_gap(start, end, member.offset, depth, end == 0 ? shared : std::vector<const Type*>(), uses);
      const uint64_t size = member.is_base ? size_as_base(member, members) : member.size;
      end = std::max(end, member.offset + size);
      add_member(member, start + member.offset, size, depth, by_member[&member]);
    }
    add_gap(start, end, base_size.value_or(record.size), depth,
            base_size && end != 0 ? std::vector<const Type*>() : shared, uses);
  }

  std::vector<LayoutLine> lines;

 private:
  // Those of its bases too.
  std::vector<const Type*> virtual_bases_of(const Type& record) {
    constexpr size_t most_classes = 256;
    std::vector<const Type*> found;
    std::vector<const Type*> classes{&record};
    for (size_t next = 0; next < std::min(classes.size(), most_classes); ++next) {
      const Type& type = *classes[next];
      for (const typeinfo::Member& member : fields_.types().members(type))
        if (member.is_base) classes.push_back(member.type);
      for (const auto& [base, slot] : fields_.types().virtual_bases(type)) {
        if (is_empty_class(fields_.types(), *base) || std::ranges::count(found, base) != 0) continue;
        found.push_back(base);
        classes.push_back(base);
      }
    }
    return found;
  }

  // A derived class may put its own members in a base's last padding.
  uint64_t size_as_base(const typeinfo::Member& base, std::span<const typeinfo::Member> members) {
    const uint64_t size =
        virtual_bases_of(*base.type).empty() ? base.size : end_of_members(fields_.types(), *base.type);
    const auto next = std::ranges::upper_bound(members, base.offset, {}, &typeinfo::Member::offset);
    return next == members.end() ? size : std::min(size, next->offset - base.offset);
  }

  // The DWARF does not say where each virtual base lies, so those that fit share one line.
  void add_gap(uint64_t start, uint64_t from, uint64_t to, uint32_t depth,
               const std::vector<const Type*>& virtual_bases, std::span<const Use> uses) {
    if (from >= to) return;
    LayoutLine& line = lines.emplace_back(LayoutLine{LayoutLine::Kind::Hole, depth, start + from, to - from});
    for (const Type* base : virtual_bases) {
      if (end_of_members(fields_.types(), *base) > line.size) continue;
      line.kind = LayoutLine::Kind::Base;
      line.type.append(line.type.empty() ? "virtual " : ", virtual ")
          .append(fields_.types().full_name(*base));
    }
    for (const Use& use : uses)
      if (line.kind == LayoutLine::Kind::Base && use.offset >= from && use.offset < to)
        add_cost(line, *use.use);
  }

  void add_member(const typeinfo::Member& member, uint64_t start, uint64_t size, uint32_t depth,
                  std::vector<Use>& uses) {
    LayoutLine line{member.is_base ? LayoutLine::Kind::Base : LayoutLine::Kind::Field,
                    depth,
                    start,
                    size,
                    member.bit_count,
                    std::string(member.is_base ? "" : member_label(member)),
                    fields_.types().full_name(*member.type)};
    for (const Use& use : uses) add_cost(line, *use.use);
    lines.push_back(std::move(line));
    const Type* inner = member.type;
    for (; inner->kind == Type::Kind::Array; inner = inner->element)
      for (Use& use : uses) use.offset %= inner->element->size;
    const bool is_anonymous = member.name.empty() && !member.is_base;
    if (inner->is_record() && (is_anonymous || !uses.empty()))
      add_members(*inner, start, depth + 1, uses, member.is_base ? std::optional(size) : std::nullopt);
  }

  Fields& fields_;
};

// Scalars share a type, so each variable, or each pointer to them, gets a line.
std::vector<LayoutLine> lay_out_scalar(const CostedType& type) {
  std::map<std::string_view, LayoutLine> by_variable;
  for (const CostedType::Use& use : type.uses) add_cost(by_variable[use.access->field], use);
  std::vector<LayoutLine> lines;
  lines.reserve(by_variable.size());
  for (auto& [name, line] : by_variable) {
    line.size = type.size;
    line.name = name;
    line.type = type.name;
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

bool is_empty_class(typeinfo::Types& types, const Type& type) {
  return type.size == 1 && std::ranges::all_of(types.members(type), &typeinfo::Member::is_base);
}

uint64_t end_of_members(typeinfo::Types& types, const Type& record) {
  constexpr int deepest = 32;
  uint64_t start = 0;
  const Type* type = &record;
  for (int depth = 0; depth < deepest; ++depth) {
    const std::span<const typeinfo::Member> members = types.members(*type);
    if (members.empty()) break;
    const typeinfo::Member& last = *std::ranges::max_element(
        members, {}, [&](const typeinfo::Member& member) { return std::pair(member.offset, member.size); });
    if (!last.is_base || !last.type->is_record()) return start + last.offset + last.size;
    start += last.offset;
    type = last.type;
  }
  return start + std::min<uint64_t>(type->size, types.pointer_size());
}

std::vector<LayoutLine> lay_out(const CostedType& type, const Analyzer& analyzer) {
  std::vector<LayoutLine> lines;
  analyzer.with_type(type.handle, [&](const Type& found, Fields& fields) {
    if (!found.is_record()) return;
    std::vector<LayoutMaker::Use> uses;
    uses.reserve(type.uses.size());
    LayoutLine spans{.kind = LayoutLine::Kind::Span, .size = type.size};
    for (const CostedType::Use& use : type.uses) {
      if (use.access->is_span)
        add_cost(spans, use);
      else
        uses.push_back({&use, use.offset, use.access->to_alternative});
    }
    LayoutMaker maker(fields);
    maker.add_members(found, 0, 0, uses);
    lines = std::move(maker.lines);
    if (!spans.costs.empty()) lines.push_back(std::move(spans));
  });
  return lines.empty() ? lay_out_scalar(type) : lines;
}

std::optional<uint64_t> alignment_of(const CostedType& type, const Analyzer& analyzer) {
  std::optional<uint64_t> alignment;
  analyzer.with_type(type.handle,
                     [&](const Type& found, Fields& fields) { alignment = fields.types().alignment(found); });
  return alignment;
}

}  // namespace perfsift::datatype
