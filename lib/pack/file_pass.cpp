#include "pack/file_pass.h"

#include "dwarf/missing_split.h"
#include "symbols/source_map.h"

namespace perfsift::pack {
namespace {

using symbols::BinaryKind;

class FileOpener {
 public:
  FileOpener(const symbols::Binary& binary, Lacks& lacks) : binary_(binary), lacks_(lacks) {}

  void open(std::span<const profile::Location> locations, const annotate::SourceFiles* sources) {
    const BinaryKind kind = binary_.identity().kind;
    if (kind == BinaryKind::Memory || kind == BinaryKind::Bpf) return;
    for (const profile::Location& location : locations) add(profile::find_place(location));
    if (const std::optional<symbols::Problem>& problem = binary_.problem()) {
      if (locations.empty()) return;  // a file of data
      lack(kind == BinaryKind::Jit       ? "JIT map"
           : kind == BinaryKind::JitDump ? "JIT dump"
                                         : "binary",
           binary_.identity().path);
      lacks_.warnings.insert(problem->message);
      return;
    }
    if (kind == BinaryKind::Jit) return;
    binary_.symbol_at({});  // opens the files that give names, even if only its data has samples

    const bool has_code = binary_.image() != nullptr;
    if (!has_code) lack("code", binary_.identity().path);
    // Types are those of instructions, so BTF is no use without code.
    if (has_code) binary_.btf();
    if (binary_.source_map() == nullptr) {
      if (has_code) lack("debug information", binary_.identity().path);
      return;
    }
    if (binary_.debug_info() != nullptr) open_split_files();
    if (sources != nullptr && has_code) open_sources(*sources);
  }

 private:
  void lack(std::string_view what, std::string_view path) { lacks_.files.emplace(what, path); }

  void add(const profile::Place& place) {
    if (place.symbol != nullptr && place.symbol->kind != symbols::SymbolKind::Data)
      functions_.emplace(place.symbol->start, place.symbol->end());
  }

  // Any unit may define a type that the sampled code only declares.
  void open_split_files() {
    dwarf::Reader reader(*binary_.debug_info());
    reader.for_each_unit([](Dwarf_Die) { return true; });
    for (const auto& [start, end] : functions_)
      if (const std::string_view file = missing_split_file(reader, start); !file.empty())
        lack("debug file", file);
  }

  void open_sources(const annotate::SourceFiles& sources) {
    const symbols::SourceMap& map = *binary_.source_map();
    std::set<std::string_view> paths;
    for (const auto& [start, end] : functions_) {
      for (const dwarf::SourceSpan& span : map.spans_in(start, end)) {
        paths.insert(span.innermost.position.file);
        for (const dwarf::SourceFrame& frame : map.frames_at(span.start))
          paths.insert({frame.position.file, frame.declaration.file});
      }
    }
    paths.erase("");
    for (const std::string_view path : paths)
      if (sources.find(binary_, path, {}).state() == annotate::SourceFile::State::Missing)
        lack("source", path);
  }

  const symbols::Binary& binary_;
  Lacks& lacks_;
  std::map<ElfAddress, ElfAddress> functions_;  // their starts and ends
};

}  // namespace

Lacks open_files_for(const UsedPlaces& places, const annotate::SourceFiles* sources, const Workers& workers) {
  std::vector<const UsedPlaces::value_type*> binaries;
  for (const auto& binary : places) binaries.push_back(&binary);
  PerWorker<Lacks> parts(workers);
  workers.for_each(binaries.size(), [&](size_t index, unsigned worker) {
    FileOpener(*binaries[index]->first, parts.get(worker)).open(binaries[index]->second, sources);
  });
  Lacks lacks;
  parts.for_each([&](Lacks& part) {
    lacks.files.merge(part.files);
    lacks.warnings.merge(part.warnings);
  });
  return lacks;
}

}  // namespace perfsift::pack
