#include "advice/shape_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "advice/wording.h"
#include "datatype/layout.h"
#include "typeinfo/rust_spelling.h"
#include "typeinfo/type_spelling.h"

namespace perfsift::advice {
namespace {

using typeinfo::Declaration;
using typeinfo::DeclaredMember;
using typeinfo::Language;
using typeinfo::Member;
using typeinfo::Type;

std::optional<Obstacle> library_obstacle(std::string_view name, const Declaration& declaration) {
  name = typeinfo::without_keyword(name);
  const std::string_view scope = name.substr(0, name.find("::"));
  const bool is_standard = declaration.language == Language::Rust ? typeinfo::is_standard_crate(scope)
                                                                  : scope == "std" || scope == "__gnu_cxx";
  if (is_standard && scope != name) return Obstacle{true, "It is a type of the standard library."};
  constexpr std::string_view system_folders[] = {"/usr/include/", "/usr/local/include/", "/usr/lib/",
                                                 "/usr/bin/../"};
  for (const std::string_view folder : system_folders)
    if (declaration.file.starts_with(folder))
      return Obstacle{true, fmt::format("It is a library's type, from {}.", declaration.file)};
  return std::nullopt;
}

class ShapeReader {
 public:
  ShapeReader(const Type& type, Declaration declaration, datatype::Fields& fields)
      : type_(type),
        fields_(fields),
        types_(fields.types()),
        members_(std::exchange(declaration.members, {})) {
    shape_.size = type.size;
    shape_.alignment = declaration.alignment;
    shape_.declaration = std::move(declaration);
  }

  std::variant<Shape, Obstacle> read() && {
    constexpr size_t most_members = 2000;
    if (members_.empty() || members_.size() > most_members)
      return Obstacle{.reason = members_.empty() ? "It has no members." : "It has too many members."};
    if (is_rust() && members_[0].name.starts_with("__"))
      return Obstacle{.reason = "Its fields have numbers for names, so code depends on their order."};
    if (shape_.declaration.has_byte_order)
      return Obstacle{.reason = "It has a byte order of its own, so its layout looks prescribed."};
    estimate_undefined_members();
    cut_into_pieces();
    fix_bases();
    if (!is_rust()) {
      fix_header();
      fix_open_end();
    }
    if (const std::optional<std::string> oddity = find_oddity())
      return Obstacle{.reason =
                          fmt::format("{}. It may be packed, or have unnamed bit-fields, markers or members "
                                      "that overlap, so its layout looks prescribed.",
                                      *oddity)};
    return std::move(shape_);
  }

 private:
  bool is_rust() const { return shape_.declaration.language == Language::Rust; }

  void estimate_undefined_members() {
    for (size_t index = 0; index < members_.size(); ++index) {
      DeclaredMember& member = members_[index];
      if (member.type->kind != Type::Kind::Declared) continue;
      const uint64_t end = index + 1 < members_.size() ? members_[index + 1].offset : type_.size;
      member.size = std::max(end, member.offset) - member.offset;
      member.alignment = std::gcd(std::gcd(member.offset, member.size), uint64_t{types_.pointer_size()});
      shape_.alignment = std::max(shape_.alignment, member.alignment);
      if (!std::exchange(has_estimates_, true))
        shape_.notes.push_back(fmt::format(
            "The debug information does not define {}, so its size is taken from the room that it has.",
            types_.full_name(*member.type)));
    }
  }

  std::string name_of(const DeclaredMember& member) {
    if (member.is_base || member.is_artificial) return {};
    return member.name.empty() ? types_.full_name(*member.type) : std::string(member.name);
  }

  void cut_into_pieces() {
    for (size_t index = 0; index < members_.size(); ++index) {
      const DeclaredMember& member = members_[index];
      const bool continues = index > 0 && (member.is_declared_with_previous ||
                                           (member.bit_count != 0 && members_[index - 1].bit_count != 0));
      if (!continues) {
        shape_.pieces.push_back({.now = {member.offset}, .is_array = member.type->kind == Type::Kind::Array});
        first_members_.push_back(index);
      }
      Piece& piece = shape_.pieces.back();
      const std::string name = name_of(member);
      piece.parts.push_back({name, member.bit_count != 0 ? member.type->size : member.size, member.alignment,
                             member.bit_count, member.text, member.visibility});
      piece.label.append(continues ? "|" : "").append(name.empty() ? datatype::member_label(member) : name);
      piece.alignment = std::max(piece.alignment, member.alignment);
      piece.now.end = std::max(piece.now.end, member.offset + member.size);
    }
    shape_.end_movable = shape_.pieces.size();
  }

  void fix_first(size_t count) {
    if (count <= shape_.first_movable) return;
    shape_.first_movable = count;
    shape_.start = shape_.pieces[count - 1].now.end;
  }

