#include "symbols/name_match.h"

#include <elf.h>

#include <algorithm>

#include "base/text.h"
#include "elf/symbols.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"

namespace perfsift::symbols {
namespace {

// Blanks do not count, and "…" stands for the rest of its list, as in a name that a report has folded.
bool text_matches(std::string_view text, std::string_view typed) {
  constexpr std::string_view ellipsis = "…";
  for (size_t at = 0; at < text.size() || !typed.empty();) {
    if (typed.starts_with(ellipsis) && at > 0 && (text[at - 1] == '<' || text[at - 1] == '(')) {
      at = std::min(past_closing_bracket(text, at - 1) - 1, text.size());
      typed.remove_prefix(ellipsis.size());
    } else if (typed.starts_with(' ')) {
      typed.remove_prefix(1);
    } else if (at < text.size() && (text[at] == ' ' || typed.starts_with(text[at]))) {
      if (text[at++] != ' ') typed.remove_prefix(1);
    } else {
      return false;
    }
  }
  return true;
}

bool is_left_out_or_matches(std::string_view text, std::string_view typed) {
  return typed.empty() || text_matches(text, typed);
}

bool part_matches(const NamePart& part, const NamePart& typed) {
  return text_matches(part.identifier, typed.identifier) &&
         is_left_out_or_matches(part.arguments, typed.arguments) &&
         is_left_out_or_matches(part.parameters, typed.parameters) &&
         is_left_out_or_matches(part.qualifiers, typed.qualifiers);
}

NameMatch match_parts(std::span<const NamePart> parts, std::span<const NamePart> typed) {
  for (; !typed.empty() && !parts.empty() && part_matches(parts.back(), typed.back());
       typed = typed.first(typed.size() - 1))
    parts = parts.first(parts.size() - 1);
  // No user types "(anonymous namespace)::", so it is no scope that is left out.
  const auto is_anonymous = [](const NamePart& part) { return part.identifier == "(anonymous namespace)"; };
  if (typed.empty())
    return std::ranges::all_of(parts, is_anonymous) ? NameMatch::Whole : NameMatch::TrailingPart;
  if (parts.empty()) return NameMatch::None;
  if (is_anonymous(parts.back())) return match_parts(parts.first(parts.size() - 1), typed);

  // A method also goes by its plain type: "Tree.Put" for "(*Tree).Put", "Tree::drop" for "<Tree as
  // Drop>::drop".
  std::vector<NamePart> plain_typed(typed.begin(), typed.end());
  if (typed.back().identifier.starts_with("(*"))
    plain_typed.back() = QualifiedName(typed.back().self_type()).parts.back();
  for (const std::string_view type : {parts.back().self_type(), parts.back().trait()}) {
    if (type.empty()) continue;
    std::vector<NamePart> plain(parts.begin(), parts.end() - 1);
    std::ranges::copy(QualifiedName(type).parts, std::back_inserter(plain));
    if (!part_matches(plain.back(), plain_typed.back())) continue;
    const NameMatch match =
        match_parts(std::span(plain).first(plain.size() - 1), std::span(plain_typed).first(typed.size() - 1));
    // Those two yield to a function that has the plain name.
    const bool is_other_name = !parts.back().trait().empty() || parts.back().identifier.starts_with("(*") !=
                                                                    typed.back().identifier.starts_with("(*");
    if (match != NameMatch::None) return is_other_name ? NameMatch::TrailingPart : match;
  }
  return NameMatch::None;
}

// Typed without its file, "py::parse" reads as a function in the namespace py.
std::span<const NamePart> typed_parts_for(const QualifiedName& name, const QualifiedName& typed) {
  const bool has_tag = name.prefix == "py::" && typed.parts.size() > 1 && typed.parts[0].identifier == "py" &&
                       typed.parts[1].separator == "::";
  return std::span(typed.parts).subspan(has_tag ? 1 : 0);
}

NameMatch match_name(const QualifiedName& name, const QualifiedName& typed) {
  if (name.is_plt_stub != typed.is_plt_stub || (!typed.suffix.empty() && typed.suffix != name.suffix) ||
      !is_left_out_or_matches(name.prefix, typed.prefix))
    return NameMatch::None;
  // With parameters, the name says all: "f(int)" is not "f<int>(int)", nor "f(int) const", where it exists.
  const NamePart& last = name.parts.back();
  const NamePart& last_typed = typed.parts.back();
  const bool leaves_out_more =
      !last_typed.parameters.empty() &&
      (last.arguments.empty() != last_typed.arguments.empty() || last.qualifiers != last_typed.qualifiers);
  const NameMatch match = match_parts(name.parts, typed_parts_for(name, typed));
  return leaves_out_more ? std::min(match, NameMatch::TrailingPart) : match;
}

// The last identifier, less the lists that a conversion's may have folded.
std::string_view lookup_key(const QualifiedName& name) {
  const std::string_view last = name.parts.back().identifier;
  return last.substr(0, last.find_first_of("<("));
}

// Letters of `identifier` that mangling leaves as they are; perhaps none.
std::string_view unmangled_letters(std::string_view identifier) {
  if (identifier.starts_with('~')) identifier.remove_prefix(1);
  const bool is_abbreviated = identifier.starts_with("operator") || identifier.starts_with("basic_") ||
                              identifier == "allocator" || identifier == "this";
  return !is_abbreviated && std::ranges::all_of(identifier, is_identifier_character) ? identifier : "";
}

std::vector<ElfAddress> addresses_of_alias(const Binary& binary, std::string_view name) {
  const std::string variant = "__" + std::string(name) + "_";
  std::vector<ElfAddress> aliased;
  std::vector<ElfAddress> variants;
  bool is_ifunc = false;
  for (const elf::File* file : {binary.image(), binary.debug_file()}) {
    if (file == nullptr) continue;
    for (const int type : {SHT_DYNSYM, SHT_SYMTAB}) {
      const elf::SymbolTable table(*file, file->find_section_of_type(type));
      for (size_t index = 0; index < table.size(); ++index) {
        if (!table.name_starts_with(index, name) && !table.name_starts_with(index, variant)) continue;
        const elf::Symbol symbol = table[index];
        if (!symbol.defined) continue;
        if (symbol.type == STT_GNU_IFUNC && symbol.name == name) is_ifunc = true;
        if (symbol.type == STT_FUNC && symbol.name == name) aliased.push_back(symbol.address);
        if (symbol.type == STT_FUNC && symbol.name.starts_with(variant)) variants.push_back(symbol.address);
      }
    }
  }
  return is_ifunc ? variants : aliased;
}

}  // namespace

NameMatcher::NameMatcher(std::vector<std::string> typed) : typed_(std::move(typed)) {
  patterns_.reserve(typed_.size());
  for (size_t index = 0; index < typed_.size(); ++index) {
    by_text_.try_emplace(typed_[index], index);
    const auto [name, file] = split_file_label(typed_[index]);
    Pattern& pattern = patterns_.emplace_back(Pattern{QualifiedName(name), file, {}});
    const std::string_view last = pattern.name.parts.back().identifier;
    pattern.needle = unmangled_letters(last);
    by_last_identifier_[lookup_key(pattern.name)].push_back(index);
  }
}

// Some work costs a pass for each name. A long list comes from a tool, which has the names as they are shown.
bool NameMatcher::is_short_list() const { return typed_.size() <= 16; }

bool NameMatcher::may_match(std::string_view raw_name) const {
  return !is_short_list() || std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return raw_name.find(pattern.needle) != std::string_view::npos;
  });
}

