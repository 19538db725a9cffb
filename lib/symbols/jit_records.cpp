// A JIT dump is a header and then records, in the byte order of its writer. Each record starts with a type,
// its size and a time. A load has a function's address, name and code, and a move gives loaded code a new
// address. Nothing says when code is freed: other code just takes its place. A function's source lines and
// unwind rules are records of their own, which come before its load.

#include "symbols/jit_records.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"

namespace perfsift::symbols {
namespace {

constexpr uint32_t dump_magic = 0x4a695444;
constexpr size_t dump_header_size = 40;
constexpr size_t dump_record_header_size = 16;
constexpr uint32_t padding_of_v8 = 0xdeadbeef;

enum class DumpRecord : uint32_t { Load, Move, Lines, Close, Frames };

class DumpParser {
 public:
  DumpParser(Bytes dump, JitRecords& records) : dump_(dump), records_(records) {}

  void parse() {
    if (dump_.size() < dump_header_size) fail("too short for a JIT dump");
    if (load<uint32_t>(dump_.data(), std::endian::big) == dump_magic) records_.byte_order = std::endian::big;
    ByteReader reader(dump_, records_.byte_order, "a record");
    if (reader.u32() != dump_magic) fail("not a JIT dump");
    if (const uint32_t version = reader.u32(); version > 2)
      fail("a JIT dump of the unknown version {}", version);
    const uint32_t header_size = reader.u32();
    if (header_size < dump_header_size || header_size > dump_.size()) fail("its header is damaged");
    records_.machine = static_cast<uint16_t>(reader.u32());
    records_.is_of_v8 = reader.u32() == padding_of_v8;
    reader.skip(12);  // the pid, and a time that runtimes take from different clocks
    records_.counts_cycles = (reader.u64() & 1) != 0;

    reader.seek(header_size);
    while (!reader.at_end() && records_.damage.empty())
      if (!skip_repetition(reader)) take_record(reader);
    // V8 adds the size of the ELF header that `perf inject` once put before the code.
    constexpr uint64_t elf_header_size = 64;
    if (records_.is_of_v8)
      records_.line_shift = std::min(least_line_offset_ / elf_header_size, uint64_t{2}) * elf_header_size;
  }

 private:
  // A child of a fork writes out its copy of the parent's buffer, as CPython's does, and the parent then
  // writes those bytes again. They start in the middle of a record.
  bool skip_repetition(ByteReader& reader) {
    constexpr size_t largest_buffer = 128 << 10;
    const size_t start = reader.position();
    if (searches_left_ == 0 || looks_like_record(reader)) return false;
    const auto repeats = [&](size_t from, size_t size) {
      return size <= dump_.size() - from && dump_[from - size] == dump_[from] &&
             std::ranges::equal(dump_.subspan(from - size, size), dump_.subspan(from, size));
    };
    for (size_t size = std::min({start, reader.remaining(), largest_buffer}); size > 0; --size) {
      if (!repeats(start, size)) continue;
      ByteReader after = reader;
      after.skip(size);
      // Each child of a pool adds a copy.
      if (looks_like_record(after) ||
          (size >= dump_record_header_size && (after.at_end() || repeats(start + size, size)))) {
        reader = after;
        return true;
      }
    }
    --searches_left_;
    return false;
  }

  bool looks_like_record(ByteReader reader) const {
    constexpr uint64_t second = 1'000'000'000;
    const size_t room = reader.remaining();
    if (room < dump_record_header_size || reader.u32() > static_cast<uint32_t>(DumpRecord::Frames))
      return false;
    const uint32_t size = reader.u32();
    const uint64_t time = reader.u64();
    const uint64_t last = records_.last_time;
    return size >= dump_record_header_size && size <= room &&
           (last == 0 || (time + second >= last && time < last + 3600 * second));
  }

  void take_record(ByteReader& reader) {
    const size_t start = reader.position();
    const size_t room = reader.remaining();
    if (room < dump_record_header_size || load<uint32_t>(&dump_[start + 4], reader.order()) > room) {
      records_.damage = fmt::format("cut short in the record at byte {}", start);
      return;
    }
    const auto type = static_cast<DumpRecord>(reader.u32());
    const uint32_t size = reader.u32();
    const uint64_t time = reader.u64();
    // A runtime that writes through a map leaves zeros after their last record.
    if (size == 0 && as_text(dump_.subspan(start)).find_first_not_of('\0') == std::string_view::npos) {
      reader.rest();
      return;
    }
    try {
      ByteReader body = reader.section(uint64_t{size} - dump_record_header_size);
      switch (type) {
        case DumpRecord::Load: take_load(body, time); break;
        case DumpRecord::Move: take_move(body, time); break;
        case DumpRecord::Lines: take_lines(body); break;
        case DumpRecord::Frames: take_frames(body); break;
        case DumpRecord::Close: records_.is_closed = true; break;
      }
      records_.last_time = std::max(records_.last_time, time);
    } catch (const Error&) {
      records_.damage = fmt::format("damaged at byte {}", start);
    }
  }

  // A child that was forked may go on writing to its parent's dump.
  bool take_is_own(ByteReader& body) {
    const uint32_t pid = body.u32();
    body.skip(12);  // the thread, and the start of the map
    if (!pid_) pid_ = pid;
    return pid == pid_;
  }

