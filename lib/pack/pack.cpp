#include "pack/pack.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "elf/file.h"
#include "pack/file_pass.h"
#include "pack/noting_host.h"
#include "pack/recording_writer.h"
#include "packfile/pack.h"
#include "perfdata/open.h"
#include "profile/recorded_times.h"

namespace perfsift::pack {
namespace {

using symbols::BinaryKind;
using symbols::FileRole;

std::string_view name_of(FileRole role) {
  switch (role) {
    case FileRole::Binary: return "binary";
    case FileRole::DebugFile: return "debug file";
    case FileRole::JitMap: return "JIT map";
    case FileRole::JitDump: return "JIT dump";
    case FileRole::Kernel: return "kernel";
    case FileRole::KernelSymbols: return "kernel symbols";
    case FileRole::Btf: return "BTF";
    case FileRole::Source: break;
  }
  return "source";
}

bool has_used_kernel(const symbols::BinarySet& binaries) {
  for (size_t index = 0; index < binaries.size(); ++index) {
    const symbols::Binary& binary = binaries[symbols::BinaryId(index)];
    const BinaryKind kind = binary.identity().kind;
    if ((kind == BinaryKind::Kernel || kind == BinaryKind::Module) && binary.is_loaded()) return true;
  }
  return false;
}

// An ELF file that no process ran is some program's input, as a linker's objects and a debugger's core are.
class DataFiles {
 public:
  explicit DataFiles(const symbols::BinarySet& binaries) {
    std::vector<const symbols::Binary*> others;
    for (size_t index = 0; index < binaries.size(); ++index) {
      const symbols::Binary& binary = binaries[symbols::BinaryId(index)];
      if (binary.was_mapped_as_code())
        recorded_code_.insert(binary.identity().path);
      else
        others.push_back(&binary);
    }
    // Telling anonymous memory from a neighbour's .bss has opened some.
    for (const symbols::Binary* binary : others)
      if (has(*binary) && binary->is_loaded() && binary->image() != nullptr)
        found_at_.insert(binary->image()->path());
  }

  bool has(const symbols::Binary& binary) const {
    return binary.identity().kind == BinaryKind::File && !recorded_code_.contains(binary.identity().path);
  }
  bool has_one_found_at(const std::string& path) const { return found_at_.contains(path); }

 private:
  std::set<std::string> recorded_code_;
  std::set<std::string> found_at_;
};

// The files after the recording, by their names in the archive. Unpacked, the folder files/ suits --symfs.
class FileMembers {
 public:
  std::string add(const std::string& path, const KeptFile& file) {
    if (const auto same = file.id ? names_by_id_.find(*file.id) : names_by_id_.end();
        same != names_by_id_.end())
      return same->second;
    const std::string plain =
        "files" + packfile::percent_encoded(std::filesystem::path("/" + path).lexically_normal().string());
    std::string name = plain;
    for (unsigned number = 2; !files.try_emplace(name, &file).second; ++number)
      name = fmt::format("{}~{}", plain, number);
    if (file.id) names_by_id_[*file.id] = name;
    return name;
  }

  std::map<std::string, const KeptFile*> files;

 private:
  std::map<Inode, std::string> names_by_id_;
};

uint64_t write_archive(const packfile::Manifest& manifest, const RewrittenRecording& recording,
                       const FileMembers& members, const Workers& workers, Output& output) {
  packfile::FrameWriter frames(output, workers);
  packfile::TarWriter tar(frames);
  const std::string json = to_json(manifest);
  tar.add(std::string(packfile::manifest_name), bytes_of(json));
  uint64_t held = 0;
  for (const auto& [name, file] : recording.members) tar.add(name, file);
  for (const auto& [name, file] : members.files) {
    if (file->mapped)
      tar.add(name, *file->mapped);
    else
      tar.add(name, bytes_of(file->text));
    held += file->bytes().size();
  }
  tar.finish();
  const uint64_t size = frames.finish();
  if (const std::string why = packfile::why_too_large(json.size(), held, size); !why.empty())
    fail("the pack could not be read: {}", why);
  return size;
}

void describe_recording(const profile::Session& session, const Options& options, Account& account) {
  const perfdata::Header& header = session.header();
  const perfdata::Statistics statistics = session.reader().statistics();
  for (size_t index = 0; index < header.events.size(); ++index) {
    const perfdata::Event& event = header.events[index];
    if (statistics.events[index].samples == 0) continue;
    account.samples += statistics.events[index].samples;
    account.had_stack_copies |= event.has(perfdata::field::stack_user);
    account.had_registers |= event.has(perfdata::field::regs_user | perfdata::field::regs_intr);
    if (event.has(perfdata::field::raw)) account.events_with_payloads.push_back(event.name);
  }
  account.had_traces = statistics.trace_bytes > 0;
  account.with_registers = options.with_registers;
  account.with_source = options.sources.has_value();
  account.hostname = header.hostname;
  account.command_line = header.command_line;
}

}  // namespace

Account write_pack(const std::string& path, Options options, const Workers& workers, Output& output) {
  if (!profile::can_be_read_again(path))
    fail("{}: a pipe cannot be packed; save it to a file first", perfdata::display_name(path));
  const auto host = std::make_shared<NotingHost>();
  options.search.file_host = host;
  options.search.running_kallsyms = symbols::SearchOptions().running_kallsyms;
  profile::Session session(path, options.search);
  if (session.header().file.packed_name) fail("{}: it is a pack already", path);

  SampleDigests digests;
  StrayCallers strays;
  UsedPlaces places = resolve_samples(session, digests, strays, options.on_progress, workers);
  const DataFiles data_files(session.binaries());
  const bool had_data_files =
      std::erase_if(places, [&](const auto& used) { return data_files.has(*used.first); }) > 0;
  std::optional<annotate::SourceFiles> sources;
  if (options.sources) sources.emplace(*options.sources);
  Account account{.recording = path, .lacks = open_files_for(places, sources ? &*sources : nullptr, workers)};
  describe_recording(session, options, account);
  account.had_data_files = had_data_files;
  account.lacks_stray_callers = strays.has_any() && !options.with_stray_callers;

  SampleRewriter samples(session.header(), digests, options.with_stray_callers ? nullptr : &strays,
                         options.with_registers);
  const RewrittenRecording recording = rewrite_recording(session, samples);
  for (const auto& [name, file] : recording.members) account.recording_size += file.bytes().size();

  // Files that options name are opened whether or not a sample needs them.
  const bool needs_kernel = has_used_kernel(session.binaries());
  const symbols::SearchOptions& used = session.binaries().options();
  packfile::Manifest manifest{.recording = recording.entry,
                              .options = {used.symfs, needs_kernel ? used.kallsyms : "",
                                          needs_kernel ? used.vmlinux : "", used.build_id_cache},
                              .answers = host->answers()};
  manifest.recording.has_all_registers = options.with_registers || !account.had_registers;
  FileMembers members;
  for (const auto& [found_at, file] : host->files()) {
    if (!needs_kernel && (file.role == FileRole::Kernel || file.role == FileRole::KernelSymbols)) continue;
    if (data_files.has_one_found_at(found_at)) continue;
    manifest.files[found_at] = {members.add(found_at, file), std::string(name_of(file.role))};
    account.files.push_back({name_of(file.role), found_at, file.bytes().size()});
  }
  account.size = write_archive(manifest, recording, members, workers, output);
  return account;
}

}  // namespace perfsift::pack
