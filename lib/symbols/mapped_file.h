#pragma once

// Tells the file that a map record means from others that have had its path, without a build id.

#include "symbols/file_status.h"
#include "symbols/search.h"

namespace perfsift::symbols {

struct MappedFileMatch {
  enum class Verdict : uint8_t {
    Same,
    Absent,
    Replaced,  // another inode has the path
    Modified,  // the inode was written after it was mapped
  };

  Verdict verdict = Verdict::Absent;
  std::string path;
  FileStatus status;
};

// Looks at the recorded path, and then through the process if it lives. For a member of an archive, this is
// the archive.
MappedFileMatch find_mapped_file(const BinaryIdentity& binary, const Search& search);

// The ELF address of the start of `map`, if that is how a loader would map the code of `file`. It may be a
// separate debug file.
std::optional<ElfAddress> address_of_code_map(const elf::File& file, const CodeMap& map);

}  // namespace perfsift::symbols
