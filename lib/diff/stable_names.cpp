#include "diff/stable_names.h"

#include <algorithm>

#include "access/cache_line.h"
#include "base/text.h"
#include "datatype/access.h"
#include "diff/keys.h"
#include "diff/script_names.h"
#include "profile/homonyms.h"
#include "symbols/jit_names.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::diff {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdef";

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == nowhere;
}

bool is_address(std::string_view text) {
  return text.starts_with("0x") && consists_of(text.substr(2), hex_digits);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Where a last suffix such as ".isra.0" or ".cold" starts; the end if there is none. The compiler's copies
// and pieces of a function are that function. An OpenMP body or a closure of Go's is another.
size_t start_of_clone_suffix(std::string_view name) {
  const size_t last = name.rfind('.');
  if (last == nowhere || last == 0) return name.size();
  if (is_one_of(name.substr(last), {".cold", ".localalias", ".argprom", ".argelim", ".retelim"})) return last;
  if (!consists_of(name.substr(last + 1), digits)) return name.size();
  const size_t before = name.rfind('.', last - 1);
  // LLVM numbers static functions whose names clash.
  if (before == nowhere) return last;
  const bool is_clone = is_one_of(name.substr(before, last - before),
                                  {".isra", ".constprop", ".part", ".cold", ".llvm", ".lto_priv",
                                   ".localalias", ".__uniq", ".__part", ".specialized"});
  return is_clone && before > 0 ? before : name.size();
}

void drop_clone_suffixes(std::string& name) {
  // C++ has them as "f(int) [clone .isra.0] [clone .cold]".
  constexpr std::string_view opening = " [clone ";
  for (size_t at = 0; name.ends_with(']') && (at = name.rfind(opening)) != nowhere; name.resize(at)) {
    const size_t start = at + opening.size();
    if (start_of_clone_suffix("f" + name.substr(start, name.size() - 1 - start)) != 1) return;
  }
  for (size_t start = 0; (start = start_of_clone_suffix(name)) < name.size();) name.resize(start);
}

// Rust's "::h0123456789abcdef" reaches here in JIT maps, and BPF programs have a hash of their code.
void drop_hashes(std::string& name) {
  constexpr size_t hash_size = 16;
  const auto has_hash_at = [&](size_t at) {
    return at + hash_size <= name.size() &&
           consists_of(std::string_view(name).substr(at, hash_size), hex_digits);
  };
  if (const size_t at = name.rfind("::h");
      at != nowhere && at + 3 + hash_size == name.size() && has_hash_at(at + 3))
    name.resize(at);
  constexpr std::string_view bpf = "bpf_prog_";
  if (name.starts_with(bpf) && has_hash_at(bpf.size())) name.erase(bpf.size() - 1, hash_size + 1);
}

// The JVM numbers a lambda's class in order of creation, and adds its address: "A$$Lambda$14/0x00007f10.run".
void drop_lambda_numbers(std::string& name) {
  constexpr std::string_view mark = "$$Lambda";
  for (size_t at = 0; (at = name.find(mark, at)) != nowhere;) {
    at += mark.size();
    size_t end = std::min(name.find_first_not_of("$0123456789", at), name.size());
    if (name.compare(end, 3, "/0x") == 0 || name.compare(end, 3, ".0x") == 0)
      end = std::min(name.find_first_not_of(hex_digits, end + 3), name.size());
    name.erase(at, end - at);
  }
}

// Erases the number after each `mark`, if the name ends there or goes on with one of `followers`.
void drop_numbers_after(std::string& name, std::string_view mark, std::string_view followers) {
  for (size_t at = 0; (at = name.find(mark, at)) != nowhere;) {
    at += mark.size();
    size_t end = at;
    // With the dots of "func1.2" and "_omp_fn.0".
    for (size_t next = at; next < name.size(); ++next) {
      if (digits.find(name[next]) != nowhere) {
        end = next + 1;
      } else if (name[next] != '.' || next > end) {
        break;
      }
    }
    if (end == name.size() || followers.find(name[end]) != nowhere) name.erase(at, end - at);
  }
}

// Clang's debug information has "(lambda at a.cc:3:9)" and "(unnamed struct at a.cc:5:1)".
void drop_source_positions(std::string& name) {
  for (const std::string_view mark : {"(lambda", "(unnamed", "(anonymous"}) {
    for (size_t at = 0; (at = name.find(mark, at)) != nowhere;) {
      const size_t close = name.find(')', at);
      if (close == nowhere) break;
      const size_t kept = std::min(std::string_view(name).substr(at, close - at).find(" at "), close - at);
      at += kept;
      name.erase(at, close - at);
    }
  }
}

// Compilers number what has no name in the order of the source, so one more closure renames all below it.
void drop_closure_numbers(std::string& name) {
  // "{lambda(int)#2}" and "{unnamed type#1}"; Rust's "{closure#0}" and "{impl#3}".
  for (size_t at = 0; (at = name.find('#', at)) != nowhere; ++at)
    if (const size_t end = name.find_first_not_of(digits, at + 1); end != nowhere && name[end] == '}')
      name.erase(at, end - at);
  for (const std::string_view mark : {"$_", "._anon_"}) drop_numbers_after(name, mark, ":,>)&* ");
  for (const std::string_view mark : {"'lambda", "'unnamed"}) drop_numbers_after(name, mark, "'");
  drop_numbers_after(name, "._omp_fn", "]");
  // Go's "main.run.func1", but not "main.func1", which the programmer named.
  if (name.find('.') != name.rfind('.'))
    for (const std::string_view mark : {".func", ".gowrap", ".deferwrap"})
      drop_numbers_after(name, mark, ".");
  // Java's "lambda$main$0".
  if (name.find("lambda$") != nowhere) drop_numbers_after(name, "$", "(");
  drop_source_positions(name);
}

std::string_view without_offset(std::string_view text) {
  const size_t plus = text.rfind('+');
  return plus != nowhere && is_address(text.substr(plus + 1)) ? text.substr(0, plus) : text;
}

// "function+0x12", perhaps with more after a blank.
std::string stable_instruction(std::string_view text) {
  const size_t plus = text.rfind("+0x");
  std::string function = stable_function(text.substr(0, plus));
  return plus == nowhere || function == unnamed ? function : function.append(text.substr(plus));
}

// "file.c:12"; without a line, "function+0x12" or "binary[1234]".
std::string stable_line(std::string_view text) {
  if (const std::string_view function = without_offset(text); function != text)
    return stable_function(function);
  const size_t open = text.rfind('[');
  if (open == nowhere || open == 0 || !text.ends_with(']') ||
      !consists_of(text.substr(open + 1, text.size() - open - 2), hex_digits))
    return std::string(text);
  return stable_binary(text.substr(0, open)).append(" ").append(unnamed);
}

// A thread that never had a name is ":1234".
std::string stable_command(std::string_view name) {
  return std::string(name.starts_with(':') && consists_of(name.substr(1), "-0123456789") ? unnamed : name);
}

// "1234:name".
std::string stable_task(std::string_view text) { return stable_command(text.substr(text.find(':') + 1)); }

std::string stable_type(std::string_view text) {
  std::string type(text);
  drop_closure_numbers(type);
  return type;
}

// "struct node +48 (link.next)". A field that has a name is the same wherever it has moved.
std::string stable_field(std::string_view text) {
  for (size_t plus = 0; (plus = text.find(" +", plus)) != nowhere; ++plus) {
    const size_t end = std::min(text.find_first_not_of(digits, plus + 2), text.size());
    if (end > plus + 2 && text.substr(end).starts_with(" ("))
      return stable_type(text.substr(0, plus)).append(text.substr(end));
  }
  return stable_type(text);
}

// Two builds may lie in different folders, so a path keeps only what tells it from the run's others.
void shorten_paths(Run& run, size_t key) {
  std::vector<std::string> paths;
  for (const RunEvent& event : run.events)
    for (const RunRow& row : event.rows) paths.push_back(row.names[key]);
  const profile::FileLabels labels(std::vector<std::string_view>(paths.begin(), paths.end()));
  auto path = paths.begin();
  for (RunEvent& event : run.events)
    for (RunRow& row : event.rows) row.names[key] = labels[*path++];
}

}  // namespace

