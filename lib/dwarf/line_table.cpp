#include "dwarf/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace perfsift::dwarf {
namespace {

constexpr size_t most_paths = 1 << 16;
constexpr size_t longest_path = 4096;

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder.size() + name.size() > longest_path) fail("a line table has too long a path");
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  std::string path;
  path.reserve(folder.size() + name.size() + 1);
  path += folder;
  if (!path.ends_with('/')) path += '/';
  return path += name;
}

}  // namespace

class LineTable::Parser {
 public:
  Parser(const Input& input, LineTable& table) : input_(input), table_(table) {}

  void parse() {
    ByteReader section(input_.program, input_.byte_order, ".debug_line");
    uint64_t length = section.u32();
    wide_ = length == UINT32_MAX;
    if (wide_) length = section.u64();
    ByteReader unit = section.section(length);
    const uint16_t version = unit.u16();
    if (version < 2 || version > 5) return;
    if (version == 5) unit.skip(2);  // the sizes of addresses and segments
    ByteReader header = unit.section(offset(unit));
    read_parameters(header, version);
    if (version == 5)
      read_described_files(header);
    else
      read_plain_files(header);
    run(unit);
  }

  std::vector<RangeMap::Entry> take_ranges() { return std::move(ranges_); }

 private:
  struct PathEntry {
    std::string_view name;
    uint64_t folder = 0;
    Bytes md5;
  };
  struct FieldValue {
    uint64_t number = 0;
    Bytes bytes;
  };
  struct State {
    ElfAddress address;
    uint32_t file = 1;
    uint32_t line = 1;
  };
  struct SpecialOpcode {
    uint32_t address_step = 0;
    int32_t line_step = 0;
  };

  uint64_t offset(ByteReader& reader) const { return wide_ ? reader.u64() : reader.u32(); }

  void read_parameters(ByteReader& header, uint16_t version) {
    instruction_size_ = header.u8();
    header.skip(version >= 4 ? 2 : 1);  // operations per instruction; whether rows start as statements
    const auto line_base = header.read<int8_t>();
    const uint8_t line_range = header.u8();
    opcode_base_ = header.u8();
    if (line_range == 0 || opcode_base_ == 0) fail("a line table has no valid opcodes");
    operand_counts_ = header.bytes(opcode_base_ - 1);
    for (int step = 0; opcode_base_ + step <= UINT8_MAX; ++step) {
      special_[opcode_base_ + step] = {static_cast<uint32_t>(step / line_range * instruction_size_),
                                       line_base + step % line_range};
    }
  }

  void add_file(const PathEntry& entry) {
    if (table_.files_.size() > most_paths) fail("a line table has too many paths");
    const std::string_view folder =
        entry.folder < folders_.size() ? std::string_view(folders_[entry.folder]) : std::string_view();
    table_.files_.push_back({join_path(folder, entry.name), entry.md5});
  }

  void add_plain_file(std::string_view name, ByteReader& reader) {
    add_file({name, reader.uleb128()});
    reader.uleb128();  // date
    reader.uleb128();  // size
  }

  void read_plain_files(ByteReader& header) {
    folders_.emplace_back(input_.compile_folder);
    for (auto name = header.c_string(); !name.empty() && folders_.size() < most_paths;
         name = header.c_string())
      folders_.push_back(join_path(input_.compile_folder, name));
    table_.files_.emplace_back();  // numbers start at 1
    for (auto name = header.c_string(); !name.empty(); name = header.c_string()) add_plain_file(name, header);
  }

  void read_described_files(ByteReader& header) {
    // The first folder is the compilation's own, and the others may be relative to it.
    for (const PathEntry& entry : read_path_entries(header)) {
      if (folders_.empty())
        folders_.emplace_back(entry.name.empty() || entry.name == "." ? input_.compile_folder : entry.name);
      else
        folders_.push_back(join_path(folders_.front(), entry.name));
    }
    for (const PathEntry& entry : read_path_entries(header)) add_file(entry);
  }

  std::vector<PathEntry> read_path_entries(ByteReader& header) const {
    std::vector<std::pair<uint64_t, uint64_t>> fields(header.u8());
    for (auto& [content, form] : fields) {
      content = header.uleb128();
      form = header.uleb128();
    }
    const uint64_t count = header.uleb128();
    if (count > std::min(header.remaining(), most_paths)) fail("a line table has too many paths");
    std::vector<PathEntry> entries(count);
    for (PathEntry& entry : entries) {
      for (const auto& [content, form] : fields) {
        const FieldValue value = read_field(header, form);
        if (content == DW_LNCT_path) entry.name = as_text(value.bytes);
        if (content == DW_LNCT_directory_index) entry.folder = value.number;
        // Assemblers write zeros for a file that they were given no checksum of.
        if (content == DW_LNCT_MD5 && std::ranges::any_of(value.bytes, std::identity()))
          entry.md5 = value.bytes;
      }
    }
    return entries;
  }

