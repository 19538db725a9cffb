#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/speller.h"

namespace perfsift::exports {

using FunctionId = Id<struct Function>;
using SiteId = Id<struct Site>;

// What tells two frames apart.
enum class Granularity : uint8_t {
  Name,      // with parameters only where overloads need them
  Function,  // that name, the binary and the kind
  Address,
};

enum class CodeKind : uint8_t { User, Kernel, Jit, Unknown };

struct Function {
  // Printable. "[libc.so.6+0x2a240]" for a function of which only the bounds are known, "[libc.so.6]"
  // for other code without a symbol.
  std::string name;
  std::string_view raw_name;  // empty without a symbol
  std::string_view binary;    // the short name
  std::string_view file;      // only with Granularity::Address
  CodeKind kind = CodeKind::User;
  uint32_t start_line = 0;  // of its definition; only with Granularity::Address, and 0 if unknown
};

// A frame of a stack. All but `function` is filled only with Granularity::Address, where the sites of one
// location follow each other, outermost first.
struct Site {
  FunctionId function;
  profile::LocationId location;
  uint32_t line = 0;
  uint32_t inline_depth = 0;
};

// Names for all frames in a profile's stacks. Functions are in order of name, and so are sites unless
// the granularity is Address.
class Code {
 public:
  Code(const profile::Profile& profile, Granularity granularity, profile::Naming naming,
       const Workers& workers);

  const Function& operator[](FunctionId id) const { return functions_[id.index()]; }
  const Site& operator[](SiteId id) const { return sites_[id.index()]; }
  size_t function_count() const { return functions_.size(); }
  size_t site_count() const { return sites_.size(); }

  // Outermost first.
  std::span<const SiteId> sites_of(profile::LocationId location) const {
    const size_t first = starts_[location.index()];
    return std::span(by_location_).subspan(first, starts_[location.index() + 1] - first);
  }

 private:
  std::vector<Function> functions_;
  std::vector<Site> sites_;
  std::vector<SiteId> by_location_;
  std::vector<uint32_t> starts_;
};

}  // namespace perfsift::exports
