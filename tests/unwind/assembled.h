#pragma once

#include "base/error.h"
#include "base/text.h"
#include "process.h"
#include "support/sandbox.h"

namespace perfsift::test {

constexpr uint64_t stack_start = 0x7000000;

class Assembled : public Sandbox {
 public:
  // Maps the program at its link addresses, and notes its labels.
  void assemble(Process& process, const std::string& target, const std::string& source) {
    write("code.s", source);
    run(fmt::format("clang --target={}-linux-gnu -c code.s", target));
    run("ld.lld --eh-frame-hdr --image-base=0x10000 -z separate-code code.o -o code");
    process.map({.path = path("code")}, 0x10000, 0x100000, 0);
    for (const std::string& line : lines_of(run("nm code")))
      at[line.substr(19)] = parse_integer<uint64_t>(line.substr(0, 16), 16).value();
  }

  std::map<std::string, uint64_t> at;
};

}  // namespace perfsift::test