  FieldValue read_field(ByteReader& header, uint64_t form) const {
    const auto string_in = [&](Bytes section) -> FieldValue {
      const uint64_t start = offset(header);
      return {0, start < section.size() ? bytes_of(before_nul(section.subspan(
                                              start, std::min(section.size() - start, longest_path + 1))))
                                        : Bytes()};
    };
    switch (form) {
      case DW_FORM_string: return {0, bytes_of(header.c_string())};
      case DW_FORM_line_strp: return string_in(input_.line_strings);
      case DW_FORM_strp: return string_in(input_.strings);
      case DW_FORM_udata: return {header.uleb128()};
      case DW_FORM_data1: return {header.u8()};
      case DW_FORM_data2: return {header.u16()};
      case DW_FORM_data4: return {header.u32()};
      case DW_FORM_data8: return {header.u64()};
      case DW_FORM_data16: return {0, header.bytes(16)};
      case DW_FORM_block: return {0, header.bytes(header.uleb128())};
      default: fail("a line table has the unknown form {:#x}", form);
    }
  }

  void run(ByteReader program) {
    table_.rows_.reserve(program.remaining() / 8);
    while (!program.at_end()) {
      const uint8_t opcode = program.u8();
      if (opcode >= opcode_base_) {
        state_.address.value += special_[opcode].address_step;
        state_.line += special_[opcode].line_step;
        add_row();
        continue;
      }
      switch (opcode) {
        case 0: run_extended(program.section(program.uleb128())); break;
        case DW_LNS_copy: add_row(); break;
        case DW_LNS_advance_pc: state_.address.value += program.uleb128() * instruction_size_; break;
        case DW_LNS_advance_line: state_.line += static_cast<uint32_t>(program.sleb128()); break;
        case DW_LNS_set_file: state_.file = static_cast<uint32_t>(program.uleb128()); break;
        case DW_LNS_const_add_pc: state_.address.value += special_.back().address_step; break;
        case DW_LNS_fixed_advance_pc: state_.address.value += program.u16(); break;
        default:
          for (unsigned left = operand_counts_[opcode - 1]; left > 0;) left -= program.u8() < 0x80;
      }
    }
  }

  void run_extended(ByteReader operation) {
    if (operation.at_end()) return;
    switch (operation.u8()) {
      case DW_LNE_end_sequence: end_sequence(); break;
      case DW_LNE_set_address:
        state_.address.value = operation.remaining() == 4 ? operation.u32() : operation.u64();
        break;
      case DW_LNE_define_file: add_plain_file(operation.c_string(), operation); break;
      default: break;
    }
  }

  // Of the rows at one address the last counts, and a row that repeats the line adds nothing.
  void add_row() {
    std::vector<Row>& rows = table_.rows_;
    if (rows.size() == first_row_) start_ = state_.address;
    if (state_.address - start_ > UINT32_MAX) return;
    const Row row{static_cast<uint32_t>(state_.address - start_), state_.file, state_.line};
    if (rows.size() > first_row_) {
      Row& last = rows.back();
      if (row.offset == last.offset) last = row;
      if (row.offset <= last.offset || (row.line == last.line && row.file == last.file)) return;
    }
    rows.push_back(row);
  }

  void end_sequence() {
    std::vector<Row>& rows = table_.rows_;
    if (rows.size() > first_row_ && input_.code->at(start_) && state_.address - start_ <= UINT32_MAX) {
      ranges_.push_back({{start_, state_.address}, static_cast<uint32_t>(ranges_.size())});
      table_.sequences_.push_back({start_, first_row_, rows.size()});
      first_row_ = rows.size();
    }
    rows.resize(first_row_);
    state_ = {};
  }

  const Input& input_;
  LineTable& table_;
  bool wide_ = false;
  uint8_t instruction_size_ = 1;
  uint8_t opcode_base_ = 1;
  Bytes operand_counts_;
  std::array<SpecialOpcode, 256> special_;
  std::vector<std::string> folders_;
  State state_;
  ElfAddress start_;  // of the sequence
  size_t first_row_ = 0;
  std::vector<RangeMap::Entry> ranges_;
};

LineTable::LineTable(const Input& input) {
  Parser parser(input, *this);
  try {
    parser.parse();
  } catch (const Error&) {
    rows_.resize(sequences_.empty() ? 0 : sequences_.back().end_row);
  }
  rows_.shrink_to_fit();
  sequence_map_ = RangeMap(parser.take_ranges(), RangeMap::OnOverlap::LowestWins);
}

std::optional<LineTable::LineRange> LineTable::at_or_after(ElfAddress address) const {
  const RangeMap::Entry* range = sequence_map_.at_or_after(address);
  if (!range) return std::nullopt;
  const Sequence& sequence = sequences_[range->value];
  const auto rows = std::span(rows_).first(sequence.end_row).subspan(sequence.first_row);
  const auto next =
      std::ranges::upper_bound(rows, std::max(address, range->start) - sequence.start, {}, &Row::offset);
  const Row& row = next[-1];
  const ElfAddress end =
      next == rows.end() ? range->end : std::min(range->end, sequence.start + next->offset);
  return LineRange{{std::max(sequence.start + row.offset, range->start), end}, row.file, row.line};
}

std::vector<AddressRange> LineTable::ranges() const {
  std::vector<AddressRange> ranges;
  for (const auto* range = sequence_map_.at_or_after({}); range;
       range = sequence_map_.at_or_after(range->end))
    ranges.push_back(*range);
  return ranges;
}

SourceLine LineTable::position(uint64_t file, uint32_t line) const {
  if (file >= files_.size() || files_[file].path.empty()) return {};
  return {files_[file].path, line};
}

Bytes LineTable::md5(uint64_t file) const { return file < files_.size() ? files_[file].md5 : Bytes(); }

}  // namespace perfsift::dwarf
