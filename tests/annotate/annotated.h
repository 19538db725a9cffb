#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace perfsift::test {

class Annotated : public Sandbox {
 protected:
  // What `perfsift annotate` prints, with runs of blanks as one.
  std::string annotate(const std::string& arguments) const {
    return run("perfsift annotate " + arguments + " | tr -s ' '");
  }
  nlohmann::json functions(const std::string& arguments) const {
    return nlohmann::json::parse(run("perfsift annotate --format json " + arguments)).at("functions");
  }
  std::string annotate_refusal(const std::string& arguments) const {
    return refusal("perfsift annotate " + arguments);
  }

  // Options that read a bundled recording.
  static std::string fixture(const std::string& arch, const std::string& name = "flat") {
    return fmt::format("--symfs $FIXTURES/{0}/symfs -i $FIXTURES/{0}/{1}.data ", arch, name);
  }
  // Of a function or an instruction.
  static uint64_t cost_of(const nlohmann::json& part, const std::string& field = "samples",
                          size_t column = 0) {
    return part.contains("costs") ? part["costs"].at(column).at(field).get<uint64_t>() : 0;
  }
};

}  // namespace perfsift::test

#ifdef __x86_64__
#define REQUIRE_X86_64() static_cast<void>(0)
#else
#define REQUIRE_X86_64() GTEST_SKIP() << "it expects x86-64 code from the compiler"
#endif
