#include "symbols/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/file.h"

namespace perfsift::symbols {
namespace {

// libbpf before 1.4 reads split BTF only from a path. A file in memory has none where /proc is not mounted.
btf* parse_split(Bytes bytes, btf* base) {
  const bool has_proc = access("/proc/self/fd", F_OK) == 0;
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "perfsift-btf-XXXXXX";
  const FileDescriptor file(has_proc ? memfd_create("BTF", MFD_CLOEXEC) : mkostemp(path.data(), O_CLOEXEC),
                            "BTF");
  if (file.get() < 0) return nullptr;
  if (has_proc) path = fmt::format("/proc/self/fd/{}", file.get());
  btf* parsed = write_all(file.get(), as_text(bytes)) ? btf__parse_raw_split(path.c_str(), base) : nullptr;
  if (!has_proc) unlink(path.c_str());
  return parsed;
}

}  // namespace

std::unique_ptr<Btf> Btf::open(Bytes bytes, std::shared_ptr<const Btf> base) {
  if (bytes.size() < sizeof(btf_header) || bytes.size() > INT32_MAX) return nullptr;
  // libbpf takes a header of any length, and the types after it would then be misaligned.
  const bool is_little = load<uint16_t>(bytes.data(), std::endian::little) == BTF_MAGIC;
  if (load<uint32_t>(&bytes[offsetof(btf_header, hdr_len)],
                     is_little ? std::endian::little : std::endian::big) %
          4 !=
      0)
    return nullptr;
  // It would write to stderr. A program that uses libbpf for itself gets its own choice back.
  static std::mutex print_mutex;
  const std::scoped_lock lock(print_mutex);
  const libbpf_print_fn_t print = libbpf_set_print(nullptr);
  btf* handle =
      base ? parse_split(bytes, base->handle_) : btf__new(bytes.data(), static_cast<uint32_t>(bytes.size()));
  libbpf_set_print(print);
  if (!handle || libbpf_get_error(handle) != 0) return nullptr;
  std::unique_ptr<Btf> result(new Btf(handle, std::move(base)));
  return !result->base_ || result->has_whole_names() ? std::move(result) : nullptr;
}

Btf::Btf(btf* handle, std::shared_ptr<const Btf> base)
    : handle_(handle), base_(std::move(base)), first_id_(base_ ? btf__type_cnt(base_->handle_) : 1) {}

Btf::~Btf() { btf__free(handle_); }

const btf_type* Btf::type(uint32_t id) const { return id != 0 ? btf__type_by_id(handle_, id) : nullptr; }

std::string_view Btf::text(uint32_t offset) const {
  const char* found = btf__name_by_offset(handle_, offset);
  return found ? found : "";
}

// Over the strings of another build of the kernel, names start in the middle of words.
bool Btf::has_whole_names() const {
  const auto is_whole = [&](const auto& named) {
    return named.name_off == 0 || (!text(named.name_off).empty() && text(named.name_off - 1).empty());
  };
  for (uint32_t id = first_id_; id < btf__type_cnt(handle_); ++id) {
    const btf_type* entry = type(id);
    if (!is_whole(*entry) ||
        (btf_is_composite(entry) &&
         !std::ranges::all_of(std::span(btf_members(entry), btf_vlen(entry)), is_whole)) ||
        (btf_is_func_proto(entry) &&
         !std::ranges::all_of(std::span(btf_params(entry), btf_vlen(entry)), is_whole)))
      return false;
  }
  return true;
}

const Btf::Index& Btf::index() const {
  return index_.get([&] {
    Index made;
    made.ids.reserve((btf__type_cnt(handle_) - first_id_) / 2);
    for (uint32_t id = first_id_; id < btf__type_cnt(handle_); ++id) {
      const btf_type* entry = type(id);
      if (btf_is_datasec(entry) && text(entry->name_off) == ".data..percpu")
        for (const btf_var_secinfo& place : std::span(btf_var_secinfos(entry), btf_vlen(entry)))
          made.per_cpu.push_back({place.type, place.offset, place.size});
      if (entry->name_off == 0 ||
          !(btf_is_func(entry) || btf_is_var(entry) || btf_is_composite(entry) || btf_is_int(entry)))
        continue;
      const auto [known, is_new] = made.ids.try_emplace({btf_kind(entry), text(entry->name_off)}, id);
      if (!is_new) known->second = 0;
    }
    std::ranges::stable_sort(made.per_cpu, {}, &Variable::offset);
    return made;
  });
}

uint32_t Btf::find(uint32_t kind, std::string_view name) const {
  const auto found = index().ids.find({kind, name});
  if (found != index().ids.end()) return found->second;
  return base_ ? base_->find(kind, name) : 0;
}

std::optional<Btf::Variable> Btf::per_cpu_variable_at(uint64_t offset) const {
  const std::vector<Variable>& all = index().per_cpu;
  const auto after = std::ranges::upper_bound(all, offset, {}, &Variable::offset);
  if (after == all.begin() || offset - after[-1].offset >= after[-1].size) return std::nullopt;
  return after[-1];
}

Bytes find_btf(Bytes memory, std::endian order) {
  std::array<uint8_t, 4> start = {0, 0, BTF_VERSION, 0};
  store<uint16_t>(start.data(), BTF_MAGIC, order);
  Bytes largest;
  for (size_t at = 0; (at = as_text(memory).find(as_text(start), at)) != std::string_view::npos; ++at) {
    const Bytes rest = memory.subspan(at);
    if (rest.size() < sizeof(btf_header)) break;
    const auto field = [&](size_t offset) -> uint64_t { return load<uint32_t>(&rest[offset], order); };
    const uint64_t header_size = field(offsetof(btf_header, hdr_len));
    const uint64_t size =
        header_size + field(offsetof(btf_header, str_off)) + field(offsetof(btf_header, str_len));
    const bool is_sound = header_size >= sizeof(btf_header) && header_size <= 256 &&
                          field(offsetof(btf_header, type_off)) == 0 && size <= rest.size() &&
                          rest[size - 1] == 0;
    if (is_sound && size > largest.size()) largest = rest.first(size);
  }
  return largest;
}

}  // namespace perfsift::symbols
