// The table lists each function's entry, in address order, with the place of a record about it. The record
// leads to the function's name, and to "pc-value" streams: runs of instructions that share one value, such as
// a file number or a line. One more stream numbers the innermost inlined call, in an array that gives the
// callee's name and an instruction that has the position of the call. Repeating that from this instruction
// gives the next outer call.

#include "symbols/go_table.h"

#include <map>

#include "base/error.h"
#include "elf/offsets.h"
#include "symbols/go_module.h"

namespace perfsift::symbols {
namespace {

// Numbers of the stream and of the array of inlined calls, among a function's streams and data.
constexpr uint32_t inlined_call_stream = 2;
constexpr uint32_t inlined_call_data = 3;
constexpr size_t most_go_frames = 1024;

// Reads a pc-value stream from its start. Values are -1 where there is none.
class PcValues {
 public:
  PcValues(Bytes stream, ElfAddress entry, unsigned quantum)
      : reader_(stream, std::endian::little, "Go's table"), end_(entry), quantum_(quantum) {}

  // Addresses must not go back.
  int32_t at(ElfAddress address) {
    while (end_ <= address)
      if (!next()) return -1;
    return static_cast<int32_t>(value_);
  }
  // Where the value that at() gave ends.
  ElfAddress run_end() const { return has_ended_ ? ElfAddress(UINT64_MAX) : end_; }
  ElfAddress stream_end() {
    while (next()) {
    }
    return end_;
  }

 private:
  // A step is a change of value with its sign in the lowest bit, and a length. No change ends the stream.
  bool next() {
    if (has_ended_) return false;
    const bool is_first = reader_.position() == 0;
    const auto change = reader_.at_end() ? 0 : static_cast<uint32_t>(reader_.uleb128());
    has_ended_ = reader_.at_end() || (change == 0 && !is_first);
    if (has_ended_) return false;
    value_ += -(change & 1) ^ (change >> 1);
    end_ = end_ + static_cast<uint32_t>(reader_.uleb128()) * uint64_t{quantum_};
    return true;
  }

  ByteReader reader_;
  ElfAddress end_;
  unsigned quantum_;
  uint32_t value_ = UINT32_MAX;
  bool has_ended_ = false;
};

// Its private methods throw Error where the table is damaged.
class Pclntab final : public GoTable {
 public:
  Pclntab(const elf::File& image, GoModule module)
      : image_(image),
        module_(std::move(module)),
        word_size_(image.address_size()),
        entry_size_(module_.layout >= GoLayout::Go118 ? 4 : word_size_) {
    read_header();
    for (const ElfAddress address : module_.possible_function_data) {
      function_data_ = image.bytes_at(address);
      if (or_nothing([&] { return has_sound_inlined_calls(); })) break;
      function_data_ = {};
    }
  }

  std::optional<Symbol> find(ElfAddress address) const override {
    return or_nothing([&]() -> std::optional<Symbol> {
      const std::optional<Function> function = function_at(address);
      return function ? std::optional(function->symbol) : std::nullopt;
    });
  }

  std::vector<Symbol> functions() const override {
    std::vector<Symbol> symbols;
    for (size_t index = 0; index < count_; ++index)
      if (const Symbol symbol = or_nothing([&] { return read_function(index).symbol; }); symbol.size > 0)
        symbols.push_back(symbol);
    std::ranges::stable_sort(symbols, {}, &Symbol::start);
    return symbols;
  }

  dwarf::SourceLine line_at(ElfAddress address) const override {
    return or_nothing([&] {
      const std::optional<Function> function = function_at(address);
      return function ? position_at(*function, address) : dwarf::SourceLine();
    });
  }

  std::vector<dwarf::SourceFrame> frames_at(ElfAddress address) const override {
    return or_nothing([&] {
      const std::optional<Function> function = function_at(address);
      return function ? frames_in(*function, address) : std::vector<dwarf::SourceFrame>();
    });
  }

  std::vector<dwarf::SourceSpan> spans_in(ElfAddress start, ElfAddress end) const override {
    return or_nothing([&] {
      const std::optional<Function> function = function_at(start);
      return function ? spans_of(*function, start, std::min(end, function->symbol.end()))
                      : std::vector<dwarf::SourceSpan>();
    });
  }