void NameMatcher::for_each_match(std::string_view name, FunctionRef<void(size_t, NameMatch)> visit) const {
  const auto visit_if_typed = [&](std::string_view text) {
    if (const auto found = by_text_.find(text); found != by_text_.end())
      visit(found->second, NameMatch::Whole);
  };
  visit_if_typed(name);
  if (!may_match(name)) return;
  const auto visit_matches = [&](std::string_view text) {
    visit_if_typed(text);
    const QualifiedName parsed(text);
    const auto candidates = by_last_identifier_.find(lookup_key(parsed));
    if (candidates == by_last_identifier_.end()) return;
    for (const size_t index : candidates->second)
      if (const NameMatch match = match_name(parsed, patterns_[index].name); match != NameMatch::None)
        visit(index, match);
  };
  const std::string demangled = demangle(name);
  visit_matches(demangled);
  if (const std::string method = jit_method_name(demangled); method != demangled) visit_matches(method);
  // The number that OCaml adds to a name is no part of its source.
  if (const size_t number = demangled.rfind('_'); name.starts_with("caml") && demangled != name &&
                                                  number != std::string::npos &&
                                                  parse_integer<unsigned>(demangled.substr(number + 1)))
    visit_matches(demangled.substr(0, number));
}

std::vector<bool> NameMatcher::whole_matches_in(const Binary& binary) const {
  std::vector<bool> found(typed_.size());
  for (const Symbol& symbol : binary.functions())
    for_each_match(symbol.raw_name, [&](size_t index, NameMatch match) {
      if (match == NameMatch::Whole) found[index] = true;
    });
  for (const Alias& alias : aliases_in(binary)) found[alias.index] = true;
  return found;
}

std::vector<NameMatcher::Alias> NameMatcher::aliases_in(const Binary& binary) const {
  std::vector<Alias> aliases;
  for (size_t index = 0; index < typed_.size() && is_short_list(); ++index)
    for (const ElfAddress address : addresses_of_alias(binary, typed_[index]))
      aliases.push_back({index, address});
  return aliases;
}

FileLabelled split_file_label(std::string_view text) {
  const size_t open = text.ends_with(']') ? text.rfind(" [") : std::string_view::npos;
  if (open == std::string_view::npos) return {text, {}};
  const std::string_view file = text.substr(open + 2, text.size() - open - 3);
  const bool is_file =
      !file.empty() && !file.starts_with("clone ") && file.find(']') == std::string_view::npos;
  return is_file ? FileLabelled{text.substr(0, open), file} : FileLabelled{text, {}};
}

NameMatch match_shown_name(std::string_view name, std::string_view typed) {
  if (name == typed) return NameMatch::Whole;
  const FileLabelled shown = split_file_label(name);
  const FileLabelled wanted = split_file_label(typed);
  if (!wanted.file.empty() && wanted.file != shown.file) return NameMatch::None;
  return match_name(QualifiedName(shown.name), QualifiedName(wanted.name));
}

bool answers_to(std::string_view name, std::string_view typed) {
  return match_shown_name(name, typed) == NameMatch::Whole;
}

}  // namespace perfsift::symbols
