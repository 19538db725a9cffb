#include "symbols/running_kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<asm/prctl.h>)
#include <asm/prctl.h>
#endif

#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "elf/headers.h"
#include "symbols/live_processes.h"

namespace perfsift::symbols {
namespace {

BuildId build_id_in_notes(const std::string& path) {
  return elf::find_build_id(bytes_of(read_if_there(path)), std::endian::native);
}

}  // namespace

bool is_running_kallsyms(const std::string& path) {
  const auto given = regular_file_id(path);
  return given && given == regular_file_id(running_kallsyms_path);
}

RecordedHost running_host() {
  utsname names{};
  uname(&names);
  return {names.nodename, names.release, names.machine};
}

BuildId running_kernel_build_id() { return build_id_in_notes("/sys/kernel/notes"); }

BuildId running_module_build_id(std::string_view name) {
  return build_id_in_notes(fmt::format("/sys/module/{}/notes/.note.gnu.build-id", name));
}

std::string running_btf_path(std::string_view name) { return fmt::format("/sys/kernel/btf/{}", name); }
std::string running_btf(std::string_view name) { return read_if_there(running_btf_path(name)); }

std::vector<uint8_t> running_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (!header) return {};
  // The whole file is mapped, and its section headers come last.
  const auto* start = reinterpret_cast<const uint8_t*>(header);
  return {start, start + header->e_shoff + header->e_shnum * header->e_shentsize};
}

// A process can ask for that one in place of its own. The C library would miss its own, so a child does that,
// and then makes only system calls.
std::string running_compat_vdso() {
#if defined(ARCH_MAP_VDSO_32) && defined(SYS_arch_prctl)
  std::vector<LiveMap> own_maps = live_maps("self");
  std::erase_if(own_maps,
                [](const LiveMap& map) { return map.name != "[vdso]" && !map.name.starts_with("[vvar"); });
  const FileDescriptor copy = FileDescriptor::in_memory("vdso", "");
  const long child = syscall(SYS_fork);
  if (child == 0) {
    for (const LiveMap& map : own_maps) syscall(SYS_munmap, map.start, map.end - map.start);
    // The kernel says how large the image is, and puts it after an unknown number of pages of variables.
    constexpr long room = 1 << 20;
    constexpr long page = 4096;
    const long start = syscall(SYS_mmap, 0L, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    syscall(SYS_munmap, start, room);
    const long size = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, start);
    // The last place from which that much can be read is the image's.
    for (long at = start + room - size; size > 0 && at >= start; at -= page)
      if (syscall(SYS_pwrite64, copy.get(), at, size, 0L) == size) break;
    syscall(SYS_exit_group, 0);
  }
  while (child > 0 && waitpid(static_cast<pid_t>(child), nullptr, 0) < 0 && errno == EINTR) continue;
  if (std::string image = copy.read_all(); image.starts_with(ELFMAG)) return image;
#endif
  return {};
}

}  // namespace perfsift::symbols