std::string stable_function(std::string_view name) {
  if (is_address(name)) return std::string(unnamed);
  if (const auto [function, file] = symbols::split_file_label(name); !file.empty())
    return stable_function(function).append(name.substr(function.size()));
  if (std::optional<std::string> script = stable_script_name(name)) return *std::move(script);
  std::string stable = symbols::jit_method_name(symbols::demangle(name));
  const bool is_stub = stable.ends_with("@plt");
  if (const size_t at = stable.find('@');
      at != nowhere && at > 0 && stable.find_first_of(" /:", at) == nowhere)
    stable.resize(at);
  drop_clone_suffixes(stable);
  drop_hashes(stable);
  drop_lambda_numbers(stable);
  drop_closure_numbers(stable);
  return is_stub && !stable.ends_with("@plt") ? stable + "@plt" : stable;
}

std::string stable_binary(std::string_view name) {
  const bool is_injected = name.starts_with("jitted-") && name.ends_with(".so");
  return std::string(name.starts_with("[JIT]") || is_injected || symbols::is_jit_dump(name) ? "[JIT]" : name);
}

std::string without_version(std::string_view file_name) {
  constexpr size_t least_hash_size = 7;
  std::string stem;
  while (!file_name.empty()) {
    const std::string_view piece = file_name.substr(0, file_name.find_first_of("-_.", 1));
    file_name.remove_prefix(piece.size());
    const std::string_view word = piece.substr(piece.size() > 1 && piece[1] == 'v' ? 2 : 1);
    const bool is_version =
        consists_of(word, digits) || (word.size() >= least_hash_size && consists_of(word, hex_digits));
    if (stem.empty() || !is_version) {
      stem += piece;
    } else if (piece[0] == '.' && stem.find_last_not_of(digits) != nowhere) {
      stem.resize(stem.find_last_not_of(digits) + 1);  // the 3 of python3.11
    }
  }
  return stem;
}

