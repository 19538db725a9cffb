#include "varied.h"

#include <random>

#include "base/file.h"
#include "support/recording.h"

namespace perfsift::test {
namespace {

namespace field = perfdata::field;

// Addresses in tests/fixtures/demo/opt/demo/ledger, innermost first.
const std::vector<std::vector<uint64_t>>& ledger_stacks() {
  static const std::vector<std::vector<uint64_t>> stacks = {
      {0x401043, 0x401092, 0x40119b, 0x401007},  // find_account under transfer
      {0x40104a, 0x40109e, 0x40119b, 0x401007},
      {0x40104a, 0x4010bb, 0x4011f0, 0x401007},  // find_account under audit
      {0x401064, 0x4010c7, 0x4011f0, 0x401007},  // checksum
      {0x401096, 0x40119b, 0x401007},            // transfer
      {0x401167, 0x401007},                      // random_number, inlined into main
      {0x401400, 0x40119b, 0x401007}};           // no function
  return stacks;
}

}  // namespace

Varied::Varied() {
  const std::string folder = source_path("tests/fixtures/demo/opt/demo/");
  std::string program = FileDescriptor::open(folder + "ledger").read_all();
  const std::string_view name = "find_account";
  for (size_t at = 0; (at = program.find(name, at)) != std::string::npos;)
    program.replace(at, name.size(), "_Z4findIiEvi");
  write("root/opt/demo/ledger.c", FileDescriptor::open(folder + "ledger.c").read_all());
  write("root/opt/demo/ledger", program);
  write("root/opt/sharing/queue",
        FileDescriptor::open(source_path("tests/fixtures/sharing/opt/sharing/queue")).read_all());
  for (const char* other : {"opt/demo/ledger.c", "demo/ledger.c"}) write(other, "// Another version.\n");
  write("perf.data", recording(1, false));
  write("other.data", recording(2, false));
}

std::string Varied::recording(unsigned seed, bool hardware) {
  constexpr uint64_t hardware_fields = field::addr | field::branch_stack | field::weight_struct |
                                       field::data_src | field::phys_addr | field::cgroup |
                                       field::data_page_size | field::code_page_size;
  const uint64_t fields = hardware ? hardware_fields : 0;
  RecordingWriter writer({{.name = "cycles", .more_fields = fields, .has_call_chains = true},
                          {.name = "instructions", .more_fields = fields, .has_call_chains = true}});
  for (const int32_t pid : {10, 20}) {
    writer.comm({1, pid}, pid == 10 ? "first" : "second2");
    writer.mmap({2, pid}, 0x401000, 0x1000, 0x1000, "/opt/demo/ledger");
  }
  for (unsigned count = 0; count < seed; ++count) writer.lose({3, 10}, 0);
  std::mt19937 random(seed);
  const auto below = [&](uint64_t limit) -> uint64_t { return random() % limit; };
  for (uint64_t index = 0; index < 2 * samples_per_event; ++index) {
    const std::vector<uint64_t>& stack = ledger_stacks()[below(ledger_stacks().size())];
    const int32_t pid = below(2) == 0 ? 10 : 20;
    const RecordingWriter::At at{1'000'000'000 + index * 10'000'001, pid, pid,
                                 static_cast<uint32_t>(below(2))};
    const uint64_t period = 1000 + below(1000);
    std::vector<uint64_t> chain = {perfdata::marker::user};
    chain.insert(chain.end(), stack.begin(), stack.end());
    if (!hardware) {
      writer.sample(at, {.ip = stack[0], .period = period, .chain = chain, .event = index % 2});
      continue;
    }
    const uint64_t address = 0x413010 + 8 * below(4);
    std::string body = writer.pack(RecordingWriter::id_of(index % 2), stack[0], pid, pid, at.time, address,
                                   uint64_t{at.cpu}, period, uint64_t{chain.size()});
    for (const uint64_t frame : chain) body += writer.pack(frame);
    const uint64_t branch_flags = 1 + below(2);
    body += writer.pack(uint64_t{1}, stack[1], stack[0], branch_flags + (index % 3 << 4));
    const uint64_t weight = 1 + below(3);
    const uint64_t load_or_store = 2 << below(2);
    body += writer.pack(weight, load_or_store, address, uint64_t{1}, uint64_t{4096}, uint64_t{4096});
    writer.record(perfdata::RecordType::Sample, body, static_cast<uint16_t>(perfdata::CpuMode::User));
  }
  return writer.as_file();
}

}  // namespace perfsift::test