  StackUse stack_use_at(ElfAddress address) const override {
    constexpr uint8_t top_frame = 1;
    constexpr uint8_t writes_stack_pointer = 2;
    const std::optional<Function> function = or_nothing([&] { return function_at(address); });
    if (!function) return StackUse::Ordinary;
    // The signal handler counts as a top frame too, but the kernel's frame leads on from it.
    if ((function->flags & top_frame) != 0 &&
        function->symbol.raw_name.find("sigtramp") == std::string_view::npos)
      return StackUse::Starts;
    return (function->flags & writes_stack_pointer) != 0 ? StackUse::Switches : StackUse::Ordinary;
  }

 private:
  struct Function {
    Symbol symbol;
    // Offsets of streams; 0 for none.
    uint32_t files = 0;
    uint32_t lines = 0;
    uint32_t calls = 0;
    uint32_t first_file = 0;  // of its compile unit
    uint8_t flags = 0;
    Bytes inlined_calls;
  };
  struct InlinedCall {
    uint32_t name;
    ElfAddress call_site;
  };

  template <class Read>
  static std::invoke_result_t<Read> or_nothing(const Read& read) {
    try {
      return read();
    } catch (const Error&) {
      return {};
    }
  }

  ByteReader reader_at(Bytes bytes, uint64_t offset) const {
    ByteReader reader(bytes, image_.byte_order(), "Go's table");
    reader.seek(offset);
    return reader;
  }

  void read_header() {
    ByteReader reader = reader_at(module_.table, 8);
    const auto part = [&] { return elf::from_offset(module_.table, elf::read_word(reader, word_size_)); };
    count_ = elf::read_word(reader, word_size_);
    if (module_.layout == GoLayout::Go12) {
      names_ = file_names_ = streams_ = records_ = module_.table;
    } else {
      reader.skip(uint64_t{word_size_} *
                  (module_.layout == GoLayout::Go116 ? 1 : 2));  // number of files, text
      names_ = part();
      files_ = part();
      file_names_ = part();
      streams_ = part();
      records_ = part();
      reader = reader_at(records_, 0);
    }
    // The last entry is followed by its end.
    entries_ = reader.array(count_, uint64_t{2} * entry_size_);
    end_ = module_.text + elf::read_word(reader, entry_size_);
    if (module_.layout == GoLayout::Go12) files_ = elf::from_offset(module_.table, reader.u32());
  }

  ElfAddress entry(size_t index) const {
    if (index == count_) return end_;
    ByteReader reader = reader_at(entries_, index * 2 * entry_size_);
    return module_.text + elf::read_word(reader, entry_size_);
  }

  std::optional<Function> function_at(ElfAddress address) const {
    size_t above = 0;
    for (size_t end = count_; above < end;) {
      const size_t middle = (above + end) / 2;
      if (entry(middle) <= address) {
        above = middle + 1;
      } else {
        end = middle;
      }
    }
    if (above == 0) return std::nullopt;
    const Function function = read_function(above - 1);
    return function.symbol.holds(address) ? std::optional(function) : std::nullopt;
  }

  Function read_function(size_t index) const {
    ByteReader reader = reader_at(entries_, (index * 2 + 1) * entry_size_);
    reader = reader_at(records_, elf::read_word(reader, entry_size_));
    reader.skip(entry_size_);
    Function function{{entry(index), 0, elf::string_at(names_, reader.u32())}};
    reader.skip(8);  // size of the arguments, deferred return
    const uint32_t frame_sizes = reader.u32();
    function.files = reader.u32();
    function.lines = reader.u32();
    const uint32_t stream_count = reader.u32();
    if (module_.layout >= GoLayout::Go116) {
      function.first_file = reader.u32();
      reader.skip(module_.layout >= GoLayout::Go120 ? 5 : 1);  // first line, kind
      function.flags = reader.u8();
    }
    if (module_.layout >= GoLayout::Go118) read_inlined_calls(reader, stream_count, function);

    // Padding or C code may lie before the next entry. Markers such as go:buildid have no streams.
    const ElfAddress end = std::min(entry(index + 1), values(function, frame_sizes).stream_end());
    if (end > function.symbol.start && !function.symbol.raw_name.empty())
      function.symbol.size = end - function.symbol.start;
    return function;
  }

