#include "pager/report_view.h"

#include <algorithm>

#include "base/error.h"
#include "pager/annotation_view.h"
#include "pager/pager.h"
#include "pager/source_view.h"
#include "pager/timeline_view.h"

namespace perfsift::pager {

ReportView::ReportView(Shared& shared, CommandLine command, Answer answer)
    : shared_(shared), command_(std::move(command)), answer_(std::move(answer)), warnings_(report().gaps()) {
  if (report().tables().empty()) fail("that leaves no samples");
  pages_.resize(report().tables().size());
  show_table(0);
}

Annotator& ReportView::annotator() {
  if (annotator_) return *annotator_;
  AnnotatorSetup setup = shared_.setup;
  setup.command = command_;
  setup.command.set_flag("--branch-stack", report().schema().counts_branches());
  return annotator_.emplace(report().profile(), std::move(setup));
}

void ReportView::show_table(size_t table) {
  table_ = table;
  if (!pages_[table])
    pages_[table] = std::make_unique<Page>(report(), report().tables()[table], answer_.text);
}

std::string_view ReportView::gutter(Position position) {
  const Outline::Fold fold = outline().fold_at(position);
  if (fold == Outline::Fold::Closed) return "+";
  return fold == Outline::Fold::Open && position.line == 0 ? "-" : "";
}

std::string ReportView::status() const {
  return (pages_.size() == 1 ? "Report" : fmt::format("Event {} of {}", table_ + 1, pages_.size())) +
         command_.added_to(shared_.first);
}

CommandLine ReportView::command_line() {
  CommandLine command = command_;
  if (report().schema().graphs)
    command.set("--graph-indent", std::to_string(report().schema().options.graph.indent));
  return command;
}

Position ReportView::cursor() {
  if (outline().block_count() == 0) fail("there are no rows");
  return viewport().cursor();
}

RowFocus ReportView::selected_focus() { return focus_of(report(), outline().table(), selected_row()); }

const sort::Key* ReportView::selected_key() {
  const std::vector<const sort::Key*>& keys = report().schema().keys;
  const size_t level = outline().table().level_of(selected_row());
  return level < keys.size() ? keys[level] : nullptr;
}

profile::LocationId ReportView::selected_location() {
  const profile::LocationId in_chain = outline().location_of(cursor());
  return in_chain ? in_chain : selected_focus().location;
}

profile::FrameId ReportView::selected_frame() {
  const profile::FrameId in_chain = outline().frame_of(cursor());
  return in_chain ? in_chain : outline().table().origin(selected_row()).frame;
}

NamedCode ReportView::selected_code() {
  const auto has_key_of = [&](sort::Kind kind) {
    const std::vector<const sort::Key*>& keys = report().schema().keys;
    const size_t count = std::min(keys.size(), outline().table().level_of(selected_row()) + 1);
    return std::ranges::any_of(std::span(keys).first(count), [&](const sort::Key* key) {
      return key->part == sort::Part::Code && key->kind == kind;
    });
  };
  if (outline().frame_of(cursor()) || has_key_of(sort::Kind::Function) || has_key_of(sort::Kind::Instruction))
    return NamedCode::function(report(), selected_frame());
  if (!has_key_of(sort::Kind::Binary)) fail("this row names no function and no binary");
  return NamedCode::binary(report(), selected_frame());
}

void ReportView::show_unfolded(Position position) {
  viewport().move_to(position);
  viewport().show_down_to(outline().last_beneath(position));
}

void ReportView::enter(Pager& pager) {
  if (outline().fold_at(cursor()) == Outline::Fold::None) {
    annotate(pager);
  } else {
    show_unfolded(outline().toggle(cursor()));
  }
}

void ReportView::annotate(Pager& pager) {
  const sort::Key* key = selected_key();
  if (key != nullptr && key->needs.data_types && !outline().location_of(cursor())) {
    show_layout(pager);
    return;
  }
  pager.open(std::make_unique<AnnotationView>(annotator(), selected_location()));
}

void ReportView::show_source(Pager& pager) {
  const profile::FrameId frame = selected_frame();
  const profile::FrameTable& frames = report().profile().frames;
  profile::LocationId location = selected_location();
  size_t depth = 0;
  if (frames[frame].is_inlined) {
    location = frames[frame].location;
    depth = frame.index() - std::min(frame.index(), frames.in_stack(location).front().index());
  }
  pager.open(std::make_unique<SourceView>(annotator(),
                                          std::vector{annotator().sources().function_at(location, depth)}));
}

void ReportView::show_layout(Pager& pager) {
  Annotator::Layout layout = annotator().layout_at(selected_location());
  auto view = std::make_unique<TextView>("Layout", std::move(layout.rows));
  if (const sort::Key* key = selected_key(); key != nullptr && key->name != "type")
    view->viewport().move_to({layout.field_row});
  pager.open(std::move(view));
}

void ReportView::toggle_verbose() {
  command_.set_flag("--verbose", answer_.text.verbose ^= true);
  for (const std::unique_ptr<Page>& page : pages_)
    if (page) page->outline.set_verbose(answer_.text.verbose);
}

// Each question is a view of its own, so the one beneath keeps its place and its folds.
std::unique_ptr<ReportView> ReportView::view_of(Pager& pager, const CommandLine& command) {
  pager.say_busy();
  if (annotator_) shared_.setup.options = annotator_->options();
  auto view = std::make_unique<ReportView>(shared_, command, shared_.ask(command));
  if (std::ranges::none_of(view->report().tables(), &report::Table::has_any_row))
    fail("that leaves no samples");
  if (view->pages_.size() == pages_.size()) view->show_table(table_);
  return view;
}

void ReportView::toggle(Pager& pager, Toggle toggle) {
  if (toggle == opened_by_) {
    pager.go_back();
    return;
  }
  CommandLine command = command_;
  if (toggle == Toggle::Children) {
    if (!report().profile().has_call_chains())
      fail("children costs need call chains, and the recording has none");
    command.remove({"--children", "--no-children", "--callers", "--callees", "--depth"});
    command.add(report().schema().children ? "--no-children" : "--children");
  } else if (toggle == Toggle::Thread) {
    // Unlike --tid, this needs no second reading.
    if (!command.remove_values("--where", "tid="))
      command.add("--where", fmt::format("tid={}", selected_focus().thread));
  } else if (!command.remove_values("--binary-filter", "")) {
    command.add("--binary-filter", std::string(binary_name(report().profile()[selected_location()])));
  }
  std::unique_ptr<ReportView> view = view_of(pager, command);
  view->opened_by_ = toggle;
  pager.open(std::move(view));
}

void ReportView::show_timeline(Pager& pager) {
  const auto choose = [this, &pager](const std::string& times, std::optional<uint64_t> tid) {
    std::unique_ptr<ReportView> view =
        view_of(pager, tid ? with_stall(command_, *tid, times) : CommandLine(command_).set("--time", times));
    pager.go_back();
    pager.open(std::move(view));
  };
  pager.say_busy();
  const CommandLine command = timeline_of(command_);
  pager.open(std::make_unique<TimelineView>(command, shared_.ask(command), choose));
}

std::vector<Binding> ReportView::question_bindings(Pager& pager) {
  const auto ask = [this, &pager](const CommandLine& command) { pager.open(view_of(pager, command)); };
  const auto neighbours = [=, this](std::string_view option) {
    return [=, this] { ask(with_neighbours(command_, option, selected_code())); };
  };
  const auto filter = [=, this](std::string_view option) {
    return [=, this] { ask(with_stack_filter(command_, option, selected_code().pattern)); };
  };
  const auto typed_filter = [=, this, &pager](std::string_view option) {
    return [=, this, &pager] {
      pager.prompt(fmt::format("{} ", option), command_.value_of(option),
                   [=, this](const std::string& typed) {
                     ask(with_stack_filter(CommandLine(command_).remove({option}), option, typed));
                   });
    };
  };
  const auto sort = [=, this, &pager] {
    pager.prompt("--sort ", "",
                 [=, this](const std::string& typed) { ask(with_sort_keys(command_, typed)); });
  };
  return {
      {"<", "Its callers (--callers)", neighbours("--callers")},
      {">", "What it calls (--callees)", neighbours("--callees")},
      {"f", "Only the stacks that hold it (--focus)", filter("--focus")},
      {"i", "Only the stacks that do not (--ignore)", filter("--ignore")},
      {"x", "Give its cost to its callers (--hide)", filter("--hide")},
      {"F", "Edit the expression of --focus", typed_filter("--focus")},
      {"I", "Edit that of --ignore", typed_filter("--ignore")},
      {"X", "Edit that of --hide", typed_filter("--hide")},
      {"s", "Sort by other keys, such as dso,sym or srcline (--sort)", sort},
      {"o", "Order by own cost, or with children (--no-children)", [&] { toggle(pager, Toggle::Children); }},
      {"m", "Next measure: samples, --off-cpu, --wall", [=, this] { ask(with_next_measure(command_)); }},
      {"r", "Choose a range of time from the timeline (--time)", [&] { show_timeline(pager); }},
      {"d", "Zoom into its binary, or back out (--binary-filter)", [&] { toggle(pager, Toggle::Binary); }},
      {"t", "Zoom into its busiest thread, or back out", [&] { toggle(pager, Toggle::Thread); }}};
}

std::vector<Binding> ReportView::bindings(Pager& pager) {
  const auto set_beneath = [this](bool is_open) {
    return [this, is_open] { show_unfolded(outline().set_all_beneath(cursor(), is_open)); };
  };
  const auto set_all = [this](bool is_open) {
    return [this, is_open] {
      viewport().place_cursor({cursor().block}, viewport().cursor_row());
      outline().set_all(is_open);
    };
  };
  std::vector<Binding> keys = {
      {"Enter", "Fold or unfold; annotate what has nothing beneath it", [&] { enter(pager); }},
      {"+", "Fold or unfold", [this] { show_unfolded(outline().toggle(cursor())); }},
      {"e", "Unfold all beneath this line", set_beneath(true)},
      {"c", "Fold all beneath this line", set_beneath(false)},
      {"E", "Unfold everything", set_all(true)},
      {"C", "Fold everything", set_all(false)},
      {"a", "Annotate this row or call-chain entry; for a type, show its layout", [&] { annotate(pager); }},
      {"S", "Its costs by source line (annotate --source-only)", [&] { show_source(pager); }},
      {"T", "The layout of the type that it touches most", [&] { show_layout(pager); }},
      {"V", "Each entry's binary, with → if it can be annotated (-v)", [this] { toggle_verbose(); }},
      {"Tab", "Next event", [this] { show_table((table_ + 1) % pages_.size()); }},
      {"Shift-Tab", "Previous event", [this] { show_table((table_ + pages_.size() - 1) % pages_.size()); }},
      {"q", "Quit", [&] { pager.quit(); }}};
  std::ranges::move(question_bindings(pager), std::back_inserter(keys));
  return keys;
}

}  // namespace perfsift::pager
