#pragma once

#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::symbols {

// Opens binaries with `options` and `host`, each in a set of its own, and asks binutils about them.
class SymbolsFixture : public test::Sandbox {
 public:
  SymbolsFixture();

  const Binary& open(const BinaryIdentity& identity);
  // The last of several identities of one recording.
  const Binary& open_last(const std::vector<BinaryIdentity>& identities);
  // As a recording would name a file of the sandbox, as it is now.
  BinaryIdentity identity_of(const std::string& file) const;
  const Binary& open_file(const std::string& file) { return open(identity_of(file)); }

  // Copies `file` to where perf's build-id cache, in the folder "cache", keeps it, and sets the option.
  void put_in_cache(const std::string& file, const BuildId& id, const std::string& entry);

  SearchOptions options;
  RecordedHost host;

 private:
  std::vector<std::unique_ptr<BinarySet>> sets_;
};

// Both give "" for no name.
std::string name_at(const Binary& binary, ElfAddress address);
std::string name_at(const Binary& binary, FileOffset offset);

// "KIND: message", or "".
std::string problem_of(const Binary& binary);

BuildId made_up_build_id();

}  // namespace perfsift::symbols