  void take_load(ByteReader& body, uint64_t time) {
    const bool is_own = take_is_own(body);
    const RuntimeAddress address(body.u64());
    const uint64_t size = body.u64();
    const uint64_t index = body.u64();
    const std::string_view name = body.c_string();
    body.skip(body.remaining() - size);  // any padding comes before the code
    const FileOffset stored(body.rest().data() - dump_.data());
    const Bytes frames = std::exchange(frames_, {});
    if (!is_own || size == 0) return;
    place({time, address, size, stored});
    indexes_.push_back(index);
    Bytes lines;
    if (const auto found = lines_.find(address); found != lines_.end()) {
      lines = found->second;
      lines_.erase(found);
    }
    records_.functions.push_back({stored, size, address, time, name, lines, frames});
  }

  void take_move(ByteReader& body, uint64_t time) {
    const bool is_own = take_is_own(body);
    const RuntimeAddress from(body.u64());
    const RuntimeAddress to(body.u64());
    body.skip(8);  // the size, which cannot change
    const uint64_t index = body.u64();
    if (!is_own) return;
    // Few runtimes move code, so only they pay for this table.
    for (; indexed_ < indexes_.size(); ++indexed_) by_index_[indexes_[indexed_]] = indexed_;
    const auto found = by_index_.find(index);
    if (found == by_index_.end()) return;
    const JitFunction& function = records_.functions[found->second];
    place({time, from, function.size, std::nullopt});
    place({time, to, function.size, function.stored});
  }

  void take_lines(ByteReader& body) {
    const RuntimeAddress address(body.u64());
    const Bytes lines = lines_[address] = body.rest();
    if (lines.size() >= 16 && load<uint64_t>(lines.data(), body.order()) > 0)
      least_line_offset_ =
          std::min(least_line_offset_, load<uint64_t>(&lines[8], body.order()) - address.value);
  }

  // The data is an .eh_frame and then its .eh_frame_hdr.
  void take_frames(ByteReader& body) {
    const uint64_t size = body.u64();
    const uint64_t index_size = body.u64();
    body.skip(8);  // how much of it the process has in memory
    const Bytes data = body.bytes(size);
    frames_ = data.first(size - std::min(size, index_size));
  }

  void place(const JitPlacements::Placement& placement) {
    if (placement.start + placement.size < placement.start) fail("code lies beyond the end of memory");
    records_.placements.push_back(placement);
  }

  Bytes dump_;
  JitRecords& records_;
  std::optional<uint32_t> pid_;
  Bytes frames_;                          // for the next load
  HashMap<RuntimeAddress, Bytes> lines_;  // for the next load at each address
  uint64_t least_line_offset_ = UINT64_MAX;
  std::vector<uint64_t> indexes_;  // the runtime's number for each function
  HashMap<uint64_t, size_t> by_index_;
  size_t indexed_ = 0;
  // How many more searches for a repetition may fail. Each record without a time, as some runtimes write,
  // starts one.
  int searches_left_ = 8;
};

// Empty if the table is damaged, since the last line that was read would claim all the code after it.
// `spoilt_file` is a name that the table may hold with other bytes at its start.
std::vector<JitRecords::Line> read_lines(const JitRecords& records, const JitFunction& function,
                                         std::string_view spoilt_file = "") {
  constexpr std::string_view same_file = "\xff";
  constexpr size_t spoilt_bytes = 16;
  const size_t intact_from = std::min(spoilt_bytes, spoilt_file.size());
  std::vector<JitRecords::Line> lines;
  ByteReader reader(function.lines, records.byte_order, "a table of lines");
  try {
    std::string_view file;
    for (uint64_t count = reader.u64(); count > 0; --count) {
      const uint64_t offset = reader.u64() - function.first_address.value - records.line_shift;
      const uint32_t line = reader.u32();
      reader.skip(4);  // the column
      if (const std::string_view rest = as_text(function.lines.subspan(reader.position()));
          !spoilt_file.empty() && rest.size() > spoilt_file.size() && rest[spoilt_file.size()] == '\0' &&
          rest.substr(intact_from).starts_with(spoilt_file.substr(intact_from))) {
        file = spoilt_file;
        reader.skip(file.size() + 1);
      } else if (const std::string_view name = reader.c_string(); name != same_file) {
        file = name;
      }
      if (offset > function.size && records.is_of_v8) return {};
      if (offset < function.size) lines.push_back({offset, {file, line}});
    }
  } catch (const Error&) {
    return {};
  }
  constexpr size_t most_padding = 7;
  if (records.is_of_v8 && reader.remaining() > most_padding) return {};
  std::ranges::stable_sort(lines, {}, &JitRecords::Line::offset);
  return lines;
}

}  // namespace

JitRecords::JitRecords(Bytes dump) { DumpParser(dump, *this).parse(); }

std::vector<JitRecords::Line> JitRecords::lines_of(const JitFunction& function) const {
  if (function.lines.empty()) return {};
  std::vector<Line> lines = read_lines(*this, function);
  // Node 20 writes some files' names from memory that it has freed. The function's own name has the file too:
  // "JS:*sum /src/a.js:3:14", where both parts may hold blanks.
  std::string_view file = function.name.substr(0, function.name.rfind(':'));
  file = file.substr(0, file.rfind(':'));
  constexpr int most_blanks = 4;
  for (int blanks = 0; is_of_v8 && lines.empty() && blanks < most_blanks; ++blanks) {
    if (file.find(' ') == std::string_view::npos) break;
    file.remove_prefix(file.find(' ') + 1);
    lines = read_lines(*this, function, file);
  }
  return lines;
}

}  // namespace perfsift::symbols
