#include "perfdata/print_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perfsift::perfdata {
namespace {

constexpr size_t most_tokens = 16 << 10;
constexpr size_t longest_token = 2 << 10;
constexpr size_t deepest_expression = 128;
// Of widths, and of arrays in elements of up to 8 bytes.
constexpr uint64_t largest_length = PrintFormat::padding / 8;

void require(bool condition) {
  if (!condition) fail("a print format is not known to be safe");
}

bool is_among(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1))
    if (at > 0 && words[at - 1] == ' ' && words.substr(at + word.size()).starts_with(' ')) return true;
  return false;
}

size_t token_size(std::string_view text) {
  if (const size_t size = leading_word_size(text)) return size;
  if (text[0] == '\'') {
    require(text.size() >= 3 && text[1] >= ' ' && text[1] != '\\' && text[1] != '\'' && text[2] == '\'');
    return 3;
  }
  if (text[0] != '"')
    return text.size() > 1 && is_among(text.substr(0, 2), " -> << >> <= >= == != && || ") ? 2 : 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  require(end < text.size() &&
          std::ranges::all_of(text.substr(0, end), [](signed char letter) { return letter > 0; }));
  return end + 1;
}

std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (; !text.empty(); text = trim(text.substr(tokens.back().size()))) {
    tokens.push_back(text.substr(0, token_size(text)));
    require(tokens.size() <= most_tokens && tokens.back().size() <= longest_token);
  }
  return tokens;
}

// What each argument is for: a conversion's letter, or '*' for a width.
std::string conversions_of(std::string_view text) {
  std::string uses;
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    const size_t end = text.find_first_not_of("#0123456789.-+ *hlLzZ", at + 1);
    require(end != std::string_view::npos && (at == 0 || text[at - 1] != '\\'));
    const std::string_view modifiers = text.substr(at + 1, end - at - 1);
    const auto stars = std::ranges::count(modifiers, '*');
    require(modifiers.size() < 8 && stars <= 1 && std::ranges::count_if(modifiers, isdigit) <= 4);
    at = end;
    if (text[end] == '%' && modifiers.empty()) continue;
    require(std::string_view("diuxXocsp").find(text[end]) != std::string_view::npos);
    // With a size before it, the C library would take a string for wide characters.
    require(text[end] != 's' || modifiers.find_first_of("hlLzZ") == std::string_view::npos);
    uses.append(stars, '*') += text[end];
  }
  return uses;
}

std::string declaration_of(const TraceField& field) {
  if (field.place == TraceField::Place::Inline)
    return fmt::format("{} {}{}", field.type, field.name,
                       field.dimension ? "[" + *field.dimension + "]" : "");
  return fmt::format("{} {}[] {}", field.place == TraceField::Place::Dynamic ? "__data_loc" : "__rel_loc",
                     field.type, field.name);
}

}  // namespace

// A parser of C expressions that keeps nothing but what it needs to judge them. It throws Error to refuse.
class PrintFormat::Checker {
 public:
  explicit Checker(PrintFormat& result) : result_(result), tokens_(tokens_of(format().print_format)) {}

  void check() {
    for (const char use : conversions_of(strings())) {
      expect(",");
      if (use == '*') {
        length();
      } else {
        expression();
      }
    }
    require(next_ == tokens_.size());
    spell();
  }

 private:
  const TraceFormat& format() const { return *result_.format_; }
  std::string_view peek(size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : std::string_view();
  }
  std::string_view take() {
    require(next_ < tokens_.size());
    return tokens_[next_++];
  }
  bool accept(std::string_view token) { return peek() == token && ++next_ > 0; }
  void expect(std::string_view token) { require(accept(token)); }

  std::string strings() {
    require(peek().starts_with('"'));
    std::string text;
    for (; peek().starts_with('"'); ++next_) text += peek().substr(1, peek().size() - 2);
    require(text.size() <= longest_token);
    return text;
  }

  uint64_t number() { return std::strtoull(std::string(take()).c_str(), nullptr, 0); }

  const TraceField& named_field() {
    const TraceField* field = format().find(take());
    require(field != nullptr && !in_table_);
    return *field;
  }

  const TraceField& field_of_record() {
    expect("REC");
    expect("->");
    return named_field();
  }

  const TraceField& dynamic_field(std::string_view function) {
    expect("(");
    const TraceField& field = named_field();
    require(field.place ==
            (function.starts_with("__get_rel") ? TraceField::Place::Relative : TraceField::Place::Dynamic));
    expect(")");
    return field;
  }

  // Takes "TYPE)" if that is next. A lone word is a type only where an operand follows.
  bool accept_type() {
    size_t words = 0;
    while (leading_word_size(peek(words)) > 0 && isdigit(peek(words)[0]) == 0 &&
           !peek(words).starts_with("__get") && !peek(words).starts_with("__print") &&
           !is_among(peek(words), " REC sizeof __builtin_expect "))
      ++words;
    const size_t size = words + (peek(words) == "*" ? 1 : 0);
    if (words == 0 || peek(size) != ")") return false;
    if (size == 1 && leading_word_size(peek(2)) == 0 && peek(2) != "(" && tokens_[next_ - 2] != "sizeof")
      return false;
    next_ += size + 1;
    return true;
  }

