#include "symbols/candidates.h"

#include <elf.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "isa/arch.h"
#include "symbols/zip_archive.h"

namespace perfsift::symbols {
namespace {

void relocate_with_plugin(elf::File& file) {
  const isa::Arch* arch = isa::find_arch(file);
  if (!has(arch, isa::Capability::Linkage)) return;
  file.set_relocator([arch, order = file.byte_order()](uint32_t type, std::span<uint8_t> place, ElfAddress at,
                                                       ElfAddress target, std::optional<ElfAddress> paired) {
    arch->linkage->apply({.type = type,
                          .bytes = place,
                          .place = at,
                          .value = target.value,
                          .order = order,
                          .paired_value = paired ? std::optional(paired->value) : std::nullopt});
  });
}

}  // namespace

bool has_code(const elf::File& file) {
  const elf::Section* text = file.find_section(".text");
  return !text || text->type != SHT_NOBITS;
}

std::unique_ptr<elf::File> Candidates::open(const std::string& path) {
  return first_of(std::array{path}, [](const elf::File&) { return true; });
}

std::unique_ptr<elf::File> Candidates::open_member(const std::string& archive, std::string_view name) {
  const std::string whole_name = fmt::format("{}{}{}", archive, member_mark, name);
  std::unique_ptr<elf::File> found = check(archive, whole_name, [&](MappedFile file) {
    for (const StoredMember& member : list_stored_members(file.bytes())) {
      if (member.name != name) continue;
      const Bytes part = file.bytes().subspan(member.start.value, member.size);
      return elf::File::from_part(whole_name, std::move(file), part);
    }
    fail("{}: has no uncompressed library {}", archive, name);
  });
  if (found) host_.keep(archive, role_);
  return found;
}

std::unique_ptr<elf::File> Candidates::check(const std::string& path, const std::string& name,
                                             FunctionRef<std::unique_ptr<elf::File>(MappedFile)> parse) {
  std::unique_ptr<elf::File> file;
  const auto open_file = [&] {
    if (std::optional<MappedFile> mapped = host_.map(path)) file = parse(*std::move(mapped));
  };
  try {
    // A pack holds the id of a file that was refused, and not the file.
    const std::string id = host_.ask(topic::build_id, name, [&]() -> std::string {
      if (access(path.c_str(), F_OK) != 0) return "";
      open_file();
      return file->build_id().empty() ? "none" : file->build_id().hex();
    });
    if (id.empty() || !matches(name, parse_build_id(id))) return nullptr;
    if (!file) open_file();
  } catch (const Error& error) {
    refuse(Problem::Kind::Unreadable, error.what());
    return nullptr;
  }
  if (file) relocate_with_plugin(*file);
  return file;
}

std::unique_ptr<elf::File> Candidates::first_of(std::span<const std::string> paths,
                                                FunctionRef<bool(const elf::File&)> is_suitable) {
  for (const std::string& path : paths) {
    auto file =
        check(path, path, [&](MappedFile mapped) { return elf::File::open(path, std::move(mapped)); });
    if (!file || !is_suitable(*file)) continue;
    host_.keep(path, role_);
    return file;
  }
  return nullptr;
}

std::unique_ptr<elf::File> Candidates::first_with_code(std::span<const std::string> paths) {
  return first_of(paths, [](const elf::File& file) { return has_code(file); });
}

bool Candidates::matches(const elf::File& file) { return matches(file.path(), file.build_id()); }

bool Candidates::matches(const std::string& name, const BuildId& id) {
  if (id_.empty() || id == id_) return true;
  refuse(Problem::Kind::Stale,
         fmt::format("{}: not the build that was recorded (its build id is {}, the recording's is {})", name,
                     id.empty() ? "absent" : id.hex(), id_.hex()));
  return false;
}

void Candidates::refuse(Problem::Kind kind, std::string message) {
  if (!refusal_) refusal_ = {kind, std::move(message)};
}

Problem Candidates::problem(std::string_view missing, std::string_view advice) const {
  Problem problem = refusal_.value_or(Problem{Problem::Kind::Missing, std::string(missing)});
  problem.message += fmt::format("; {}", advice);
  return problem;
}

}  // namespace perfsift::symbols
