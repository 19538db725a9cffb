#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/address.h"
#include "support/paths.h"

namespace perfsift::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// A fixture with an empty folder that is the working and home folder of every command it runs.
// In commands, `perfsift` is the program under test, `$PERF` is perf (PERFSIFT_TEST_PERF overrides),
// and $PROGRAMS, $FIXTURES and $SHARED are tests/programs, tests/fixtures and ../shared.
class Sandbox : public testing::Test {
 public:
  Sandbox();
  ~Sandbox() override;

  std::string path(const std::string& name) const;
  // Returns the path.
  std::string write(const std::string& name, std::string_view contents) const;
  std::string read(const std::string& name) const;

  // Runs a bash command with pipefail.
  Outcome attempt(const std::string& command) const;
  // Returns its stdout, and ends the test as failed unless the status is 0.
  std::string run(const std::string& command) const;
  // Expects status 2, no results and one line of error, which it returns.
  std::string refusal(const std::string& command) const;
  // Runs `perf record ARGUMENTS` with a user-space timer, into perf.data unless they have -o.
  void record(const std::string& arguments) const;

  // According to nm.
  ElfAddress address_in(const std::string& file, const std::string& symbol) const;

  bool has_tool(const std::string& name) const;
  bool can_record() const;

 private:
  std::string folder_;
};

// Not a constant, since the same compiled tests are linked with each build of the library.
extern const bool is_sanitized;

bool has_shared();
std::vector<std::string> lines_of(std::string_view text);

}  // namespace perfsift::test

#define REQUIRE_SHARED() \
  if (!::perfsift::test::has_shared()) GTEST_SKIP() << "../shared is absent"
#define REQUIRE_TOOL(name) \
  if (!has_tool(name)) GTEST_SKIP() << (name) << " is not installed"
#define REQUIRE_PERF() \
  if (!can_record()) GTEST_SKIP() << "perf cannot record here"
