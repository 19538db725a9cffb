#include "pager/annotation_view.h"

#include <algorithm>

#include "base/error.h"
#include "pager/hot_spots.h"
#include "pager/listing_command.h"
#include "pager/pager.h"
#include "pager/source_view.h"

namespace perfsift::pager {
namespace {

using Kind = annotate::RowInfo::Kind;

constexpr size_t most_pinned_rows = 6;  // a longer heading holds a summary, and scrolls

}  // namespace

AnnotationView::AnnotationView(Annotator& annotator, std::vector<annotate::Subject> subjects,
                               std::optional<ElfAddress> address)
    : annotator_(annotator), subjects_(std::move(subjects)) {
  open(0, address);
}

AnnotationView::AnnotationView(Annotator& annotator, profile::LocationId location)
    : AnnotationView(annotator, {annotator.subject_at(location)},
                     annotator.profile().place(location).address) {}

void AnnotationView::open(size_t subject, std::optional<ElfAddress> address) {
  listing_ = annotator_.list(subjects_[subject]);
  subject_ = subject;
  jumped_from_.clear();
  const std::vector<annotate::Costs>& totals = listing_->subject().totals;
  const bool is_only_a_caller =
      !totals.empty() &&
      std::ranges::all_of(totals, [](const annotate::Costs& costs) { return costs.self.samples == 0; });
  shows_children_ = annotator_.has_children() && (annotator_.options().children || is_only_a_caller);
  render();
  viewport_ = Viewport(*this);
  if (!hot_.empty()) viewport_.move_to(position_of(hot_[0]));
  if (!address) return;
  if (const std::optional<size_t> start = listing_->code().index_at(*address))
    viewport_.move_to(position_of(*start));
}

void AnnotationView::render() {
  annotate::Options options = annotator_.options();
  options.children = shows_children_;
  heading_.clear();
  lines_.clear();
  std::vector<Heat> heat;
  annotate::Renderer(options).render(*listing_, [&](const Row& row, const annotate::RowInfo& info) {
    lines_.push_back({row, info.kind, info.index});
    if (info.percent > 0) heat.push_back({info.percent, info.index});
  });

  const auto body = std::ranges::find_if(lines_, [](const Line& line) { return line.kind != Kind::Heading; });
  const auto pinned_end = body - lines_.begin() <= ptrdiff_t{most_pinned_rows} ? body : lines_.begin() + 1;
  for (Line& line : std::span(lines_.begin(), pinned_end)) heading_.push_back(std::move(line.row));
  lines_.erase(lines_.begin(), pinned_end);

  // --stable leaves padding out, and the next instruction stands for it.
  line_numbers_.clear();
  for (size_t number = 0; number < lines_.size(); ++number)
    if (lines_[number].kind == Kind::Instruction)
      line_numbers_.resize(lines_[number].instruction + 1, number);

  hot_ = hottest_first(std::move(heat));
}

void AnnotationView::render_in_place() {
  const size_t instruction = lines_.empty() ? 0 : lines_[viewport_.cursor().block].instruction;
  render();
  viewport_.place_cursor(position_of(instruction), viewport_.cursor_row());
}

Position AnnotationView::position_of(size_t instruction) const {
  return {line_numbers_.empty() ? 0 : line_numbers_[std::min(instruction, line_numbers_.size() - 1)]};
}

const AnnotationView::Line* AnnotationView::selected() {
  const size_t number = viewport_.cursor().block;
  return number < lines_.size() && lines_[number].kind == Kind::Instruction ? &lines_[number] : nullptr;
}

std::string_view AnnotationView::gutter(Position position) {
  const Line* jump = selected();
  const std::optional<size_t> target =
      jump != nullptr ? listing_->code().jump_target(jump->instruction) : std::nullopt;
  if (!target) return "";
  const Position from = viewport_.cursor();
  const Position to = position_of(*target);
  if (position == to) return to < from ? "┌→" : "└→";
  if (position == from) return to < from ? "└─" : "┌─";
  return position > std::min(from, to) && position < std::max(from, to) ? "│" : "";
}

std::string AnnotationView::status() const {
  const std::string& binary = listing_->subject().binary->short_name();
  return subjects_.size() == 1
             ? "Annotation in " + binary
             : fmt::format("Function {} of {}, in {}", subject_ + 1, subjects_.size(), binary);
}

CommandLine AnnotationView::command_line() {
  const annotate::Subject& subject = listing_->subject();
  const annotate::Options& options = annotator_.options();
  CommandLine command = listing_command(annotator_, shows_children_ || subject.hits.empty());
  command.copy(annotator_.command(), {"--stable", "--disassembler-style", "--ascii"});
  name_function(command, subject.function());
  if (options.stable) return command;
  const bool has_own_cost =
      std::ranges::any_of(subject.totals, [](const auto& costs) { return costs.self.samples > 0; });
  const std::pair<std::string_view, bool> flags[] = {
      {"--children", shows_children_},
      {"--no-children", !shows_children_ && !has_own_cost && !command.has("--binary")},
      {"--no-source", !options.source},
      {"--print-line", options.line_summary},
      {"--full-paths", options.naming.full_paths},
      {"--code-with-type", options.notes},
      {"--no-arrows", !options.arrows},
      {"--no-labels", !options.labels},
      {"--no-names", !options.names},
      {"--offsets", options.offsets},
      {"--addresses", options.addresses},
      {"--asm-raw", options.bytes}};
  for (const auto& [option, is_on] : flags) command.set_flag(option, is_on);
  return command;
}

void AnnotationView::visit_hot(ptrdiff_t step) {
  const Line* line = selected();
  viewport_.move_to(
      position_of(step_among(hot_, line != nullptr ? std::optional(line->instruction) : std::nullopt, step)));
}

void AnnotationView::show_source(Pager& pager) {
  const annotate::Subject& subject = listing_->subject();
  const profile::Profile& profile = annotator_.profile();
  for (size_t index = 0; index < profile.locations.size() && !subject.hits.empty(); ++index) {
    if (profile.locations[index].binary != subject.binary ||
        profile.places[index].address != subject.hits[0].address)
      continue;
    pager.open(std::make_unique<SourceView>(
        annotator_, std::vector{annotator_.sources().function_at(profile::LocationId(index), 0)}));
    return;
  }
  fail("this function has no samples");
}

void AnnotationView::follow(Pager& pager) {
  const Line* line = selected();
  const isa::Flow flow = line != nullptr ? listing_->code()[line->instruction].flow : isa::Flow::Next;
  if (flow == isa::Flow::Return) {
    pager.go_back();
  } else if (flow != isa::Flow::Jump && flow != isa::Flow::Call) {
    fail("this is no jump or call");
  } else if (const std::optional<size_t> target = listing_->code().jump_target(line->instruction)) {
    jumped_from_.push_back({line->instruction, viewport_.cursor_row()});
    viewport_.move_to(position_of(*target));
  } else {
    follow_call(pager, listing_->code()[line->instruction]);
  }
}

// Through a PLT stub or a GOT slot it leads to the function itself, if the profile has seen that.
void AnnotationView::follow_call(Pager& pager, const isa::Instruction& instruction) {
  const symbols::Binary& binary = *listing_->subject().binary;
  const disasm::Reference reference = listing_->references().resolve(instruction);
  const bool is_slot = reference.kind == disasm::Reference::Kind::GotSlot;
  std::optional<annotate::Subject> callee;
  std::optional<ElfAddress> address;
  if (is_slot || (reference.symbol != nullptr && reference.symbol->kind == symbols::SymbolKind::PltStub))
    callee = annotator_.find_import(binary, reference.name);
  if (!callee && instruction.target_kind == isa::TargetKind::Code) {
    callee = annotator_.subject_at(binary, instruction.target);
    if (instruction.target != callee->extent.start) address = instruction.target;
  }
  if (!callee && is_slot && reference.symbol != nullptr)
    callee = annotator_.subject_at(binary, reference.symbol->start);
  if (!callee) fail("where this goes is known only at run time");
  pager.open(std::make_unique<AnnotationView>(annotator_, std::vector{*std::move(callee)}, address));
}

void AnnotationView::go_back(Pager& pager) {
  if (jumped_from_.empty()) {
    pager.go_back();
    return;
  }
  viewport_.place_cursor(position_of(jumped_from_.back().instruction), jumped_from_.back().row_on_screen);
  jumped_from_.pop_back();
}

void AnnotationView::toggle_children() {
  if (!annotator_.has_children()) fail("children costs need call chains, and none were read");
  annotator_.options().children = shows_children_ = !shows_children_;
}

std::vector<Binding> AnnotationView::bindings(Pager& pager) {
  annotate::Options& options = annotator_.options();
  const auto changing = [this](auto change) {
    return [this, change] {
      change();
      render_in_place();
    };
  };
  const auto toggling = [&](bool& option) { return changing([&option] { option = !option; }); };
  std::vector<Binding> keys = {
      {"Tab", "Next hottest instruction", [this] { visit_hot(1); }},
      {"Shift-Tab", "The one before", [this] { visit_hot(-1); }},
      {"H", "The hottest", [this] { visit_hot(0); }},
      {"Enter", "Follow the jump, call or return", [&] { follow(pager); }},
      {"Escape Backspace", "Go back to where that was", [&] { go_back(pager); }},
      {"s", "Source (--source)", toggling(options.source)},
      {"S", "The source alone, in line order (--source-only)", [&] { show_source(pager); }},
      {"o", "Offsets (--offsets)", toggling(options.offsets)},
      {"r", "Raw form (--raw)", changing([&] { options.set_raw(options.names); })},
      {"t", "Percent, samples (-n) or period", changing([&] { options.go_to_next_unit(); })},
      {"p", "Percent of the function or the event (--percent-type)", toggling(options.percent_of_event)},
      {"c", "Children (--children)", changing([this] { toggle_children(); })},
      {"T", "Data types (--code-with-type)", toggling(options.notes)}};
  if (const size_t count = subjects_.size(); count > 1) {
    keys.push_back({"]", "Next function", [this, count] { open((subject_ + 1) % count, {}); }});
    keys.push_back({"[", "Previous function", [this, count] { open((subject_ + count - 1) % count, {}); }});
  }
  return keys;
}

}  // namespace perfsift::pager
