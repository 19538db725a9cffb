#include "support/sandbox.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace perfsift::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
const bool is_sanitized = true;
#else
const bool is_sanitized = false;
#endif

Sandbox::Sandbox() : folder_(testing::TempDir() + "perfsift-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) fail_with_errno(folder_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Sandbox::path(const std::string& name) const { return folder_ + "/" + name; }

std::string Sandbox::write(const std::string& name, std::string_view contents) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

std::string Sandbox::read(const std::string& name) const {
  return FileDescriptor::open(path(name)).read_all();
}

Outcome Sandbox::attempt(const std::string& command) const {
  // Toolchain managers find their compilers through the real home folder.
  const std::string script = fmt::format(
      "set -o pipefail; cd '{}'; exec </dev/null >.stdout 2>.stderr\n"
      "export RUSTUP_HOME=${{RUSTUP_HOME:-$HOME/.rustup}} HOME=$PWD PATH='{}':$PATH DEBUGINFOD_URLS= "
      "PERF=${{PERFSIFT_TEST_PERF:-perf}} PROGRAMS='{}' FIXTURES='{}' SHARED='{}'\n{}",
      folder_, build_path(""), source_path("tests/programs"), source_path("tests/fixtures"), shared_path(""),
      command);
  const char* arguments[] = {"bash", "-c", script.c_str(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, const_cast<char**>(arguments), environ) != 0 ||
      waitpid(child, &status, 0) < 0)
    fail("cannot run bash");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(".stdout"), read(".stderr")};
}

std::string Sandbox::run(const std::string& command) const {
  Outcome outcome = attempt(command);
  if (outcome.status != 0) fail("status {} from: {}\n{}", outcome.status, command, outcome.err);
  return std::move(outcome.out);
}

std::string Sandbox::refusal(const std::string& command) const {
  const Outcome outcome = attempt(command);
  EXPECT_EQ(outcome.status, 2) << command;
  EXPECT_EQ(outcome.out, "") << command;
  EXPECT_THAT(lines_of(outcome.err), testing::SizeIs(1)) << command;
  return outcome.err;
}

void Sandbox::record(const std::string& arguments) const {
  run("$PERF record -q -N --no-bpf-event -e cpu-clock:u -F 5000 -o perf.data " + arguments);
}

ElfAddress Sandbox::address_in(const std::string& file, const std::string& symbol) const {
  return ElfAddress(
      std::stoull(run(fmt::format("nm {} | awk '$3 == \"{}\" {{print $1}}'", file, symbol)), nullptr, 16));
}

bool Sandbox::has_tool(const std::string& name) const { return attempt("command -v " + name).status == 0; }

bool Sandbox::can_record() const {
  // Counting needs the same permission as recording, and starts ten times faster.
  return attempt("$PERF stat -x, -e cpu-clock:u true 2>&1 | grep '^[0-9]'").status == 0;
}

bool has_shared() { return std::filesystem::exists(shared_path("recordings")); }

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

}  // namespace perfsift::test
