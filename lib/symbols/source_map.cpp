#include "symbols/source_map.h"

#include "symbols/go_table.h"

namespace perfsift::symbols {
namespace {

// A program with C and Go may have DWARF for the C alone.
class JointSourceMap final : public SourceMap {
 public:
  // One of them may be null.
  JointSourceMap(const dwarf::DebugInfo* dwarf, const GoTable* go) : dwarf_(dwarf), go_(go) {}

  dwarf::SourceLine line_at(ElfAddress address) const override {
    const dwarf::SourceLine line = dwarf_ ? dwarf_->line_at(address) : dwarf::SourceLine();
    return line.file.empty() && go_ ? go_->line_at(address) : line;
  }
  std::vector<dwarf::SourceFrame> frames_at(ElfAddress address) const override {
    return first_answer([&](const auto& source) { return source.frames_at(address); });
  }
  std::vector<dwarf::SourceSpan> spans_in(ElfAddress start, ElfAddress end) const override {
    return first_answer([&](const auto& source) { return source.spans_in(start, end); });
  }

 private:
  template <class Ask>
  std::invoke_result_t<Ask, const GoTable&> first_answer(const Ask& ask) const {
    if (!dwarf_) return ask(*go_);
    auto answer = ask(*dwarf_);
    return answer.empty() && go_ ? ask(*go_) : std::move(answer);
  }

  const dwarf::DebugInfo* dwarf_;
  const GoTable* go_;
};

}  // namespace

std::unique_ptr<SourceMap> make_source_map(const dwarf::DebugInfo* dwarf, const GoTable* go) {
  return dwarf || go ? std::make_unique<JointSourceMap>(dwarf, go) : nullptr;
}

}  // namespace perfsift::symbols
