// A row is: costs, label or offset, bytes, arrow, mnemonic, operands, remarks. Source lines start in the
// column of the labels.

#include "annotate/renderer.h"

#include <fmt/format.h>

#include <algorithm>

#include "annotate/cost_table.h"
#include "annotate/wording.h"
#include "base/format.h"
#include "base/text.h"
#include "profile/homonyms.h"

namespace perfsift::annotate {
namespace {

constexpr size_t mnemonic_width = 7;
constexpr size_t remark_column = 40;  // counted from the mnemonic
constexpr double least_summary_percent = 0.5;

Options effective(Options options) {
  if (!options.stable) return options;
  return {.source = false,
          .ascii = options.ascii,
          .stable = true,
          .syntax = options.syntax,
          .naming = options.naming};
}

}  // namespace

// The rows of one listing.
class Renderer::Page {
 public:
  Page(Renderer& renderer, const Listing& listing, ListingSink sink)
      : options_(renderer.options_),
        speller_(renderer.speller_),
        listing_(listing),
        code_(listing.code()),
        sink_(sink) {
    if (options_.stable || code_.size() == 0) return;
    speller_.append_label(scratch_, listing_, code_.size() - 1);
    label_width_ = std::max<size_t>(scratch_.size(), 3);
    if (options_.bytes)
      bytes_width_ = 3 * size_t{std::ranges::max(code_.instructions(), {}, &isa::Instruction::size).size};
  }

  void write_whole() {
    if (!options_.stable)
      costs_ =
          CostTable(listing_.workspace().columns(), listing_.subject().totals, {options_.children}, options_);
    write_heading();
    for (size_t index = 0; index < code_.size(); ++index) write(index);
  }

  void write_excerpt(size_t marked) {
    constexpr size_t context = 2;
    marked_ = marked;
    for (size_t index = marked - std::min(marked, context);
         index < std::min(code_.size(), marked + context + 1); ++index)
      write(index);
  }

 private:
  void write_heading() {
    const Subject& subject = listing_.subject();
    const auto write_row = [&](const Row& row) { sink_(row, {}); };
    Row title(speller_.name_of(subject), Style::Heading);
    write_row(options_.stable ? title.add(":") : title.add("  ").add(subject.binary->identity().path));
    if (options_.stable) return;

    costs_.describe_events(write_row);
    if (subject.raw_name.empty())
      write_row(Row("# No symbol or unwind table bounds this code, so this may be only a part of a function.",
                    Style::Faint));
    if (code_.size() == 0) write_row(Row("# The file does not hold this code.", Style::Warm));
    if (options_.source) describe_stale_files(write_row);
    if (options_.line_summary) summarize_lines(write_row);
    Row titles;
    costs_.add_titles(titles);
    if (costs_.width() > 0) write_row(titles);
  }

  void describe_stale_files(RowSink sink) {
    std::vector<const SourceFile*> stale;
    for (size_t index = 0; index < code_.size(); ++index) {
      const dwarf::SourceSpan* span = listing_.source(index);
      if (span == nullptr || !file_of(*span).is_stale() || std::ranges::count(stale, file_) > 0) continue;
      stale.push_back(file_);
      sink(Row("# " + describe_stale(span->innermost.position.file, *file_, options_), Style::Warm));
    }
  }

  void summarize_lines(RowSink sink) {
    struct Line {
      const dwarf::SourceSpan* span = nullptr;
      std::vector<Costs> costs;
    };
    std::map<std::pair<std::string_view, uint32_t>, Line> lines;
    for (size_t index = 0; index < code_.size(); ++index) {
      const std::span<const Costs> costs = listing_.costs(index);
      const dwarf::SourceSpan* span = costs.empty() ? nullptr : listing_.source(index);
      if (span == nullptr) continue;
      Line& line = lines[{span->innermost.position.file, span->innermost.position.line}];
      line.span = span;
      line.costs.resize(costs.size());
      for (size_t column = 0; column < costs.size(); ++column) line.costs[column] += costs[column];
    }
    std::multimap<double, Row, std::greater<>> rows;
    for (const auto& [position, line] : lines) {
      row_.clear();
      const double percent = costs_.add_costs(row_, line.costs);
      add_source(row_.add_blanks(2), *line.span);
      if (percent >= least_summary_percent) rows.emplace(percent, row_);
    }
    if (rows.empty()) return;
    sink(Row("# Hottest source lines:", Style::Faint));
    for (const auto& [percent, row] : rows) sink(row);
    sink(Row());
  }

