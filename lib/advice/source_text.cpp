#include "advice/source_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfsift::advice {
namespace {

using typeinfo::Language;

std::string padding_text(const Shape& shape, uint64_t size, int& count) {
  const bool is_rust = shape.declaration.language == Language::Rust;
  std::string name;
  do name = fmt::format("{}padding{}", is_rust ? "_" : "", ++count);
  while (std::ranges::count(shape.pieces, name, &Piece::label) != 0);
  return is_rust ? fmt::format("{}: [u8; {}],", name, size) : fmt::format("char {}[{}];", name, size);
}

}  // namespace

std::vector<std::string> declaration_for(const Shape& shape, const Arrangement& layout) {
  constexpr std::string_view labels[] = {"public:", "protected:", "private:"};
  const typeinfo::Declaration& declaration = shape.declaration;
  const std::string indent(declaration.language == Language::Rust ? 4 : 2, ' ');
  std::vector<std::string> lines = declaration.inner_types;
  lines.insert(lines.end(), declaration.opening.begin(), declaration.opening.end());
  if (declaration.has_more_than_data && declaration.language == Language::Cxx)
    lines.push_back(indent + "// Its functions, types and static members stay as they are.");
  typeinfo::Visibility visibility = declaration.first_visibility;
  int padding_count = 0;
  bool follows_bits = false;
  for (const Arrangement::Item& item : layout.items) {
    if (item.piece == Arrangement::padding) {
      lines.push_back(indent + padding_text(shape, item.extent.size(), padding_count));
      follows_bits = false;
      continue;
    }
    const std::vector<Piece::Part>& parts = shape.pieces[item.piece].parts;
    // Two runs that met would become one memory location, which threads may not write at once.
    if (follows_bits && parts[0].bit_count != 0) lines.push_back(indent + "unsigned char : 0;");
    follows_bits = parts.back().bit_count != 0;
    for (const Piece::Part& part : parts) {
      if (part.text.empty()) continue;
      if (declaration.language == Language::Cxx &&
          std::exchange(visibility, part.visibility) != part.visibility)
        lines.emplace_back(labels[static_cast<size_t>(visibility)]);
      lines.push_back(indent + part.text);
    }
  }
  lines.push_back(declaration.closing);
  return lines;
}

std::vector<std::string> cautions_for(const Shape& shape) {
  std::vector<std::string> cautions;
  if (shape.declaration.language == Language::Rust) {
    cautions.emplace_back(
        "Rust orders fields as it likes, so this order holds only with #[repr(C)]. Fields are dropped in the "
        "order of their declaration. Keep the struct's other attributes, and its lifetimes.");
  } else {
    cautions.emplace_back(
        "Check for code that depends on the order: initialisers without names, offsetof, copies of several "
        "members, files, and other binaries.");
  }
  if (shape.declaration.language == Language::Cxx)
    cautions.emplace_back(
        "Members are constructed in their new order. Keep their default values and `mutable`, which the "
        "debug information does not have.");
  if (shape.declaration.may_lack_atomic)
    cautions.emplace_back("Keep each _Atomic, which DWARF before version 5 does not have.");
  if (shape.declaration.is_generic)
    cautions.emplace_back(
        "It is generic, and shown with the types of this instance. Take only the order from it.");
  return cautions;
}

}  // namespace perfsift::advice
