#pragma once

// Whether symbols can be those of the recorded kernel, when no build id vouches for them.
//
// perf maps the kernel from one symbol, the anchor, to another: _edata, or _etext if there is none or perf
// is older. Randomisation moves both alike and by whole pages, so the distance between them, and the
// anchor's place in its page, belong to the build. Builds that differ in one patch seldom share _edata.
// A perf that finds neither symbol ends the map at the first module or at the top of memory, and then only
// the anchor is evidence.

#include "base/function_ref.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

class Kallsyms;
class NameSource;

// perf records no address for the kernel when it may not see one.
bool is_anchored(const BinaryIdentity& kernel);
// `perf inject` may drop the anchor's name.
std::string_view anchor_of(const BinaryIdentity& kernel);

using AddressOfName = FunctionRef<std::optional<uint64_t>(std::string_view)>;

// Why symbols at these addresses cannot be the kernel's, in words that follow the name of their file.
std::optional<std::string> find_misfit(const BinaryIdentity& kernel, const Search& search,
                                       AddressOfName address_of);

std::optional<uint64_t> address_of_global(const elf::File& file, std::string_view name);
// Why `file` is not the kernel's vmlinux.
std::optional<Problem> refuse_vmlinux(const elf::File& file, const BinaryIdentity& kernel,
                                      const Search& search);

// Whether symbols start in `names` where another source has functions start. A patch moves all the code after
// it, so some hundreds tell as much as all.
bool has_symbols_at(const NameSource& names, std::span<const ElfAddress> starts);

// Why `list` lends no names to the kernel or to its modules.
std::optional<Problem> refuse_kallsyms(const Kallsyms& list, const BinaryIdentity& kernel,
                                       const Search& search);

}  // namespace perfsift::symbols