  void write(size_t index) {
    if (options_.source) write_source(index);
    if (options_.stable && listing_.label_number(index) > last_label_) write_label(index);
    if (!options_.stable || !code_[index].padding) write_instruction(index);
  }

  void write_source(size_t index) {
    const dwarf::SourceSpan* span = listing_.source(index);
    if (span == nullptr || span == last_span_) return;
    const bool repeats = last_span_ != nullptr &&
                         span->innermost.position == last_span_->innermost.position &&
                         span->inline_depth == last_span_->inline_depth;
    last_span_ = span;
    if (repeats) return;
    row_.clear();
    add_source(row_.add_blanks(costs_.width() + 2), *span);
    sink_(row_, {RowInfo::Kind::Source, index});
  }

  void write_label(size_t index) {
    last_label_ = listing_.label_number(index);
    scratch_.clear();
    speller_.append_label(scratch_, listing_, index);
    sink_(Row(scratch_ + ':', Style::Label), {RowInfo::Kind::Label, index});
  }

  void write_instruction(size_t index) {
    const Spelling& spelling = speller_.spell(listing_, index);
    row_.clear();
    const std::span<const Costs> costs = listing_.costs(index);
    const double percent = costs.empty() ? 0 : costs_.add_costs(row_, costs);
    blanks_ = costs.empty() ? costs_.width() : 0;
    if (index == marked_)
      padded_row().add("> ", Style::Hot);
    else
      blanks_ += 2;
    if (!options_.stable) add_label(index);
    if (options_.bytes) add_bytes(index);
    if (options_.arrows) add_arrow(index, spelling);
    const size_t width = add_text(index, spelling);
    add_remarks(index, width, percent);
    sink_(row_, {RowInfo::Kind::Instruction, index, percent});
  }

  // Most columns of most rows are blank, and their blanks are added at once.
  Row& padded_row() { return row_.add_blanks(std::exchange(blanks_, 0)); }

  void add_label(size_t index) {
    const bool is_label = options_.labels && code_.is_jump_target(index);
    if (!is_label && !options_.offsets && !options_.addresses) {
      blanks_ += label_width_ + 2;
      return;
    }
    scratch_.clear();
    speller_.append_label(scratch_, listing_, index);
    blanks_ += label_width_ - scratch_.size();
    padded_row().add(scratch_.append(": "), is_label ? Style::Label : Style::Faint);
  }

  void add_bytes(size_t index) {
    scratch_.clear();
    for (const uint8_t& byte : code_.bytes(index)) scratch_.append(to_hex({&byte, 1})).append(" ");
    padded_row().add(scratch_, Style::Faint).add_blanks(bytes_width_ - scratch_.size());
  }

  void add_arrow(size_t index, const Spelling& spelling) {
    // As rows, they are checked for printable text only once.
    static const Row arrows[][2] = {
        {Row("↓ "), Row("v ")}, {Row("↑ "), Row("^ ")}, {Row("→ "), Row("> ")}, {Row("← "), Row("< ")}};
    const auto& [down, up, out, back] = arrows;
    const auto add = [&](std::span<const Row, 2> forms) { padded_row().add(forms[options_.ascii ? 1 : 0]); };
    const isa::Flow flow = code_[index].flow;
    if (spelling.jump_target)
      add(*spelling.jump_target > index ? down : up);
    else if (flow == isa::Flow::Jump || flow == isa::Flow::Call)
      add(out);
    else if (flow == isa::Flow::Return)
      add(back);
    else
      blanks_ += 2;
  }

