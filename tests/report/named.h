#pragma once

#include <fmt/format.h>

#include "support/scripted.h"

namespace perfsift::test {

// Recordings of a kernel whose functions are called a to z, so that a stack is a word.
class Named : public Scripted {
 public:
  static constexpr uint64_t text = 0xffffffff81000000;

  Named() {
    std::string symbols = fmt::format("{:x} T _text\n", text);
    for (char name = 'a'; name <= 'z' + 1; ++name)
      symbols += fmt::format("{:x} T {}\n", address_of(name), name);
    write("kallsyms", symbols + end_of_text());
    start({{.has_call_chains = true}});
  }

  static std::string end_of_text() { return fmt::format("{:x} D _etext\n", text + 0x10000); }
  static uint64_t address_of(char function) {
    return text + 0x100 * static_cast<uint64_t>(function - 'a' + 1);
  }

  void start(std::vector<RecordingWriter::Event> events) {
    recording = RecordingWriter(std::move(events));
    recording.mmap({0, -1}, text, 0x10000, text, "[kernel.kallsyms]_text");
    recording.comm({0, 1}, "one");
    recording.comm({0, 2}, "two");
  }

  // `stack` is outermost first. The sample is `offset` bytes into the last function.
  void add(std::string_view stack, uint64_t period, RecordingWriter::At at = {1}, size_t event = 0,
           uint64_t offset = 8) {
    std::vector<uint64_t> chain = {perfdata::marker::kernel};
    for (const char frame : stack) chain.insert(chain.begin() + 1, address_of(frame) + offset);
    recording.sample(at, {chain[1], period, chain, event, perfdata::CpuMode::Kernel});
  }

  std::string command(const std::string& arguments) const {
    write("perf.data", recording.as_file());
    return "perfsift report --kallsyms kallsyms " + arguments;
  }
  Lines report(const std::string& arguments) const { return rows(command(arguments)); }
  // Without the lines that start with #, and without the blank ones at the end.
  std::string body(const std::string& arguments) const {
    const std::string all = run(command("-q " + arguments));
    return "\n" + all.substr(0, all.find_last_not_of('\n') + 1) + "\n";
  }
};

}  // namespace perfsift::test
