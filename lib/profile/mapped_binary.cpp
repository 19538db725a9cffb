#include "profile/mapped_binary.h"

#include <fmt/core.h>

#include "base/text.h"

namespace perfsift::profile {
namespace {

using symbols::BinaryKind;

constexpr std::string_view kernel_path = "[kernel.kallsyms]";

bool has_no_file(std::string_view path) {
  for (const std::string_view start :
       {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon", "[heap]", "[stack"})
    if (path.starts_with(start)) return true;
  return path.empty();
}

MappedBinary as_recorded(const perfdata::Mmap& map, std::string path, const perfdata::Header& header) {
  BuildId build_id = map.build_id;
  if (const auto listed = header.build_ids.find(path); build_id.empty() && listed != header.build_ids.end())
    build_id = listed->second;
  const RuntimeAddress end = map.start + std::min(map.size, UINT64_MAX - map.start.value);
  return {{.path = std::move(path), .build_id = build_id, .pid = map.pid}, map.start, end, map.offset};
}

}  // namespace

MappedBinary identify_user_map(const perfdata::Mmap& map, const perfdata::Header& header) {
  MappedBinary mapped = as_recorded(map, map.path, header);
  symbols::BinaryIdentity& identity = mapped.identity;
  // A program that runs from a memfd is an ELF file all the same, and has a build id.
  const bool is_anonymous = has_no_file(map.path) && identity.build_id.empty();
  if (map.path.starts_with("[vdso")) {
    identity.kind = BinaryKind::Vdso;
    if (map.start.value >> 32 == 0) identity.path = "[vdso32]";  // a 32-bit process has another one
    mapped.offset = {};
  } else if (is_anonymous || map.path.starts_with('[')) {
    const bool is_jit = is_anonymous && map.executable;
    identity.kind = is_jit ? BinaryKind::Jit : BinaryKind::Memory;
    if (is_jit) identity.path = fmt::format("/tmp/perf-{}.map", map.pid);
    mapped.offset = FileOffset(map.start.value);
  } else {
    mapped.is_injected = base_name(map.path).starts_with("jitted-");
  }
  return mapped;
}

MappedBinary identify_kernel_map(const perfdata::Mmap& map, const perfdata::Header& header) {
  const bool is_image = map.path.starts_with(kernel_path);
  MappedBinary mapped = as_recorded(map, is_image ? std::string(kernel_path) : map.path, header);
  symbols::BinaryIdentity& identity = mapped.identity;
  if (!is_image) {
    identity.kind = BinaryKind::Module;
    identity.load_address = map.start;
    identity.size = map.size;
    mapped.offset = {};
    return mapped;
  }
  // The name ends in a symbol, and the offset is that symbol's address.
  identity.kind = BinaryKind::Kernel;
  identity.anchor = map.path.substr(kernel_path.size());
  identity.load_address = RuntimeAddress(map.offset.value);
  mapped.offset = FileOffset(map.start - identity.load_address);
  if (map.size != 0 && !identity.anchor.empty()) identity.size = mapped.end - identity.load_address;
  // With kptr_restrict, perf learns no address at all.
  if (map.size == 0) mapped.end = RuntimeAddress(UINT64_MAX);
  // When perf found a vmlinux, it lists the build id under that path.
  for (const auto& [path, build_id] : header.build_ids)
    if (identity.build_id.empty() && base_name(path).starts_with("vmlinux")) identity.build_id = build_id;
  return mapped;
}

}  // namespace perfsift::profile
