#include "profile/mapped_binary.h"

#include <fmt/format.h>

#include "base/text.h"
#include "profile/datum.h"
#include "symbols/jit_names.h"

namespace perfsift::profile {
namespace {

using symbols::BinaryKind;

constexpr std::string_view kernel_path = "[kernel.kallsyms]";

bool has_no_file(std::string_view path) {
  for (const std::string_view start : {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon",
                                       "[heap]", "[stack", "/dev/ashmem"})
    if (path.starts_with(start)) return true;
  return path.empty();
}

// Such a file only backs memory: it is on hugetlbfs, or a JIT maps it twice to write and to run its code.
bool is_scratch_file(const perfdata::Mmap& map) {
  return map.has_huge_pages || (map.shared && map.executable && map.path.ends_with(" (deleted)"));
}

// `perf inject --mmap2-buildids` writes perf's own names for anonymous code and the vDSO.
bool is_jit_map_path(std::string_view path) {
  return path.starts_with("/tmp/perf-") && path.ends_with(".map");
}
bool is_vdso_path(std::string_view path) {
  return path.starts_with("[vdso") || path.starts_with("/tmp/perf-vdso.so-");
}

bool is_kernel_image_path(std::string_view path) {
  return path.starts_with(kernel_path) || base_name(path).starts_with("vmlinux");
}

bool is_kernel_code_path(std::string_view path) {
  const bool is_bracketed = path.starts_with('[') && !has_no_file(path) && !is_vdso_path(path) &&
                            path != "[vsyscall]" && path != "[uprobes]" && path != "[sigpage]";
  return is_kernel_image_path(path) || is_bracketed || path.starts_with("bpf_") || path.ends_with(".ko") ||
         base_name(path).find(".ko.") != std::string_view::npos;
}

MappedBinary as_recorded(const perfdata::Mmap& map, std::string path) {
  const RuntimeAddress end = map.start + std::min(map.size, UINT64_MAX - map.start.value);
  return {{.path = std::move(path), .build_id = map.build_id, .pid = map.pid},
          {.start = map.start, .end = end, .offset = map.offset, .is_executable = map.executable}};
}

}  // namespace

MapOwner owner_of(const perfdata::Mmap& map, const perfdata::Stamp& stamp) {
  const perfdata::CpuMode mode = perfdata::mode_of(stamp.misc);
  if (mode == perfdata::CpuMode::Kernel) return MapOwner::Kernel;
  // `perf inject --mmap2-buildids` marks all maps that it first meets among a kernel sample's callers so.
  if (mode == perfdata::CpuMode::GuestUser && (stamp.misc & perfdata::misc::mmap_build_id) != 0)
    return is_kernel_code_path(map.path) ? MapOwner::Kernel : MapOwner::Process;
  return mode < perfdata::CpuMode::GuestKernel ? MapOwner::Process : MapOwner::Guest;
}

symbols::BinaryIdentity jit_map_of(int32_t pid) {
  return {.kind = BinaryKind::Jit, .path = fmt::format("/tmp/perf-{}.map", pid), .pid = pid};
}

MappedBinary identify_user_map(const perfdata::Mmap& map) {
  MappedBinary mapped = as_recorded(map, map.path);
  auto& [identity, mapping] = mapped;
  if (map.shared && !map.executable)
    mapping.shared = {shared_owner(map.device_major, map.device_minor, map.inode),
                      map.start - map.offset.value};
  // A program that runs from a memfd is an ELF file all the same, and has a build id.
  const bool is_anonymous =
      (has_no_file(map.path) || is_scratch_file(map) || is_jit_map_path(map.path)) && map.build_id.empty();
  const symbols::FileId file{symbols::FileId::device_of(map.device_major, map.device_minor), map.inode,
                             static_cast<uint32_t>(map.inode_generation)};
  if (symbols::is_jit_dump(map.path)) {
    identity.kind = BinaryKind::JitDump;
    identity.file = file;
  } else if (is_vdso_path(map.path)) {
    identity.kind = BinaryKind::Vdso;
    identity.path = symbols::native_vdso_path;
    mapping.offset = {};
  } else if (is_anonymous && map.executable) {
    const auto parent = is_jit_map_path(map.path)
                            ? parse_integer<int32_t>(map.path.substr(10, map.path.size() - 14))
                            : std::nullopt;
    identity = jit_map_of(parent.value_or(map.pid));
    identity.code_map.size = map.size;
    mapping.offset = FileOffset(map.start.value);
    mapping.is_writable = map.writable;
  } else if (is_anonymous || map.path.starts_with('[')) {
    identity.kind = BinaryKind::Memory;
    mapping.offset = FileOffset(map.start.value);
  } else {
    mapping.is_injected = symbols::is_jitted_file(map.path);
    // perf inject makes up the generation, and writes the same files again each time that it runs.
    if (!mapping.is_injected) identity.file = file;
    if (map.executable) identity.code_map = {map.offset, map.size};
  }
  return mapped;
}

MappedBinary identify_kernel_map(const perfdata::Mmap& map, const perfdata::Header& header) {
  const bool is_image = is_kernel_image_path(map.path);
  MappedBinary mapped = as_recorded(map, is_image ? std::string(kernel_path) : map.path);
  auto& [identity, mapping] = mapped;
  // When perf found a vmlinux, it lists the build id under that path.
  for (const auto& [path, build_id] : header.build_ids)
    if (map.build_id.empty() &&
        (path == identity.path || (is_image && identity.build_id.empty() && is_kernel_image_path(path))))
      identity.build_id = build_id;
  if (!is_image) {
    identity.kind = BinaryKind::Module;
    identity.load_address = map.start;
    identity.size = map.size;
    mapping.offset = {};
    return mapped;
  }
  // The name ends in a symbol, and the offset is that symbol's address.
  identity.kind = BinaryKind::Kernel;
  if (map.path.starts_with(kernel_path)) identity.anchor = map.path.substr(kernel_path.size());
  // `perf inject --mmap2-buildids` drops both, but its map still starts at that symbol.
  const bool is_injected = map.path == kernel_path && map.offset == FileOffset() && !map.build_id.empty();
  identity.load_address = is_injected ? map.start : RuntimeAddress(map.offset.value);
  mapping.offset = FileOffset(map.start - identity.load_address);
  if (map.size != 0 && !identity.anchor.empty()) identity.size = mapping.end - identity.load_address;
  // With kptr_restrict, perf learns no address at all.
  if (map.size == 0) mapping.end = RuntimeAddress(UINT64_MAX);
  return mapped;
}

}  // namespace perfsift::profile
