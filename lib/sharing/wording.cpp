#include "sharing/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "access/cache_line.h"

namespace perfsift::sharing {
namespace {

// An atomic's own line is in the standard library, and the same for every one.
bool is_of_toolchain(std::string_view file) {
  return file.starts_with("/rustc/") || file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string_view::npos;
}

bool is_field(const Slot& slot) { return slot.typed != nullptr && slot.typed->is_record; }

// Whether moving it off a truly shared line would help. The C library's members, as in a mutex, cannot be
// moved.
bool is_bystander(const Slot& slot) {
  const std::string_view field = is_field(slot) ? std::string_view(slot.typed->field) : "";
  return !disturb_each_other(slot, slot) && field.find(".__") == std::string_view::npos;
}

// Whether threads use alternate elements of an array. Padding each would multiply the array's size.
bool has_interleaved_elements(const Finding& finding) {
  constexpr size_t least_count = 4;
  return finding.verdict == Verdict::False && finding.line_count >= least_count &&
         finding.slots.size() >= least_count && std::ranges::none_of(finding.slots, is_field);
}

// "in.bytes" for "in.bytes.value" beside "in.packets.value".
std::string_view member_apart_from(std::string_view field, std::string_view other) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(field, other).in1 - field.begin());
  return field.substr(0, field.find_first_of(".[", same));
}

}  // namespace

std::string Wording::line(const Finding& finding) {
  return access::line_label(finding.line, find_place(finding.line.location), speller_);
}

std::string Wording::variable(const Slot& slot) {
  return slot.variable != nullptr ? std::string(speller_.spell(slot.variable->raw_name)) : "";
}

std::string Wording::type(const Slot& slot) const {
  return slot.typed != nullptr ? datatype::spell_type(slot.typed->type, speller_.naming().shorten) : "";
}

std::string Wording::data(const Slot& slot) {
  const std::string field = slot.typed != nullptr ? slot.typed->field_label(speller_.naming().shorten) : "";
  if (slot.variable == nullptr) return field.empty() ? "(unknown)" : field;
  const std::string place = fmt::format("{}+{:#x}", variable(slot), slot.variable_offset);
  return field.empty() ? place : fmt::format("{} at {}", field, place);
}

std::vector<CodeLine> Wording::code(const Slot& slot) {
  std::vector<CodeLine> lines;
  HashMap<std::tuple<std::string, std::string_view, uint32_t>, size_t> indexes;
  for (const Code& code : slot.code) {
    const profile::Location& location = code.location;
    const profile::Place place = find_place(location);
    CodeLine line{speller_.function(location, place), binary_name(location)};
    const std::vector<dwarf::SourceFrame> frames = source_frames(location, place);
    const auto own = std::ranges::find_if_not(
        frames, [](const auto& frame) { return is_of_toolchain(frame.position.file); });
    const dwarf::SourceLine position = own != frames.end() ? own->position : source_line(location, place);
    if (own != frames.end() && own + 1 != frames.end()) line.function = speller_.spell(own->function);
    line.file = position.file;
    line.line = position.line;
    const auto [known, is_new] = indexes.try_emplace({line.function, line.file, line.line}, lines.size());
    if (is_new) lines.push_back(std::move(line));
    lines[known->second].samples += code.samples;
  }
  std::ranges::stable_sort(lines, std::greater(), &CodeLine::samples);
  return lines;
}

std::string Wording::source(const CodeLine& code) const {
  return code.file.empty() ? std::string(code.binary)
                           : fmt::format("{}:{}", speller_.file(code.file), code.line);
}

