#pragma once

#include "annotate/workspace.h"
#include "dwarf/debug_info.h"

namespace perfsift::annotate {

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
  // The first call analyses the function.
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