bool has_line_number(std::string_view line) { return consists_of(line.substr(line.rfind(':') + 1), digits); }

std::string folded_name(sort::Kind kind, const std::string& name) {
  using enum sort::Kind;
  if (kind == Type || kind == Field) return datatype::spell_type(name, true);
  // Where there is no "file.c:12", a function stands in for the line.
  const bool is_function = kind == SourceLine ? !has_line_number(name) && !name.ends_with(unnamed)
                                              : kind == Function || kind == Instruction;
  return is_function ? symbols::shorten(name) : name;
}

std::string stable_name(sort::Kind kind, std::string_view name) {
  switch (kind) {
    case sort::Kind::Command: return stable_command(name);
    case sort::Kind::Task: return stable_task(name);
    case sort::Kind::Binary: return stable_binary(name);
    case sort::Kind::Function: return stable_function(name);
    case sort::Kind::Instruction: return stable_instruction(name);
    case sort::Kind::SourceLine: return stable_line(name);
    case sort::Kind::Type: return stable_type(name);
    case sort::Kind::Field: return stable_field(name);
    case sort::Kind::CacheLine: return std::string(access::without_owner(name));
    default: return std::string(name);
  }
}

void make_names_stable(Run& run) {
  for (size_t key = 0; key < run.keys.size(); ++key) {
    const sort::Kind kind = kind_of_key(run.keys[key]);
    if (kind == sort::Kind::Path) shorten_paths(run, key);
    if (kind == sort::Kind::Function) label_script_namesakes(run, key);
    for (RunEvent& event : run.events)
      for (RunRow& row : event.rows) row.names[key] = stable_name(kind, row.names[key]);
  }
}

}  // namespace perfsift::diff