std::string Wording::how_to_part(const Slot& earlier, const Slot& later) {
  if (earlier.variable != nullptr && later.variable != nullptr && earlier.variable != later.variable)
    return fmt::format("align the variables `{}` and `{}` to {} bytes", variable(earlier), variable(later),
                       line_size_);
  const uint32_t distance = later.offset - earlier.offset;
  const bool has_one_type =
      earlier.typed != nullptr && later.typed != nullptr && earlier.typed->type == later.typed->type;
  if (is_field(later)) {
    const std::string_view field = later.typed->field;
    const std::string_view other = has_one_type ? std::string_view(earlier.typed->field) : "";
    if (field == other && later.typed->is_indexed())
      return fmt::format("pad each element of `{}` in {} to {} bytes", field.substr(0, field.find("[]")),
                         type(later), line_size_);
    if (later.typed->offset < distance)
      return fmt::format("align each {} to {} bytes", type(later), line_size_);
    const std::string_view member = member_apart_from(field, other);
    // The standard library's members are not the user's to move.
    if (member.starts_with("__") || member.starts_with("_M_")) return "";
    // Nor is the box that Rust's Arc puts around the user's type.
    constexpr std::string_view arc = "alloc::sync::ArcInner<";
    constexpr std::string_view content = "data.";
    if (const std::string_view outer = later.typed->type;
        outer.starts_with(arc) && member.starts_with(content))
      return fmt::format("align the member `{}` of {} to {} bytes", member.substr(content.size()),
                         outer.substr(arc.size(), outer.size() - arc.size() - 1), line_size_);
    if (!member.empty())
      return fmt::format("align the member `{}` of {} to {} bytes", member, type(later), line_size_);
  }
  if (later.variable == nullptr || later.variable != earlier.variable)
    return fmt::format("keep the data of each thread {} bytes from that of the others", line_size_);
  if (has_one_type) return fmt::format("pad each element of `{}` to {} bytes", variable(later), line_size_);
  return fmt::format("move the bytes at `{}`+{:#x} to a line of their own", variable(later),
                     later.variable_offset);
}

// Slots stay together, in order, until one disturbs another.
std::string Wording::cure_false_sharing(const Finding& finding) {
  constexpr size_t most_steps = 4;
  if (has_interleaved_elements(finding))
    return fmt::format(
        "The elements that one thread uses lie between those of another. Give each thread a run of whole "
        "lines of {} bytes, or an array of its own.",
        line_size_);
  std::vector<std::string> steps;
  std::span<const Slot> together = std::span(finding.slots).first(0);
  for (const Slot& slot : finding.slots) {
    const auto rival = std::ranges::find_if(together, [&](const Slot& earlier) {
      return earlier.offset + earlier.size <= slot.offset && disturb_each_other(earlier, slot) &&
             (finding.verdict == Verdict::False || is_bystander(earlier) || is_bystander(slot));
    });
    if (rival == together.end()) {
      together = {together.data(), together.size() + 1};
      continue;
    }
    if (std::string step = how_to_part(*rival, slot);
        !step.empty() && steps.size() < most_steps && std::ranges::count(steps, step) == 0)
      steps.push_back(std::move(step));
    together = {&slot, 1};
  }
  if (steps.empty() && finding.verdict == Verdict::True) return "";
  if (steps.empty())
    return fmt::format("Keep what is written {} bytes from what other threads use.", line_size_);
  steps[0][0] = static_cast<char>(std::toupper(steps[0][0]));
  const bool is_rust = std::ranges::any_of(code(finding.slots[0]),
                                           [](const CodeLine& line) { return line.file.ends_with(".rs"); });
  return fmt::format(
      fmt::runtime(is_rust ? "{}, by a type with #[repr(align({}))]." : "{}, as with alignas({})."),
      fmt::join(steps, ", and "), line_size_);
}

std::string Wording::cure(const Finding& finding) {
  if (finding.verdict == Verdict::Unknown)
    return "The thread that writes this line was not sampled on it. Record for longer, with stores, and with "
           "every process that maps it.";
  // A line may have both kinds.
  constexpr double least_share = 0.1;
  std::vector<std::string> cures;
  if (finding.verdict == Verdict::True || finding.false_percent < (1 - least_share) * finding.percent)
    cures.emplace_back(
        "Padding does nothing for bytes that threads share. Give each thread a copy and combine "
        "them, or write less often.");
  if (finding.verdict == Verdict::False || finding.false_percent > least_share * finding.percent)
    cures.insert(finding.verdict == Verdict::False ? cures.begin() : cures.end(),
                 cure_false_sharing(finding));
  std::erase(cures, "");
  return fmt::to_string(fmt::join(cures, " "));
}

}  // namespace perfsift::sharing
