#pragma once

// Finds what there is of each kind of binary. docs/symbols.md lists the places in order.

#include <functional>
#include <variant>

#include "symbols/jit_history.h"
#include "symbols/name_source.h"
#include "symbols/zip_archive.h"

namespace perfsift::symbols {

struct Code {
  std::shared_ptr<const elf::File> image;
  std::string why_absent;
};

struct Located {
  std::shared_ptr<const elf::File> image;
  // Null if the names come from the image, or there are none.
  std::unique_ptr<NameSource> names;
  // The ELF address of offset 0. Without it, offsets go through the image's segments.
  std::optional<ElfAddress> origin;
  std::optional<Problem> problem;
  // If set, it gives the code in place of `image`. It may be slow, so names do not wait for it, and
  // it may throw Error.
  std::function<Code()> find_code;
  BuildId build_id;  // the one that was sought, if the identity has none
  // In place of the image. `origin` then holds for its code alone.
  std::unique_ptr<elf::File> lone_debug_file;
  const JitMap* jit_map = nullptr;  // the same as `names`
  std::unique_ptr<JitHistory> jit_history;
  const JitDump* jit_dump = nullptr;  // the same as `names`
};

Located locate_file(const BinaryIdentity& binary, const Search& search);
// The path of a file that has no build id and is no ELF file, by the rules for those that are.
std::variant<std::string, Problem> locate_path(const BinaryIdentity& binary, const Search& search);
// Empty unless it is a zip file that is at hand.
std::vector<StoredMember> locate_members(const BinaryIdentity& archive, const Search& search);
Located locate_vdso(const BinaryIdentity& binary, const Search& search);
Located locate_jit_map(const BinaryIdentity& binary, const Search& search);
Located locate_jit_dump(const BinaryIdentity& binary, const Search& search);
Located locate_kernel(const BinaryIdentity& binary, const Search& search);
Located locate_module(const BinaryIdentity& binary, const Search& search);

}  // namespace perfsift::symbols