  // Returns about how wide the text is.
  size_t add_text(size_t index, const Spelling& spelling) {
    const isa::InstructionText& text = spelling.text;
    const std::string_view operands = text.operands;
    const size_t operand_column = std::max(mnemonic_width, text.mnemonic.size() + 1);
    padded_row().add(text.mnemonic).add_blanks(operand_column - text.mnemonic.size());
    if (text.name_size != 0) {
      row_.add(operands.substr(0, text.name_begin));
      row_.add(operands.substr(text.name_begin, text.name_size),
               spelling.jump_target ? Style::Label : Style::Name);
      row_.add(operands.substr(text.name_begin + text.name_size));
      return operand_column + operands.size();
    }
    row_.add(operands);
    scratch_.clear();
    if (!spelling.target.empty()) {
      const isa::Instruction& instruction = code_[index];
      if (instruction.target_kind != isa::TargetKind::Code)
        append_hex(scratch_.append("  # "), instruction.target.value);
      row_.add(scratch_.append(" <").append(spelling.target).append(">"), Style::Faint);
    }
    return operand_column + operands.size() + scratch_.size();
  }

  void add_remarks(size_t index, size_t text_width, double percent) {
    const std::string_view note = options_.notes ? listing_.note(index) : "";
    const dwarf::SourceSpan* span =
        options_.line_summary && percent >= least_summary_percent ? listing_.source(index) : nullptr;
    if (note.empty() && span == nullptr) return;
    row_.add_blanks(remark_column - std::min(remark_column, text_width));
    if (!note.empty()) row_.add("  # ", Style::Faint).add(note, Style::Name);
    if (span != nullptr) add_position(row_.add("  // ", Style::Faint), span->innermost.position);
  }

  void add_position(Row& row, dwarf::SourceLine position) {
    // Its name must differ from those of this listing's other files, and of the other listings' own.
    scratch_.assign(std::ranges::max(speller_.file_name(position.file), file_labels()[position.file], {},
                                     &std::string_view::size));
    append_decimal(scratch_ += ':', position.line);
    row.add(scratch_, Style::Faint);
  }

  const profile::FileLabels& file_labels() {
    if (file_labels_) return *file_labels_;
    profile::ShownCode shown;
    for (size_t index = 0; index < code_.size(); ++index)
      if (const dwarf::SourceSpan* span = listing_.source(index))
        shown.add_file(span->innermost.position.file);
    return file_labels_.emplace(shown.files);
  }

  void add_source(Row& row, const dwarf::SourceSpan& span) {
    add_position(row, span.innermost.position);
    const SourceFile& file = file_of(span);
    if (file.is_stale()) row.add(" (changed)", Style::Warm);
    if (shows_text(file, options_)) {
      scratch_.assign(file.line(span.innermost.position.line));
      std::ranges::replace(scratch_, '\t', ' ');
      if (!scratch_.empty()) row.add_blanks(2).add(scratch_, Style::Source);
    }
    if (span.inline_depth == 0) return;
    scratch_.assign("  (inlined ").append(speller_.inlined_name(span.innermost.function));
    row.add(scratch_.append(")"), Style::Faint);
  }

  // Neighbouring lines are mostly of one file, and asking the workspace takes a lock.
  const SourceFile& file_of(const dwarf::SourceSpan& span) {
    const std::string_view path = span.innermost.position.file;
    if (file_ == nullptr || path.data() != file_path_) file_ = &listing_.file_of(span);
    file_path_ = path.data();
    return *file_;
  }

  const Options& options_;
  Speller& speller_;
  const Listing& listing_;
  const disasm::Function& code_;
  ListingSink sink_;
  CostTable costs_;
  std::optional<profile::FileLabels> file_labels_;
  size_t label_width_ = 0;
  size_t bytes_width_ = 0;
  std::optional<size_t> marked_;
  const dwarf::SourceSpan* last_span_ = nullptr;
  uint32_t last_label_ = 0;
  const char* file_path_ = nullptr;
  const SourceFile* file_ = nullptr;
  Row row_;
  size_t blanks_ = 0;  // due before the next text of row_
  std::string scratch_;
};

Renderer::Renderer(const Options& options) : options_(effective(options)), speller_(options_) {}

void Renderer::render(const Listing& listing, ListingSink sink) { Page(*this, listing, sink).write_whole(); }

void Renderer::render_excerpt(const Listing& listing, size_t index, ListingSink sink) {
  Page(*this, listing, sink).write_excerpt(index);
}

}  // namespace perfsift::annotate
