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
  return check(path, [&] { return elf::File::open(path); });
}

std::unique_ptr<elf::File> Candidates::open_member(const std::string& archive, std::string_view name) {
  return check(archive, [&] {
    MappedFile file(archive);
    for (const StoredMember& member : list_stored_members(file.bytes())) {
      if (member.name != name) continue;
      const Bytes part = file.bytes().subspan(member.start.value, member.size);
      return elf::File::from_part(fmt::format("{}{}{}", archive, member_mark, name), std::move(file), part);
    }
    fail("{}: has no uncompressed library {}", archive, name);
  });
}

std::unique_ptr<elf::File> Candidates::check(const std::string& path,
                                             FunctionRef<std::unique_ptr<elf::File>()> open_file) {
  if (access(path.c_str(), F_OK) != 0) return nullptr;
  try {
    std::unique_ptr<elf::File> file = open_file();
    if (!matches(*file)) return nullptr;
    relocate_with_plugin(*file);
    return file;
  } catch (const Error& error) {
    refuse(Problem::Kind::Unreadable, error.what());
    return nullptr;
  }
}

std::unique_ptr<elf::File> Candidates::first_of(std::span<const std::string> paths,
                                                FunctionRef<bool(const elf::File&)> is_suitable) {
  for (const std::string& path : paths)
    if (auto file = open(path); file && is_suitable(*file)) return file;
  return nullptr;
}

std::unique_ptr<elf::File> Candidates::first_with_code(std::span<const std::string> paths) {
  return first_of(paths, [](const elf::File& file) { return has_code(file); });
}

bool Candidates::matches(const elf::File& file) {
  if (id_.empty() || file.build_id() == id_) return true;
  refuse(Problem::Kind::Stale,
         fmt::format("{}: not the build that was recorded (its build id is {}, the recording's is {})",
                     file.path(), file.build_id().empty() ? "absent" : file.build_id().hex(), id_.hex()));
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