  void read_inlined_calls(ByteReader& reader, uint32_t stream_count, Function& function) const {
    reader.skip(1);  // padding
    const uint8_t data_count = reader.u8();
    if (stream_count <= inlined_call_stream || data_count <= inlined_call_data) return;
    const uint32_t calls = reader_at(reader.array(stream_count, 4), uint64_t{4} * inlined_call_stream).u32();
    reader.skip(uint64_t{4} * inlined_call_data);
    const uint32_t offset = reader.u32();
    if (offset == UINT32_MAX) return;
    function.calls = calls;
    function.inlined_calls = elf::from_offset(function_data_, offset);
  }

  PcValues values(const Function& function, uint32_t stream) const {
    return {stream != 0 ? elf::from_offset(streams_, stream) : Bytes(), function.symbol.start,
            module_.table[6]};
  }

  InlinedCall inlined_call(const Function& function, uint64_t number) const {
    ByteReader reader = reader_at(function.inlined_calls,
                                  module_.layout >= GoLayout::Go120 ? 16 * number + 4 : 20 * number + 12);
    return {reader.u32(), function.symbol.start + reader.u32()};
  }

  // Whether `function_data_` is right: the first inlined calls then have whole names, and lie in their
  // callers.
  bool has_sound_inlined_calls() const {
    int unchecked = 16;
    for (size_t index = 0; index < count_ && unchecked > 0; ++index) {
      const Function function = read_function(index);
      if (function.calls == 0) continue;
      const InlinedCall call = inlined_call(function, 0);
      if (!function.symbol.holds(call.call_site) || call.name >= names_.size() ||
          (call.name > 0 && names_[call.name - 1] != 0) ||
          (call.name == 0 && call.call_site == function.symbol.start))
        return false;
      --unchecked;
    }
    return true;
  }

  dwarf::SourceLine position(const Function& function, int32_t file, int32_t line) const {
    if (file < 0 || line < 0) return {};
    const uint64_t number = uint64_t{function.first_file} + static_cast<uint64_t>(file);
    return {elf::string_at(file_names_, reader_at(files_, 4 * number).u32()), static_cast<uint32_t>(line)};
  }

  dwarf::SourceLine position_at(const Function& function, ElfAddress address) const {
    return position(function, values(function, function.files).at(address),
                    values(function, function.lines).at(address));
  }

  std::vector<dwarf::SourceFrame> frames_in(const Function& function, ElfAddress address) const {
    std::vector<dwarf::SourceFrame> frames;
    while (!function.inlined_calls.empty() && frames.size() < most_go_frames) {
      const int32_t number = values(function, function.calls).at(address);
      if (number < 0) break;
      const InlinedCall call = inlined_call(function, static_cast<uint64_t>(number));
      frames.push_back({elf::string_at(names_, call.name), position_at(function, address)});
      address = call.call_site;
    }
    frames.push_back({function.symbol.raw_name, position_at(function, address)});
    return frames;
  }

  std::vector<dwarf::SourceSpan> spans_of(const Function& function, ElfAddress start, ElfAddress end) const {
    std::vector<dwarf::SourceSpan> spans;
    std::array streams = {values(function, function.files), values(function, function.lines),
                          values(function, function.inlined_calls.empty() ? 0 : function.calls)};
    std::map<int32_t, std::pair<std::string_view, uint32_t>> name_and_depth;  // by inlined call
    for (ElfAddress address = start; address < end;) {
      const dwarf::SourceLine line = position(function, streams[0].at(address), streams[1].at(address));
      const auto [call, is_new] = name_and_depth.try_emplace(streams[2].at(address));
      if (is_new) {
        const std::vector<dwarf::SourceFrame> frames = frames_in(function, address);
        call->second = {frames.front().function, frames.size() - 1};
      }
      dwarf::SourceSpan span{address, end, {call->second.first, line}, {}, call->second.second};
      for (const PcValues& stream : streams) span.end = std::min(span.end, stream.run_end());
      if (!line.file.empty()) spans.push_back(span);
      address = span.end;
    }
    return spans;
  }

  const elf::File& image_;
  GoModule module_;
  unsigned word_size_;
  unsigned entry_size_;
  size_t count_ = 0;
  ElfAddress end_;
  Bytes entries_;
  Bytes records_;
  Bytes names_;
  Bytes files_;  // offsets into file_names_
  Bytes file_names_;
  Bytes streams_;
  Bytes function_data_;  // empty if it was not found
};

}  // namespace

std::unique_ptr<GoTable> GoTable::open(const elf::File& image) {
  try {
    std::optional<GoModule> module = find_go_module(image);
    return module ? std::make_unique<Pclntab>(image, *std::move(module)) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace perfsift::symbols
