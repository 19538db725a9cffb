#pragma once

#include "base/hash.h"
#include "export/stacks.h"

namespace perfsift::exports {

// What the Firefox Profiler's tables say of the code in the samples' stacks. Each track repeats its part of
// this, and a large build has the same code in many tracks.
class FirefoxFrames {
 public:
  using LibraryId = Id<const symbols::Binary*>;
  struct Function {
    FunctionId function;
    LibraryId library;

    bool operator==(const Function&) const = default;
    friend size_t hash_value(const Function& own) { return hash_mix(0, pair_of(own.function, own.library)); }
  };
  struct Symbol {
    Function outermost;
    uint64_t address = 0;  // from the start of the library's first segment
    uint64_t size = 0;

    bool operator==(const Symbol&) const = default;
    friend size_t hash_value(const Symbol& own) { return hash_mix(hash_value(own.outermost), own.address); }
  };
  struct Frame {
    int64_t address = -1;  // likewise; -1 for code that is in no file
    Id<Function> function;
    Id<Symbol> symbol;
    uint32_t line = 0;
    uint16_t inline_depth = 0;
    CodeKind kind = CodeKind::User;
  };

  explicit FirefoxFrames(const Stacks& stacks);

  const Frame& operator[](SiteId site) const { return frames_[site.index()]; }
  const Function& operator[](Id<Function> id) const { return functions_[id]; }
  const Symbol& operator[](Id<Symbol> id) const { return symbols_[id]; }
  size_t function_count() const { return functions_.size(); }
  size_t symbol_count() const { return symbols_.size(); }
  const std::vector<const symbols::Binary*>& libraries() const { return libraries_.values(); }

 private:
  std::vector<Frame> frames_;  // by site
  Interner<Function, Id<Function>> functions_;
  Interner<Symbol, Id<Symbol>> symbols_;
  Interner<const symbols::Binary*, LibraryId> libraries_;
};

}  // namespace perfsift::exports
