#pragma once

#include <functional>
#include <memory>

#include "annotate/source_files.h"
#include "annotate/subject.h"
#include "disasm/references.h"
#include "dwarf/debug_info.h"
#include "profile/speller.h"

namespace perfsift::annotate {

// Analyses that build on a decoded function. Any may be empty, and several threads may call them at once.
struct Hooks {
  // A remark for each instruction, shown after it.
  std::function<std::vector<std::string>(const disasm::Function&)> notes;
};

// Its notes are the type and field that each instruction touches.
Hooks data_type_hooks(const profile::Naming& naming);

// What all listings of one run have in common. Safe to share between threads.
class Workspace {
 public:
  explicit Workspace(std::span<const Column> columns = {}, SourceSearch search = {}, Hooks hooks = {})
      : columns_(columns.begin(), columns.end()), sources_(std::move(search)), hooks_(std::move(hooks)) {}

  std::span<const Column> columns() const { return columns_; }
  const SourceFiles& sources() const { return sources_; }
  const Hooks& hooks() const { return hooks_; }
  const disasm::References& references(const symbols::Binary& binary) const;

 private:
  std::vector<Column> columns_;
  SourceFiles sources_;
  Hooks hooks_;
  mutable std::mutex mutex_;
  mutable std::map<const symbols::Binary*, disasm::References> references_;
};

// A subject's instructions with their costs and source lines, before any choice of how to show them.
class Listing {
 public:
  // The subject's code must be at hand, and the workspace must outlive this.
  Listing(const Workspace& workspace, Subject subject);

  const Workspace& workspace() const { return *workspace_; }
  const Subject& subject() const { return subject_; }
  const disasm::Function& code() const { return code_; }
  const disasm::References& references() const { return *references_; }

  // For each column; empty if the instruction has no cost.
  std::span<const Costs> costs(size_t index) const;
  // Null if the instruction has no source line. The first call reads the debug information.
  const dwarf::SourceSpan* source(size_t index) const;
  const SourceFile& file_of(const dwarf::SourceSpan& span) const;
  std::string_view note(size_t index) const;
  // Labels count from 1 in address order, and padding shares the label of the instruction after it. 0 for
  // an instruction without one.
  uint32_t label_number(size_t index) const { return label_numbers_[index]; }

 private:
  struct Sources {
    std::vector<dwarf::SourceSpan> spans;
    std::vector<const dwarf::SourceSpan*> by_instruction;
  };

  void add_costs();
  void number_labels();
  Sources read_sources() const;

  const Workspace* workspace_;
  Subject subject_;
  disasm::Function code_;
  const disasm::References* references_;
  std::vector<Id<Costs>> first_costs_;  // for each instruction
  std::vector<Costs> costs_;
  std::vector<uint32_t> label_numbers_;
  Lazy<Sources> sources_;
  Lazy<std::vector<std::string>> notes_;
};

}  // namespace perfsift::annotate
