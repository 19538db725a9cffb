#pragma once

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "datatype/flow_graph.h"
#include "dwarf/debug_info.h"
#include "support/recording.h"
#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::test {

// Builds a library, and makes up a recording in which its functions run.
class Advised : public Sandbox {
 public:
  static constexpr uint64_t second = 1'000'000'000;

  struct Run {
    int32_t tid = 1;
    uint64_t start = 0;  // it takes a second
    int samples = 10;    // on each instruction
  };

  // `compiler` is a command without its files.
  void build(const std::string& compiler, const std::string& file, const std::string& source) {
    write(file, source);
    source_ = lines_of(source);
    run(compiler + " -g " + file + " -o hot.so");
    binary_ = &binaries_[binaries_.intern({.path = path("hot.so")})];
    recording_.mmap({}, base, 1 << 24, 0, path("hot.so"));
  }
  void build_c(const std::string& source) { build("gcc -O1 -shared -fPIC -nostdlib", "hot.c", source); }

  // Samples every instruction of the functions with this prefix, but for the lines that say "never runs".
  void sample(std::string_view prefix, Run how) {
    for (const symbols::Symbol& symbol : binary_->functions()) {
      if (!symbol.raw_name.starts_with(prefix)) continue;
      const disasm::Function code(*binary_, {symbol.start, symbol.size});
      for (const isa::Instruction& instruction : code.instructions()) {
        const uint32_t line = binary_->debug_info()->line_at(instruction.address).line;
        if (line - 1 < source_.size() && source_[line - 1].ends_with("never runs")) continue;
        for (int count = 0; count < how.samples; ++count)
          recording_.sample(
              {1 + how.start + count * second / how.samples, 1, how.tid, static_cast<uint32_t>(how.tid)},
              {.ip = base + file_offset_of(instruction.address)});
      }
    }
  }
  // Two threads in turn, each at the stores of one function, with the address that it writes.
  void sample_stores(const std::array<std::pair<std::string_view, uint64_t>, 2>& stores) {
    recording_ = RecordingWriter(
        {RecordingWriter::Event{.more_fields = perfdata::field::addr | perfdata::field::data_src}});
    recording_.mmap({}, base, 1 << 24, 0, path("hot.so"));
    constexpr uint64_t store = 4;
    for (uint64_t turn = 0; turn < 400; ++turn) {
      const auto [name, address] = stores[turn % 2];
      const symbols::Symbol& symbol =
          *std::ranges::find(binary_->functions(), name, &symbols::Symbol::raw_name);
      const disasm::Function code(*binary_, {symbol.start, symbol.size});
      const datatype::FlowGraph graph(code);
      size_t index = 0;
      while (!graph.effects(index).access.writes) ++index;
      recording_.record(perfdata::RecordType::Sample,
                        recording_.pack(RecordingWriter::id_of(0), base + file_offset_of(code[index].address),
                                        1, static_cast<int32_t>(1 + turn % 2), (turn + 1) * 100'000, address,
                                        turn % 2, uint64_t{1}, store),
                        static_cast<uint16_t>(perfdata::CpuMode::User));
    }
  }
  void sample(std::string_view prefix) { sample(prefix, {}); }

  std::string annotate(const std::string& options) const {
    write("perf.data", recording_.as_file());
    return run("perfsift annotate --skid=none --advise " + options);
  }
  // By the name of the type.
  std::map<std::string, nlohmann::json> advice(const std::string& options = "") const {
    const nlohmann::json document = nlohmann::json::parse(annotate("--format json " + options));
    std::map<std::string, nlohmann::json> by_type;
    for (const nlohmann::json& type : document["types"]) by_type[type["name"]] = type["advice"];
    return by_type;
  }

  static int64_t offset_of(const nlohmann::json& advice, const std::string& member) {
    const std::vector<std::string> order = advice["order"];
    return advice.at("bit_offsets").at(std::ranges::find(order, member) - order.begin()).get<int64_t>() / 8;
  }
  // From the first of them to the start of the last.
  static int64_t spread_of(const nlohmann::json& advice, const std::vector<std::string>& members) {
    std::vector<int64_t> offsets;
    offsets.reserve(members.size());
    for (const std::string& member : members) offsets.push_back(offset_of(advice, member));
    return std::ranges::max(offsets) - std::ranges::min(offsets);
  }

 private:
  static constexpr uint64_t base = 0x10000000;

  // Linkers put code at most a few pages above its place in the file.
  uint64_t file_offset_of(ElfAddress address) const {
    uint64_t offset = address.value;
    while (offset >= 4096 && binary_->elf_address(FileOffset{offset}) != address) offset -= 4096;
    return offset;
  }

  std::vector<std::string> source_;
  symbols::BinarySet binaries_{{}, {}};
  const symbols::Binary* binary_ = nullptr;
  RecordingWriter recording_;
};

}  // namespace perfsift::test
