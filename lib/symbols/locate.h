#pragma once

// Finds what there is of each kind of binary. docs/symbols.md lists the places in order.

#include <functional>

#include "symbols/name_source.h"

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
  // If set, it gives the code in place of `image`. It may be slow, so names do not wait for it.
  std::function<Code()> find_code;
};

Located locate_file(const BinaryIdentity& binary, const Search& search);
Located locate_vdso(const BinaryIdentity& binary, const Search& search);
Located locate_jit_map(const BinaryIdentity& binary, const Search& search);
Located locate_kernel(const BinaryIdentity& binary, const Search& search);
Located locate_module(const BinaryIdentity& binary, const Search& search);

// A recorded path without the mark that the kernel adds when the file is gone.
std::string without_deleted_mark(std::string_view path);
// "snd_hda" for "/lib/modules/6.1/snd-hda.ko.xz" and for "[snd_hda]".
std::string module_name(std::string_view path);

}  // namespace perfsift::symbols
