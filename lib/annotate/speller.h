#pragma once

#include <map>
#include <unordered_map>

#include "annotate/listing.h"
#include "annotate/options.h"

namespace perfsift::annotate {

struct Spelling {
  isa::InstructionText text;
  std::optional<size_t> jump_target;  // in the same listing
  // The target's label or name, also where the options keep it out of the text. May be empty.
  std::string target;
};

// Makes the text of instructions. For one thread at a time.
class Speller {
 public:
  explicit Speller(const Options& options) : options_(options), names_(options.naming) {}

  // The result lasts until the next call.
  const Spelling& spell(const Listing& listing, size_t index);
  std::string name_of(const Subject& subject);
  // Short, since it is repeated on line after line. `raw_name` must live as long as this does.
  const std::string& inlined_name(std::string_view raw_name);
  std::string_view file_name(std::string_view path) const { return names_.file(path); }
  void append_label(std::string& out, const Listing& listing, size_t index) const;

 private:
  void append_name(std::string& out, std::string_view raw_name);
  void name_target(const Listing& listing, const isa::Instruction& instruction);
  void append_symbol(const Listing& listing, const isa::Instruction& instruction,
                     const disasm::Reference& reference);
  isa::Printer& printer_for(const symbols::Binary& binary);

  Options options_;
  std::map<const isa::Arch*, std::unique_ptr<isa::Printer>> printers_;
  const symbols::Binary* last_binary_ = nullptr;
  isa::Printer* last_printer_ = nullptr;
  profile::Speller names_;
  std::unordered_map<std::string_view, std::string> inlined_names_;
  Spelling spelling_;
};

}  // namespace perfsift::annotate
