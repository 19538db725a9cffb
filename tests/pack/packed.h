#pragma once

#include <fmt/format.h>

#include "support/scripted.h"

namespace perfsift::test {

// A sandbox in which perf.data gets packed as there/perf.data, so that messages about the two read the same.
class Packed : public Scripted {
 public:
  // Returns the account.
  std::string pack(const std::string& options = "") const {
    return run("mkdir -p there && perfsift pack -o there/perf.data " + options);
  }

  // Runs the commands on the recording with `options`, then `removal`, and then the commands on the pack.
  void expect_same_results(const std::vector<std::string>& commands, const std::string& options,
                           const std::string& removal = "true") const {
    std::vector<Outcome> expected;
    expected.reserve(commands.size());
    for (const std::string& command : commands)
      expected.push_back(attempt(fmt::format("perfsift {} {}", command, options)));
    run(removal);
    for (size_t index = 0; index < commands.size(); ++index) {
      const Outcome outcome = attempt("cd there && perfsift " + commands[index]);
      EXPECT_EQ(outcome.status, 0) << commands[index] << "\n" << outcome.err;
      EXPECT_NE(outcome.out, "") << commands[index];
      EXPECT_EQ(outcome.out, expected[index].out) << commands[index];
      EXPECT_EQ(outcome.err, expected[index].err) << commands[index];
    }
  }

  // As tar and zstd see it.
  std::string unpacked() const { return run("zstd -dc there/perf.data"); }
  Lines members() const { return lines_of(run("tar --zstd -tf there/perf.data")); }
};

}  // namespace perfsift::test
