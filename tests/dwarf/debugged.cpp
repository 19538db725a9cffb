#include "debugged.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/qualified_name.h"

namespace perfsift::test {

std::string plain_name(std::string_view name) {
  if (name.starts_with("_Z") || name.starts_with("_R") || name.find_first_of("(:") == std::string_view::npos)
    return std::string(name);
  const symbols::NamePart last = symbols::QualifiedName(name).parts.back();
  return std::string(last.identifier).append(last.arguments);
}

Debugged::Debugged(const std::string& path) : Debugged(elf::File::open(path)) {}

Debugged::Debugged(std::unique_ptr<elf::File> opened)
    : file(std::move(opened)),
      info(dwarf::DebugInfo::open(*file, file->path(), [](const std::string& path, const BuildId&) {
        return is_regular_file(path) ? elf::File::open(path) : nullptr;
      })) {
  if (!info) fail("{} has no DWARF", file->path());
}

std::vector<ElfAddress> Debugged::code(uint64_t step) const {
  const elf::Section* text = file->find_section(".text");
  std::vector<ElfAddress> addresses;
  for (uint64_t offset = 0; offset < text->size; offset += step) addresses.push_back(text->address + offset);
  return addresses;
}

std::string Debugged::describe(ElfAddress address) const {
  const std::vector<dwarf::SourceFrame> frames = info->frames_at(address);
  std::string text;
  for (const dwarf::SourceFrame& frame : frames) {
    const bool inlined = &frame != &frames.back();
    if (inlined) text += fmt::format("{} ", plain_name(frame.function));
    if (!frame.position.file.empty()) text += fmt::format("{}:{}", frame.position.file, frame.position.line);
    if (inlined) text += " < ";
  }
  return text;
}

std::map<uint64_t, std::string> Debugged::describe_code(uint64_t step) const {
  std::map<uint64_t, std::string> answers;
  for (const ElfAddress address : code(step)) answers[address.value] = describe(address);
  return answers;
}

std::string DwarfSandbox::build_inlines(const std::string& compiler, const std::string& flags,
                                        const std::string& name) const {
  run(fmt::format(
      "{0} -O2 -g {1} -c $PROGRAMS/inlines/{{first.cpp,second.cpp,plain.c}} -fno-exceptions -w && "
      "{0} -O2 -g {1} first.o second.o plain.o -w -o {2}",
      compiler, flags, name));
  return path(name);
}

std::pair<ElfAddress, ElfAddress> DwarfSandbox::bounds_of(const std::string& binary,
                                                          const std::string& symbol) const {
  const std::string line = run(fmt::format("nm -S {} | grep ' {}$'", binary, symbol));
  const std::vector<std::string_view> fields = split(line, ' ');
  const ElfAddress start(parse_integer<uint64_t>(fields.at(0), 16).value());
  return {start, start + parse_integer<uint64_t>(fields.at(1), 16).value()};
}

}  // namespace perfsift::test
