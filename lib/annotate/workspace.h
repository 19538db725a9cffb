#pragma once

#include "annotate/source_files.h"
#include "annotate/subject.h"
#include "datatype/analyzer.h"
#include "disasm/references.h"
#include "profile/speller.h"

namespace perfsift::annotate {

// What all listings of one run have in common. Safe to share between threads.
class Workspace {
 public:
  explicit Workspace(std::span<const Column> columns = {}, SourceSearch search = {},
                     profile::Naming naming = {})
      : columns_(columns.begin(), columns.end()), sources_(std::move(search)), naming_(std::move(naming)) {}

  std::span<const Column> columns() const { return columns_; }
  const SourceFiles& sources() const { return sources_; }
  const disasm::References& references(const symbols::Binary& binary) const {
    return analyzer_.references(binary);
  }
  // For each instruction, the type and field that it touches, or nothing.
  std::vector<std::string> notes(const disasm::Function& code) const {
    return analyzer_.notes(code, naming_.shorten);
  }

 private:
  std::vector<Column> columns_;
  SourceFiles sources_;
  profile::Naming naming_;
  datatype::Analyzer analyzer_;
};

}  // namespace perfsift::annotate
