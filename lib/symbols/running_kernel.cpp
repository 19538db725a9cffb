#include "symbols/running_kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/headers.h"

namespace perfsift::symbols {
namespace {

std::string read_if_there(const std::string& path) {
  try {
    return is_regular_file(path) ? FileDescriptor::open(path).read_all() : "";
  } catch (const Error&) {
    return "";
  }
}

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

std::optional<int32_t> innermost_pid(int32_t pid) {
  const std::string status = read_if_there(fmt::format("/proc/{}/status", pid));
  for (const std::string_view line : split(status, '\n'))
    if (line.starts_with("NSpid:")) return parse_integer<int32_t>(split(line, '\t').back());
  return std::nullopt;
}

bool process_maps_file(int32_t pid, std::string_view path) {
  return read_if_there(fmt::format("/proc/{}/maps", pid)).find(fmt::format(" {}\n", path)) !=
         std::string::npos;
}

}  // namespace perfsift::symbols
