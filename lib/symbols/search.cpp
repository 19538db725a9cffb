#include "symbols/search.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/running_kernel.h"

namespace perfsift::symbols {
namespace {

std::string build_id_path(const BuildId& id) { return "/.build-id/" + id.hex().insert(2, "/"); }

void require_folder(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail_with_errno(path);
  if (!S_ISDIR(status.st_mode)) fail("{}: not a folder", path);
}

}  // namespace

Search::Search(SearchOptions options, RecordedHost host)
    : options_(std::move(options)), host_(std::move(host)), debuginfod_(file_host(), options_.on_download) {
  if (!options_.symfs.empty() && !file_host().is_pack()) require_folder(options_.symfs);
  while (options_.symfs.size() > 1 && options_.symfs.ends_with('/')) options_.symfs.pop_back();
}

void Search::set_kernel_build_id(const BuildId& id) {
  const std::scoped_lock lock(mutex_);
  if (recorded_kernel_id_.empty()) recorded_kernel_id_ = id;
}

BuildId Search::recorded_kernel_id() const {
  const std::scoped_lock lock(mutex_);
  return recorded_kernel_id_;
}

const BuildId& Search::running_kernel_id() const {
  return running_kernel_id_.get([&] { return loaded_build_id(""); });
}

BuildId Search::loaded_build_id(const std::string& module) const {
  return parse_build_id(file_host().ask(topic::loaded_build_id, module, [&] {
    return (module.empty() ? running_kernel_build_id() : running_module_build_id(module)).hex();
  }));
}

// The questions are yes-or-no, so that a pack does not give away the name of the machine that made it.
const Search::HostMatch& Search::host_match() const {
  return host_match_.get([&] {
    const auto is_same = [&](std::string_view label, std::string RecordedHost::*field) {
      return file_host().ask_whether(topic::same_host, fmt::format("{} {}", label, host_.*field),
                                     [&] { return running_host().*field == host_.*field; });
    };
    return HostMatch{is_same("hostname", &RecordedHost::hostname),
                     is_same("os_release", &RecordedHost::os_release), is_same("arch", &RecordedHost::arch)};
  });
}

BuildId Search::kernel_build_id() const {
  return is_running_kernel() && recorded_kernel_id().empty() ? running_kernel_id() : recorded_kernel_id();
}

bool Search::is_running_kernel() const {
  if (const BuildId id = recorded_kernel_id(); !id.empty() && !running_kernel_id().empty())
    return id == running_kernel_id();
  return host_match().hostname && host_match().os_release && host_match().arch;
}

bool Search::is_from_another_machine() const {
  return !host_.hostname.empty() && !host_.os_release.empty() && !host_match().hostname &&
         !host_match().os_release;
}

std::vector<std::string> Search::under_symfs(std::span<const std::string> paths) const {
  std::vector<std::string> places;
  if (options_.symfs.empty()) return places;
  for (const std::string& path : paths) places.push_back(options_.symfs + path);
  return places;
}

std::vector<std::string> Search::cache_paths(const BuildId& id, std::string_view entry) const {
  std::vector<std::string> paths;
  if (id.empty()) return paths;
  for (const std::string& cache :
       {options_.build_id_cache, options_.symfs.empty() ? "" : options_.symfs + "/.debug"}) {
    if (cache.empty()) continue;
    const std::string link = cache + build_id_path(id);
    // Before perf 4.8 the link led to the file itself.
    paths.push_back(file_host().is_file(link) ? link : fmt::format("{}/{}", link, entry));
  }
  return paths;
}

BuildId parse_build_id(std::string_view hex) {
  std::vector<uint8_t> bytes;
  for (size_t index = 0; index < hex.size(); index += 2) {
    const std::optional<uint8_t> byte = parse_integer<uint8_t>(hex.substr(index, 2), 16);
    if (!byte) return {};
    bytes.push_back(*byte);
  }
  return BuildId(bytes);
}

std::string system_binary_path(const BuildId& id) { return "/usr/lib/debug" + build_id_path(id); }
std::string system_debug_path(const BuildId& id) { return system_binary_path(id) + ".debug"; }

}  // namespace perfsift::symbols
