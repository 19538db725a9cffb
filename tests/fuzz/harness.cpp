#include "harness.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "jail.h"

namespace perfsift::fuzz {
namespace {

const std::string& own_folder() {
  static const std::string folder = [] {
    std::string path = fmt::format("{}/{}", jail_folder(), getpid());
    mkdir(path.c_str(), 0700);
    return path;
  }();
  return folder;
}

}  // namespace

void attempt(FunctionRef<void()> step) {
  try {
    step();
  } catch (const Error&) {
    return;
  }
}

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "SUMMARY: expected that %s\n", what);
  std::abort();
}

std::string store_file(const std::string& name, Bytes contents) {
  std::string path = own_folder() + "/" + name;
  std::FILE* file = std::fopen(path.c_str(), "w");
  expect(file != nullptr, "the jail can be written to");
  if (!contents.empty()) std::fwrite(contents.data(), 1, contents.size(), file);
  std::fclose(file);
  return path;
}

symbols::SearchOptions jailed_search() { return {.symfs = jail_folder()}; }

const symbols::Binary& store_binary(symbols::BinarySet& binaries, Bytes contents) {
  return binaries[binaries.intern({.path = store_file("binary", contents).substr(jail_folder().size())})];
}

void expect_printable(FunctionRef<void(Output&)> write) {
  const std::string path = own_folder() + "/output";
  attempt([&] {
    Output output(path);
    write(output);
    output.finish();
    const std::string text = FileDescriptor::open(path).read_all();
    for (const char code : {'\0', '\a', '\b', '\r', '\033', '\177'})
      expect(text.find(code) == std::string::npos, "the output has no control code");
  });
}

}  // namespace perfsift::fuzz

// These names are those of libFuzzer and LSan.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// It loses a few bytes for some formats that it parses.
const char* __lsan_default_suppressions() { return "leak:libtraceevent.so\n"; }

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const perfsift::fuzz::Jailed jailed;
  perfsift::fuzz::attempt([&] { perfsift::fuzz::try_input({data, size}); });
  return 0;
}

// Our formats are full of offsets, which an insertion spoils, so most changes stay within one window.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size < 256 || random() % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  // Runs of padding teach nothing.
  size_t start = random() % size;
  for (int tries = 0; tries < 8 && data[start] == 0; ++tries) start = random() % size;
  start -= std::min<size_t>(start, random() % 8);
  const size_t window = std::min<size_t>(size - start, size_t{8} << random() % 6);
  LLVMFuzzerMutate(data + start, window, window);
  return size;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
