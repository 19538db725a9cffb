#include "dwarf/debug_info.h"

#include "dwarf/store.h"

namespace perfsift::dwarf {
namespace {

SourceLine line_in(const LineTable& lines, ElfAddress address) {
  const auto range = lines.at_or_after(address);
  return range && range->contains(address) ? lines.position(range->file, range->line) : SourceLine();
}

const InlineTree* inlines_at(const Store& store, const Unit& unit, ElfAddress address) {
  const Function* function = store.functions(unit).at(address);
  return function ? &store.inlines(unit, *function) : nullptr;
}

}  // namespace

bool has_dwarf(const elf::File& file) {
  const elf::Section* section = file.find_section(".debug_info");
  return section && !section->stored.empty();
}

std::unique_ptr<DebugInfo> DebugInfo::open(const elf::File& file, const std::string& binary_path,
                                           FileFinder finder) {
  if (!has_dwarf(file)) return nullptr;
  return std::make_unique<DebugInfo>(std::make_unique<Store>(file, binary_path, std::move(finder)));
}

DebugInfo::DebugInfo(std::unique_ptr<Store> store) : store_(std::move(store)) {}
DebugInfo::~DebugInfo() = default;

SourceLine DebugInfo::line_at(ElfAddress address) const {
  const Unit* unit = store_->unit_at(address);
  return unit ? line_in(store_->lines(*unit), address) : SourceLine();
}

std::vector<SourceFrame> DebugInfo::frames_at(ElfAddress address) const {
  const Unit* unit = store_->unit_at(address);
  if (!unit) return {};
  const InlineTree* tree = inlines_at(*store_, *unit, address);
  const LineTable& lines = store_->lines(*unit);
  SourceLine position = line_in(lines, address);
  if (!tree)
    return position.file.empty() ? std::vector<SourceFrame>() : std::vector{SourceFrame{{}, position}};

  const InlineTree::Scope* scope = tree->innermost_at(address).scope;
  std::vector<SourceFrame> frames;
  frames.reserve(scope->depth + 1);
  for (; scope; scope = tree->caller_of(*scope)) {
    const FunctionName& function = store_->name_of(*unit, *scope);
    frames.push_back({function.name, position, function.declaration});
    position = lines.position(scope->call_file, scope->call_line);
  }
  return frames;
}

std::vector<SourceSpan> DebugInfo::spans_in(ElfAddress start, ElfAddress end) const {
  const Unit* unit = store_->unit_at(start);
  if (!unit) return {};
  const LineTable& lines = store_->lines(*unit);
  std::vector<SourceSpan> spans;
  for (ElfAddress address = start; address < end; address = spans.back().end) {
    const auto range = lines.at_or_after(address);
    if (!range || range->start >= end) break;
    const SourceLine position = lines.position(range->file, range->line);
    SourceSpan& span = spans.emplace_back(SourceSpan{.start = std::max(address, range->start),
                                                     .end = std::min(end, range->end),
                                                     .innermost = {{}, position},
                                                     .file_md5 = lines.md5(range->file)});
    const InlineTree* tree = inlines_at(*store_, *unit, span.start);
    if (!tree) continue;
    const auto [scope, scope_end] = tree->innermost_at(span.start);
    span.end = std::min(span.end, scope_end);
    span.innermost.function = store_->name_of(*unit, *scope).name;
    span.inline_depth = scope->depth;
  }
  return spans;
}

bool DebugInfo::unit_defines(ElfAddress address, std::string_view name) const {
  const Unit* unit = store_->unit_at(address);
  return unit && store_->defined_functions(*unit).contains(name);
}

bool DebugInfo::some_c_unit_defines(std::string_view name) const {
  return store_->functions_defined_in_c().contains(name);
}

}  // namespace perfsift::dwarf
