#pragma once

#include "base/file.h"
#include "base/hash.h"
#include "base/lazy.h"
#include "symbols/jit_frames.h"
#include "symbols/jit_records.h"
#include "symbols/name_source.h"
#include "symbols/source_map.h"

namespace perfsift::symbols {

// The names, lines and code in a runtime's jit-PID.dump. Run-time addresses are reused, so a function's ELF
// address is its offset in the dump, which no other has. Safe to share between threads.
class JitDump final : public NameSource, public SourceMap {
 public:
  struct Circumstances {
    bool has_same_clock = true;  // the recording's times are CLOCK_MONOTONIC too
    bool is_being_written = false;
    uint16_t machine = 0;  // the recording's EM_*, for a dump that states none, as those of CPython 3.13.0 do
  };
  struct Found {
    FileOffset offset;
    std::optional<uint64_t> since;  // empty without a common clock
  };

  struct Target {
    ElfAddress address;     // the dump's address for it, or else its run-time address
    bool is_usable = true;  // false if the latter would pass for the former
  };

  // Throws Error if `file`, which is from `path`, is no dump.
  JitDump(const std::string& path, MappedFile file, Circumstances circumstances);

  // Where the dump has the byte that was at `address` at that time. Empty if it does not say for sure.
  std::optional<Found> find_code(RuntimeAddress address, uint64_t time) const;
  // The period around `time` in which find_code() gives the same answers.
  JitPlacements::Period period_at(uint64_t time) const;
  // Code is decoded as if it had run where it is stored. This corrects the `target` that the instruction at
  // `from` gets in that way.
  Target true_target(ElfAddress from, ElfAddress target) const;

  // Why find_code() may have no answer, and what to do, as a line that names the file.
  std::string why_unlisted() const;
  // The same for a dump that lacks its end; empty for any other.
  std::string damage() const;
  bool has_lines() const { return has_lines_; }
  // The dump as an ELF file with unwind rules. It must not outlive this.
  std::unique_ptr<elf::File> make_image() const;

  std::optional<Symbol> find(ElfAddress address) const override;
  std::vector<Symbol> functions() const override;

  dwarf::SourceLine line_at(ElfAddress address) const override;
  std::vector<dwarf::SourceFrame> frames_at(ElfAddress address) const override;
  std::vector<dwarf::SourceSpan> spans_in(ElfAddress start, ElfAddress end) const override;

 private:
  const JitFunction* function_at(ElfAddress address) const;
  const std::vector<JitRecords::Line>& lines_of(const JitFunction& function) const;
  const JitPlacements::Placement* only_placement(RuntimeAddress address) const;

  std::string path_;
  MappedFile file_;
  JitRecords records_;
  JitPlacements placements_;
  bool is_dated_;
  bool lacks_end_;
  bool has_lines_;
  Lazy<JitFrames> frames_;
  mutable std::mutex mutex_;
  mutable HashMap<const JitFunction*, std::unique_ptr<std::vector<JitRecords::Line>>> lines_;
};

}  // namespace perfsift::symbols