  void expression() {
    require(++depth_ <= deepest_expression);
    operand();
    while (is_among(peek(), " + - * / % << >> < > <= >= == != & ^ | && || ")) {
      if (is_among(take(), " / % ")) {
        divisor();
      } else {
        operand();
      }
    }
    if (accept("?")) {
      expression();
      expect(":");
      expression();
    }
    --depth_;
  }

  void operand() {
    require(++depth_ <= deepest_expression);
    if (peek() == "REC") {
      index_into(field_of_record());
    } else if (peek().starts_with('"')) {
      strings();
    } else if (const std::string_view token = take(); is_among(token, " ! ~ - ")) {
      operand();
    } else if (token == "(") {
      after_parenthesis();
    } else if (leading_word_size(token) > 0 && peek() == "(") {
      call(token);
    } else {
      require(token.starts_with('\'') || (leading_word_size(token) > 0 && !token.starts_with("__")));
    }
    --depth_;
  }

  void after_parenthesis() {
    if (accept_type()) {
      operand();
    } else {
      expression();
      expect(")");
    }
  }

  void index_into(const TraceField& field) {
    if (!accept("[")) return;
    const uint64_t index = number();
    require(index < largest_length && index * field.size < padding - 8);
    expect("]");
  }

  void divisor() {
    if (peek() == "REC") {
      result_.divisors_.push_back(&field_of_record());
    } else {
      const uint64_t value = number();
      require(value > 0 && value <= INT64_MAX);
    }
    // libtraceevent would take a / b * c for a / (b * c).
    require(!is_among(peek(), " * / % "));
  }

  void length() {
    if (peek() == "REC") {
      result_.lengths_.push_back(&field_of_record());
    } else if (is_among(peek(), " __get_dynamic_array_len __get_rel_dynamic_array_len ")) {
      result_.lengths_.push_back(&dynamic_field(take()));
      if (accept("/")) divisor();
    } else {
      require(number() <= largest_length);
    }
  }

  void array_and_length() {
    if (is_among(peek(), " __get_dynamic_array __get_rel_dynamic_array ")) {
      dynamic_field(take());
    } else {
      field_of_record();
    }
    expect(",");
    length();
  }

  // {VALUE, "name"}, ...
  void table() {
    in_table_ = true;
    for (bool is_first = true; accept(","); is_first = false) {
      if (!is_first && peek() == ")") break;
      expect("{");
      expression();
      expect(",");
      expression();
      expect("}");
    }
    in_table_ = false;
  }

  void call(std::string_view name) {
    if (is_among(
            name,
            " __get_str __get_dynamic_array __get_dynamic_array_len __get_bitmask __get_cpumask __get_rel_str"
            " __get_rel_dynamic_array __get_rel_dynamic_array_len __get_rel_bitmask __get_rel_cpumask ")) {
      const TraceField& field = dynamic_field(name);
      if (name.ends_with("mask")) result_.masks_.push_back(&field);
      return;
    }
    expect("(");
    if (name == "sizeof") {
      require(accept_type());
      return;
    }
    require(!in_table_);
    if (name == "__print_symbolic" || name == "__print_flags") {
      expression();
      if (name == "__print_flags") {
        expect(",");
        strings();
      }
      table();
    } else if (name == "__print_hex" || name == "__print_hex_str") {
      array_and_length();
    } else if (name == "__print_array") {
      array_and_length();
      expect(",");
      require(number() <= 8);
    } else {
      require(name == "__builtin_expect");
      expression();
      expect(",");
      number();
    }
    expect(")");
  }

  void spell() {
    std::string& text = result_.text_;
    text = fmt::format(
        "name: event\nID: {}\nformat:\n\tfield:unsigned short "
        "common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
        format().id);
    for (const TraceField& field : format().fields)
      text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration_of(field),
                          field.offset, field.size, field.is_signed);
    text += "\nprint fmt:";
    for (const std::string_view token : tokens_) text.append(" ").append(token);
    text += '\n';
  }

  PrintFormat& result_;
  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
  size_t depth_ = 0;
  bool in_table_ = false;  // whose values are worked out once, without a record
};

std::optional<PrintFormat> PrintFormat::check(const TraceFormat& format) {
  PrintFormat result(format);
  try {
    Checker(result).check();
  } catch (const Error&) {
    return std::nullopt;
  }
  return result;
}

bool PrintFormat::admits(Bytes record, std::endian order) const {
  const auto is_there = [&](const TraceField& field) { return field.data_in(record, order).has_value(); };
  const auto can_divide = [&](const TraceField* field) {
    return field->number_in(record, order).value_or(0) != 0;
  };
  const auto is_short = [&](const TraceField* field) {
    return (field->place == TraceField::Place::Inline
                ? field->number_in(record, order).value_or(UINT64_MAX)
                : field->data_in(record, order)->size()) <= largest_length;
  };
  // libtraceevent asks for gigabytes to print an empty one.
  const auto has_bits = [&](const TraceField* mask) { return !mask->data_in(record, order)->empty(); };
  return record.size() >= 8 && load<uint16_t>(record.data(), order) == format_->id &&
         std::ranges::all_of(format_->fields, is_there) && std::ranges::all_of(divisors_, can_divide) &&
         std::ranges::all_of(lengths_, is_short) && std::ranges::all_of(masks_, has_bits);
}

}  // namespace perfsift::perfdata
