#include "sort/condition.h"

#include "access/cache_line.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/homonyms.h"

namespace perfsift::sort {
namespace {

std::optional<uint64_t> parse_number(std::string_view text) {
  return text.starts_with("0x") ? parse_integer<uint64_t>(text.substr(2), 16) : parse_integer<uint64_t>(text);
}

// "0.500" is "0.5".
std::string_view without_trailing_zeros(std::string_view decimal) {
  if (decimal.find('.') == std::string_view::npos) return decimal;
  decimal = decimal.substr(0, decimal.find_last_not_of('0') + 1);
  return decimal.substr(0, decimal.size() - (decimal.ends_with('.') ? 1 : 0));
}

bool is_path_or_its_end(std::string_view path, std::string_view typed) {
  return path.ends_with(typed) &&
         (path.size() == typed.size() || path[path.size() - typed.size() - 1] == '/');
}

}  // namespace

Condition::Condition(std::string_view typed, Keys& keys, std::span<const perfdata::Event> events,
                     std::string_view input_name) {
  const size_t sign = typed.find_first_of("=~");
  if (sign == std::string_view::npos || sign == 0)
    fail("--where: '{}' is none of KEY=VALUE, KEY!=VALUE and KEY~REGEX", typed);
  is_negated_ = typed[sign - 1] == '!';
  key_ = &keys.get(key_name_in(typed), events, input_name);
  wanted_ = trim(typed.substr(sign + (typed.substr(sign).starts_with("==") ? 2 : 1)));
  if (typed[sign] == '~') regex_.emplace("--where", wanted_);
}

std::string_view Condition::key_name_in(std::string_view typed) {
  return trim(typed.substr(0, typed.find_first_of("=!~")));
}

bool Condition::names_function() const {
  return !regex_ && (key_->kind == Kind::Function || key_->kind == Kind::Instruction);
}

void Condition::prefer_whole_match_in(const Column& column, const Workers& workers) {
  if (!names_function()) return;
  const auto is_whole = [&](const Subject& subject, unsigned) {
    return match_function(subject, key_->describe(subject).text) == symbols::NameMatch::Whole;
  };
  if (std::ranges::count(column.select(is_whole, workers), 1) > 0) least_match_ = symbols::NameMatch::Whole;
}

symbols::NameMatch Condition::match_function(const Subject& subject, std::string_view text) const {
  const auto [name, file] = symbols::split_file_label(wanted_);
  if (subject.where == nullptr || (!file.empty() && !is_defined_in(subject.function(), file)))
    return symbols::NameMatch::None;
  if (subject.function().raw_name == name) return symbols::NameMatch::Whole;
  return symbols::match_shown_name(key_->kind == Kind::Instruction ? text.substr(0, text.rfind("+0x")) : text,
                                   name);
}

bool Condition::holds_for(const Subject& subject) const {
  const std::string text = key_->describe(subject).text;
  return (regex_ ? regex_->is_in(text) : equals(subject, text)) != is_negated_;
}

// As a report shows the value, or as a user would type it.
bool Condition::equals(const Subject& subject, const std::string& text) const {
  if (text == wanted_) return true;
  const std::optional<uint64_t> number = parse_number(wanted_);
  switch (key_->kind) {
    case Kind::Task: return number ? *number == subject.number : wanted_ == subject.text;
    case Kind::Time: return without_trailing_zeros(text) == without_trailing_zeros(wanted_);
    case Kind::Binary: return binary_path(subject.location()) == wanted_;
    case Kind::Function:
    case Kind::Instruction: return match_function(subject, text) >= least_match_;
    case Kind::CacheLine: {
      const std::string_view place = access::without_owner(text);
      return place == wanted_ || (number && number == parse_number(place)) ||
             place.substr(0, place.rfind("+0x")) == wanted_;
    }
    case Kind::SourceLine:
      return is_path_or_its_end(fmt::format("{}:{}", subject.line().file, subject.line().line), wanted_);
    case Kind::Path:
      return is_path_or_its_end(text, wanted_) || is_path_or_its_end(subject.line().file, wanted_);
    case Kind::Type: return text.ends_with(" " + wanted_);  // less "struct"
    default:
      return number &&
             (number == parse_number(text) ||
              (key_->part == Part::Attribute && key_->kind == Kind::Number && number == subject.number));
  }
}

}  // namespace perfsift::sort