  // Members go into the last padding of a base class unless that is plain old data, which the DWARF does
  // not say. Where the first member does not show it either, that member stays, and settles the start.
  void fix_bases() {
    uint64_t end_of_data = 0;
    uint64_t end_of_padding = 0;
    for (size_t piece = 0; piece < shape_.pieces.size(); ++piece) {
      const DeclaredMember& member = members_[first_members_[piece]];
      if (!member.is_base && !member.is_artificial) continue;
      shape_.first_movable = piece + 1;
      if (datatype::is_empty_class(types_, *member.type)) continue;
      const bool has_members = member.is_base && member.type->is_record();
      end_of_data =
          member.offset + (has_members ? datatype::end_of_members(types_, *member.type) : member.size);
      end_of_padding =
          has_members && lends_its_padding(*member.type) ? end_of_data : member.offset + member.size;
    }
    if (shape_.first_movable == shape_.pieces.size()) return;
    const Piece& first = shape_.pieces[shape_.first_movable];
    const bool follows_data = first.place(end_of_data).start == first.now.start;
    const bool follows_padding = first.place(end_of_padding).start == first.now.start;
    shape_.start = follows_data ? end_of_data : end_of_padding;
    if (follows_data == follows_padding && end_of_data != end_of_padding) fix_first(shape_.first_movable + 1);
  }

  // Only where that is certain: it has a virtual table, and no base whose own padding is in doubt.
  bool lends_its_padding(const Type& base) {
    const std::span<const Member> members = types_.members(base);
    return !members.empty() && !members.back().is_base &&
           (members[0].is_base || members[0].is_virtual_table_pointer());
  }

  // C has no base classes, so programs cast between structs that start alike, or to a first member.
  void fix_header() {
    const Declaration& declaration = shape_.declaration;
    if (shape_.first_movable > 0 || declaration.has_more_than_data || declaration.is_generic) return;
    const auto is_same = [&](const Member& a, const Member& b) {
      return a.name == b.name && a.offset == b.offset && a.size == b.size &&
             types_.full_name(*a.type) == types_.full_name(*b.type);
    };
    const std::span<const Member> own = types_.members(type_);
    const Type* twin = nullptr;
    size_t shared = 0;
    for (const Type* other : types_.records_around(type_)) {
      const auto count =
          static_cast<size_t>(std::ranges::mismatch(own, types_.members(*other), is_same).in1 - own.begin());
      if (count <= shared || types_.same(*other, type_)) continue;
      shared = count;
      twin = other;
    }
    if (twin != nullptr) {
      fix_first(
          static_cast<size_t>(std::ranges::lower_bound(first_members_, shared) - first_members_.begin()));
      std::vector<std::string> labels;
      labels.reserve(shape_.first_movable);
      for (size_t piece = 0; piece < shape_.first_movable; ++piece)
        labels.push_back(shape_.pieces[piece].label);
      shape_.notes.push_back(
          fmt::format("{} {} first, since {} starts the same way and code may cast between them.",
                      listed(labels), labels.size() == 1 ? "stays" : "stay", types_.full_name(*twin)));
    } else if (declaration.language == Language::C && members_[0].type->kind == Type::Kind::Struct) {
      fix_first(1);
      shape_.notes.push_back(fmt::format("{} stays first, since code may cast between it and the whole.",
                                         shape_.pieces[0].label));
    }
  }

  void fix_open_end() {
    if (shape_.first_movable == shape_.end_movable || !fields_.may_run_on(*members_.back().type)) return;
    --shape_.end_movable;
    shape_.notes.push_back(fmt::format("{} stays last, since it may run past the end of the struct.",
                                       shape_.pieces.back().label));
  }

  // The DWARF has neither attributes nor unnamed bit-fields. So the rules by which other orders are laid out
  // are trusted only if they give the present layout.
  std::optional<std::string> find_oddity() {
    uint64_t cursor = shape_.start;
    for (size_t index = shape_.first_movable; index < shape_.pieces.size(); ++index) {
      const Piece& piece = shape_.pieces[index];
      std::vector<uint64_t> first_bits;
      cursor = piece.place(cursor, &first_bits).end;
      const bool is_marker = piece.now.size() == 0 && shape_.can_move(index) && !is_rust();
      if (is_marker || piece.alignment > shape_.alignment ||
          !std::ranges::equal(first_bits,
                              std::span(members_).subspan(first_members_[index], first_bits.size()), {}, {},
                              &DeclaredMember::first_bit))
        return fmt::format("The usual rules do not explain the member {}", piece.label);
    }
    if (shape_.first_movable == shape_.pieces.size()) return std::nullopt;
    if (shape_.declaration.has_virtual_bases && shape_.size_for(cursor) < shape_.size) {
      shape_.size_of_virtual_bases = shape_.size - shape_.size_for(cursor);
      shape_.notes.emplace_back("Its virtual bases follow the members, so the new size is an estimate.");
    }
    if (shape_.size_for(cursor) != shape_.size) return "The usual rules do not explain its size";
    return std::nullopt;
  }

  const Type& type_;
  datatype::Fields& fields_;
  typeinfo::Types& types_;
  std::vector<DeclaredMember> members_;
  std::vector<size_t> first_members_;  // by piece
  Shape shape_;
  bool has_estimates_ = false;
};

}  // namespace

std::variant<Shape, Obstacle> read_shape(const Type& type, datatype::Fields& fields) {
  if (type.kind == Type::Kind::Union)
    return Obstacle{.reason = "Its members overlap, so they have no order."};
  if (type.kind != Type::Kind::Struct) return Obstacle{.reason = "It has no members."};
  std::optional<Declaration> declaration = fields.types().declaration(type);
  if (!declaration)
    return Obstacle{.reason = "It takes the DWARF of a C, C++ or Rust program to write its declaration."};
  if (auto obstacle = library_obstacle(fields.types().full_name(type), *declaration))
    return *std::move(obstacle);
  return ShapeReader(type, *std::move(declaration), fields).read();
}

}  // namespace perfsift::advice
