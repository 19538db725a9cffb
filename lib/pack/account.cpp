#include "pack/account.h"

#include <fmt/ranges.h>

#include "base/escape.h"
#include "base/text.h"

namespace perfsift::pack {
namespace {

std::string size_text(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

void append_list(std::string& out, std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  out += fmt::format("\n{}:\n", title);
  for (const std::string& line : lines) out += fmt::format("  {}\n", printable(line));
}

}  // namespace

std::string Account::text(std::string_view name) const {
  std::string out =
      printable(fmt::format("{}: {}, {}", name, size_text(size), counted(samples, "sample"))) + "\n";

  std::vector<std::string> packed;
  const auto add_packed = [&](const File& file) {
    packed.push_back(fmt::format("{:<17}  {:>9}  {}", file.role, size_text(file.size), file.path));
  };
  add_packed({"recording", recording, recording_size});
  for (const File& file : files) add_packed(file);
  append_list(out, "Packed", packed);

  std::vector<std::string> absent;
  absent.reserve(lacks.files.size());
  for (const auto& [what, path] : lacks.files) absent.push_back(fmt::format("{:<17}  {}", what, path));
  append_list(out, "Not found", absent);

  std::vector<std::string> left_out;
  if (had_stack_copies) left_out.emplace_back("copies of the stack; the call chains from them are packed");
  if (had_registers && !with_registers)
    left_out.emplace_back("registers that make up no address; --with-registers adds them");
  if (lacks_stray_callers)
    left_out.emplace_back("callers in no code, which are words of memory; --with-stray-callers adds them");
  if (had_data_files) left_out.emplace_back("files that were mapped only as data");
  if (had_traces) left_out.emplace_back("hardware traces");
  if (!with_source) left_out.emplace_back("source; --with-source adds it");
  append_list(out, "Left out", left_out);

  std::vector<std::string> told = {"the names of processes and the paths of their files"};
  if (!hostname.empty()) told.push_back("the host's name: " + hostname);
  if (!command_line.empty()) told.push_back(fmt::format("the command: {}", fmt::join(command_line, " ")));
  if (!events_with_payloads.empty())
    told.push_back(fmt::format("the fields of {}", fmt::join(events_with_payloads, ", ")));
  append_list(out, "The recording itself tells", told);
  return out;
}

}  // namespace perfsift::pack
