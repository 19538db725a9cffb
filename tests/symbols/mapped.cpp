#include "mapped.h"

#include <fmt/format.h>

#include "elf/file.h"
#include "symbols/file_status.h"

namespace perfsift::test {

void Mapped::build(const std::string& file, const std::string& name, const std::string& flags) const {
  write("code.s",
        fmt::format(".text\n.globl {0}\n.type {0},%function\n{0}: .fill 16384,1,0\n.size {0},16384\n"
                    ".data\n.quad 1\n.bss\n.type zeros,%object\nzeros: .zero 65536\n.size zeros,65536\n",
                    name));
  run(
      fmt::format("rm -f {0} && cc -nostdlib -shared code.s -o {0} "
                  "-Wl,--build-id,-z,separate-code,-z,max-page-size=4096 {1}",
                  file, flags));
}

MadeRecording::Map Mapped::map_of(const std::string& file) const {
  const std::unique_ptr<elf::File> image = elf::File::open(path(file));
  const elf::Segment& code = *std::ranges::find_if(image->segments(), &elf::Segment::executable);
  const uint64_t start = code.address.value / 4096 * 4096;
  const symbols::FileId id = symbols::status_of(path(file)).value().id;
  return {.start = base + start,
          .size = (code.address.value + code.file_size - start + 4095) / 4096 * 4096,
          .offset = code.offset.value / 4096 * 4096,
          .path = path(file),
          .device_major = static_cast<uint32_t>(id.device >> 32),
          .device_minor = static_cast<uint32_t>(id.device),
          .inode = id.inode,
          .generation = id.generation};
}

std::string Mapped::build_id_of(const std::string& file) const {
  const BuildId id = elf::File::open(path(file))->build_id();
  return std::string(as_text(id.bytes()));
}

void Mapped::run_in(int32_t pid, const MadeRecording::Map& map) {
  made.mmap2(made.next(pid), map);
  made.hit(pid, map.start + 4096);
}

Scripted::Lines Mapped::functions(const std::string& options) const {
  return rows("perfsift script -G -F ip,sym " + options + " | sed 's/^ *[0-9a-f]* //'");
}

}  // namespace perfsift::test
